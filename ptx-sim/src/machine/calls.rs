//! Calls and returns.

use ptx_model::ops::lanes;

use super::builtins;
use super::context::{Active, Context};
use super::warp::{Frame, Group, Warp};
use crate::error::{FaultKind, Outcome, fault, in_lane};
use crate::program::{Action, Call, Passed};
use crate::watch::{Event, Places};

/// Calls the function that has this index, from the step that `group` is at.
pub(super) fn call(context: &mut Context, warp: &mut Warp, group: &mut Group, call: &Call, index: usize) -> Outcome {
    let program = context.plan.program;
    let Some((index, function)) = program.resolve(index).map(|index| (index, &program.functions[index])) else {
        return fault(FaultKind::Address, "the pointer that is called is not the address of a function");
    };
    let mismatch =
        || fault(FaultKind::Operands, format!("the call doesn't match the parameters of `{}`", function.name));
    match (&function.body, function.builtin) {
        (Some(body), _) if !function.is_kernel => {
            if call.arguments.len() != body.arguments.len() || call.results.len() > body.results.len() {
                return mismatch();
            }
            let frame = warp.enter(&group.frame, index, body)?;
            context.mention(warp.id, group, Event::Enter(places((&frame, &[]))));
            pass(context, warp, group, (&group.frame, &call.arguments), (&frame, &body.arguments));
            group.callers.push((group.step, group.frame));
            (group.step, group.frame) = (body.start, frame);
        }
        (None, Some(builtin)) => {
            for lane in lanes(group.lanes) {
                let mut bytes = Vec::new();
                let mut arguments = [0; 5];
                for (argument, &place) in arguments.iter_mut().zip(&call.arguments) {
                    read(warp, &group.frame, place, lane, &mut bytes);
                    *argument = word(&bytes);
                }
                let result = in_lane(
                    lane,
                    builtins::run(context, &mut Active::new(context.plan, warp, group), builtin, arguments, lane),
                )?;
                call.results.iter().for_each(|&place| write(warp, &group.frame, place, lane, &result.to_le_bytes()));
            }
            let (from, to) = (places((&group.frame, &[Passed::Constant(0)])), places((&group.frame, &call.results)));
            context.mention(warp.id, group, Event::Pass { from, to });
            group.step += 1;
        }
        _ => return mismatch(),
    }
    Ok(())
}

/// Returns to the caller, unless the group is in the kernel itself.
pub(super) fn return_to_caller(context: &mut Context, warp: &mut Warp, group: &mut Group) -> bool {
    let Some((step, frame)) = group.callers.pop() else { return false };
    if let Action::Call(call) = &context.plan.program.steps[step].action {
        let results = &context.plan.body(group.frame.function).results;
        pass(context, warp, group, (&group.frame, results), (&frame, &call.results));
    }
    (group.step, group.frame) = (step + 1, frame);
    true
}

fn places<'a>((frame, places): (&Frame, &'a [Passed])) -> Places<'a> {
    Places { registers: frame.registers.0, locals: frame.locals, places }
}

fn pass(context: &mut Context, warp: &mut Warp, group: &Group, from: (&Frame, &[Passed]), to: (&Frame, &[Passed])) {
    context.mention(warp.id, group, Event::Pass { from: places(from), to: places(to) });
    let mut bytes = Vec::new();
    for (&source, &target) in from.1.iter().zip(to.1) {
        for lane in lanes(group.lanes) {
            read(warp, from.0, source, lane, &mut bytes);
            write(warp, to.0, target, lane, &bytes);
        }
    }
}

fn read(warp: &mut Warp, frame: &Frame, place: Passed, lane: usize, bytes: &mut Vec<u8>) {
    bytes.clear();
    match place {
        Passed::Constant(value) => bytes.extend(value.to_le_bytes()),
        Passed::Register(register) => {
            bytes.extend(warp.registers[frame.registers.0 + register.0 as usize][lane].to_le_bytes())
        }
        Passed::Frame { offset, size } => bytes.extend(&warp.locals.of(lane)[frame.locals + offset..][..size]),
    }
}

fn write(warp: &mut Warp, frame: &Frame, place: Passed, lane: usize, bytes: &[u8]) {
    match place {
        Passed::Constant(_) => {}
        Passed::Register(register) => warp.registers[frame.registers.0 + register.0 as usize][lane] = word(bytes),
        Passed::Frame { offset, size } => {
            let size = size.min(bytes.len());
            warp.locals.of(lane)[frame.locals + offset..][..size].copy_from_slice(&bytes[..size]);
        }
    }
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

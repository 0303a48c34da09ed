//! Runs an operation in all of a warp's lanes.
//!
//! For each common instruction, ptx-model's definition is compiled into a loop of its own, with the operation as a
//! constant. The compiler then keeps only that operation's code, and vectorises it. So nothing here says what an
//! instruction means, and one that is not listed is merely slower.

use ptx_model::ops::float::{
    Approximate, Arithmetic, ArithmeticOp, Convert, Encoding, Format, Function, Modifiers, Rounding,
};
use ptx_model::ops::{
    Carry, Combine, Compare, Compute, Half, Int, Integer, IntegerOp, Lanes, Logic, LogicOp, Number, Pure, Relation,
    Repack, Select, Verdict, lanes,
};

use super::file::{Register, Registers, Source};

/// An operation on registers, with its operands and the loop that runs it.
pub(crate) struct Computation {
    operation: Compute,
    inputs: [Source; 5],
    outputs: [Option<Register>; 4],
    run: Loop,
}

/// It may be called only if [`has_wide_vectors`], unless it is [`any_operation`].
type Loop = unsafe fn(&Computation, &mut Registers, u32);

impl Computation {
    pub fn new(operation: Compute, inputs: &[Source], outputs: &[Option<Register>]) -> Self {
        let special = specialised(&operation, outputs.len()).filter(|_| has_wide_vectors());
        Self {
            operation,
            inputs: std::array::from_fn(|index| inputs.get(index).copied().unwrap_or(Source::ZERO)),
            outputs: std::array::from_fn(|index| outputs.get(index).copied().flatten()),
            run: special.unwrap_or(any_operation),
        }
    }

    pub fn operation(&self) -> &Compute {
        &self.operation
    }

    /// Those that the instruction lacks are zero.
    pub fn inputs(&self) -> &[Source; 5] {
        &self.inputs
    }

    pub fn outputs(&self) -> &[Option<Register>; 4] {
        &self.outputs
    }

    /// Whether it is a `mov` of one whole value.
    pub fn is_copy(&self) -> bool {
        matches!(self.operation, Compute::Repack(Repack { from: 64, to: 64, count: 1 }))
    }

    /// Its results for five other inputs, in the lanes of `mask`.
    pub fn apply(&self, inputs: &[Lanes], mask: u32) -> [Lanes; 4] {
        let (mut frame, sources) = ([[0; 32]; 4], std::array::from_fn(|index| Source::constant(index as u32)));
        let outputs = std::array::from_fn(|index| self.outputs[index].and(Some(Register(index as u32))));
        Self { inputs: sources, outputs, ..*self }.run(&mut Registers { frame: &mut frame, constants: inputs }, mask);
        frame
    }

    /// Runs it in the lanes of `mask`.
    #[inline(always)]
    pub fn run(&self, registers: &mut Registers, mask: u32) {
        // SAFETY: `new` has checked that the processor can run it.
        unsafe { (self.run)(self, registers, mask) }
    }

    /// Computes every lane, and keeps those of the mask.
    #[inline(always)]
    fn all_lanes<const OUTPUTS: usize>(&self, operation: &impl Pure, registers: &mut Registers, mask: u32) {
        // Since this can't panic, the inputs that the operation ignores are not even looked up.
        let read = |index: usize| registers.get(self.inputs[index]).unwrap_or(&[0; 32]);
        let (a, b, c, d, e) = (read(0), read(1), read(2), read(3), read(4));
        let mut results = [[0; 32]; OUTPUTS];
        for lane in 0..32 {
            let outputs = operation.apply([a[lane], b[lane], c[lane], d[lane], e[lane]]);
            for index in 0..OUTPUTS {
                results[index][lane] = outputs[index];
            }
        }
        for (&target, result) in self.outputs.iter().zip(&results) {
            registers.write(target, result, mask);
        }
    }

    /// Computes only the lanes of the mask, for an operation that is slow on some values.
    #[inline(always)]
    fn each_lane<const OUTPUTS: usize>(&self, operation: &impl Pure, registers: &mut Registers, mask: u32) {
        for lane in lanes(mask) {
            let read = |index: usize| registers.read(self.inputs[index])[lane % 32];
            let outputs = operation.apply([read(0), read(1), read(2), read(3), read(4)]);
            for (&target, &value) in self.outputs.iter().zip(&outputs[..OUTPUTS]) {
                registers.write_lane(target, lane, value);
            }
        }
    }
}

fn any_operation(computation: &Computation, registers: &mut Registers, mask: u32) {
    computation.each_lane::<4>(&computation.operation, registers, mask);
}

/// Whether the processor has what the specialised loops are compiled for.
fn has_wide_vectors() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// Calls `work`, compiled for wide vectors if the processor has them. That holds for what is inlined into it.
#[inline(always)]
pub(crate) fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
    unsafe fn wide<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    // SAFETY: the processor has those features.
    if has_wide_vectors() { unsafe { wide(work) } } else { work() }
}

const U16: Int = Int::unsigned(16);
const U32: Int = Int::unsigned(32);
const S32: Int = Int::signed(32);
const U64: Int = Int::unsigned(64);
const S64: Int = Int::signed(64);
const PRED: Int = Int::unsigned(1);
const F16: Format = Format::single(Encoding::F16);
const BF16: Format = Format::single(Encoding::Bf16);
const F32: Format = Format::single(Encoding::F32);
const F64: Format = Format::single(Encoding::F64);
const F16X2: Format = Format { elements: 2, ..F16 };
const BF16X2: Format = Format { elements: 2, ..BF16 };

const fn modifiers(to: Format, from: Format) -> Modifiers {
    Modifiers { keeps_payload: to.encoding.bits() == 64 || from.encoding.bits() == 64, ..Modifiers::NONE }
}

const fn flushing(mut arithmetic: Arithmetic) -> Arithmetic {
    arithmetic.modifiers.ftz = true;
    arithmetic
}

const fn setp(ty: Number, outcomes: u8) -> Compare {
    Compare { ty, relation: Relation::of(outcomes), combine: Combine::Alone, verdict: Verdict::Predicates }
}

/// The loop that is compiled for `operation`, if there is one that has `count` results.
fn specialised(operation: &Compute, count: usize) -> Option<Loop> {
    /// Tries each combination of the values in the lists.
    macro_rules! offer {
        ($how:ident $outputs:literal $family:ident |$x:ident in $xs:tt, $y:ident in [$($ys:expr),*]| $value:expr) => {
            $(offer!($how $outputs $family |$x in $xs| { let $y = $ys; $value });)*
        };
        ($how:ident $outputs:literal $family:ident |$x:ident in [$($xs:expr),*]| $value:expr) => {$({
            const OPERATION: $family = { let $x = $xs; $value };
            #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
            unsafe fn run(computation: &Computation, registers: &mut Registers, mask: u32) {
                computation.$how::<$outputs>(&OPERATION, registers, mask);
            }
            if count <= $outputs && matches!(operation, Compute::$family(found) if *found == OPERATION) {
                return Some(run);
            }
        })*};
    }
    use {ArithmeticOp as A, Half::*, IntegerOp as I, LogicOp as L};

    offer!(all_lanes 1 Repack |x in [(64, 64, 1), (32, 64, 2), (16, 32, 2)]| Repack { from: x.0, to: x.1, count: x.2 });
    offer!(all_lanes 2 Repack |from in [64, 32]| Repack { from, to: from / 2, count: 1 });
    offer!(all_lanes 1 Select |bits in [16, 32, 64]| Select { bits, by_sign_of: None });

    offer!(all_lanes 1 Integer |ty in [U32, S32, U64, S64], op in [I::Add, I::Sub, I::Mul(Low), I::Mad(Low), I::Min, I::Max]| Integer::plain(op, ty));
    offer!(all_lanes 1 Integer |ty in [U32, S32], op in [I::Mul(High), I::Mul(Both), I::Mad(Both)]| Integer::plain(op, ty));
    offer!(all_lanes 1 Integer |ty in [S32, S64], op in [I::Neg, I::Abs]| Integer::plain(op, ty));
    offer!(all_lanes 1 Integer |x in [(I::Mul(High), U64), (I::Add, Int::signed(16))]| Integer::plain(x.0, x.1));
    offer!(each_lane 1 Integer |ty in [U32, S32, U64, S64], op in [I::Div, I::Rem]| Integer::plain(op, ty));
    offer!(all_lanes 2 Carry |continues in [false, true], x in [(None, false), (None, true), (Some(Low), false), (Some(High), false)]| {
        Carry { ty: U32, product: x.0, subtracts: x.1, continues }
    });

    offer!(all_lanes 1 Logic |ty in [PRED, U16, U32, U64], op in [L::And, L::Or, L::Xor, L::Not]| Logic { op, ty });
    offer!(all_lanes 1 Logic |ty in [U32, U64], op in [L::Shl, L::Shr, L::Popc, L::Clz]| Logic { op, ty });
    offer!(all_lanes 1 Logic |ty in [S32, S64]| Logic { op: L::Shr, ty });
    offer!(all_lanes 1 Logic |op in [L::Bfe, L::Bfi, L::Prmt(None), L::Lop3(Combine::Alone)]| Logic { op, ty: U32 });
    offer!(all_lanes 1 Logic |left in [false, true]| Logic { op: L::Shf { left, clamp: false }, ty: U32 });

    offer!(all_lanes 1 Compare |ty in [U32, S32, U64, S64], outcomes in [1, 2, 3, 4, 5, 6]| setp(Number::Int(ty), outcomes));
    offer!(all_lanes 1 Compare |ty in [U16, Int::signed(16)], outcomes in [2, 5]| setp(Number::Int(ty), outcomes));
    offer!(all_lanes 1 Compare |format in [F32, F64], outcomes in [1, 2, 3, 4, 6, 9, 11, 12, 13, 14]| {
        setp(Number::Float { format, ftz: false }, outcomes)
    });

    offer!(all_lanes 1 Arithmetic |format in [F32, F64], op in [A::Add, A::Sub, A::Mul, A::Fma, A::Div, A::Sqrt, A::Rcp, A::Abs, A::Neg, A::extremum(false), A::extremum(true)]| {
        Arithmetic::plain(op, format)
    });
    offer!(each_lane 1 Arithmetic |op in [A::Add, A::Mul, A::Fma]| flushing(Arithmetic::plain(op, F32)));
    offer!(each_lane 1 Approximate |ftz in [false, true], function in [Function::Ex2, Function::Rcp, Function::Rsqrt]| {
        Approximate { function, format: F32, ftz }
    });

    offer!(all_lanes 1 Convert |x in [(U64, U32), (S64, S32), (U32, U64), (U32, U16), (U16, U32)]| {
        Convert::Integers { to: x.0, from: x.1, saturates: false }
    });
    offer!(all_lanes 1 Convert |from in [U32, S32], to in [F32, F64]| {
        Convert::FromInteger { to: to.encoding, from, modifiers: modifiers(to, to) }
    });
    offer!(all_lanes 1 Convert |to in [U32, S32]| {
        Convert::ToInteger { to, from: Encoding::F32, rounding: Rounding::TowardZero, ftz: false }
    });
    offer!(all_lanes 1 Convert |bits in [16]| Convert::Shift(bits));
    offer!(each_lane 1 Convert |x in [(F64, F32), (F32, F64), (F32, F16), (F16, F32), (BF16, F32), (F16X2, F32), (BF16X2, F32)]| {
        Convert::Floats { to: x.0, from: x.1, ftz: false, whole: false, modifiers: modifiers(x.0, x.1) }
    });
    None
}

//! Having a warp decide as one whether to trap.
//!
//! After a branch that only some threads may take to a `trap`, as after any bounds check, ptxas no longer knows that a
//! warp is together. Each later shuffle then gets a test and a slow copy. A trap ends the whole launch, so the other
//! threads lose nothing by leaving too.

use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Block, Kind, Module, Position, Value};

pub(super) fn make_uniform(module: &Module) -> Result<()> {
    let mut snippets = Snippets::new(module);
    // The vote costs an instruction, which only a function with collectives wins back.
    let functions = module.functions().into_iter().filter(|it| it.attribute(Position::Whole, "convergent").is_some());
    for branch in functions.flat_map(Value::blocks).map(Block::terminator) {
        let targets = branch.successors();
        if targets.len() != 2 || branch.operand(0).ty().kind() != Kind::Integer(1) {
            continue;
        }
        let Some(side) = targets.iter().position(|target| target.first().calls_named("llvm.trap")) else { continue };
        let (fails, passes) = if side == 0 { ("ne", "false") } else { ("eq", "true") };
        let body = format!(
            "%flag = zext i1 %a to i32
             call void asm sideeffect \"{{ .reg .pred %own, %any; .reg .b32 %lanes; setp.{fails}.b32 %own, $0, 0;\\0A\\09\
               activemask.b32 %lanes; vote.sync.any.pred %any, %own, %lanes;\\0A\\09@!%any bra passed;\\0A\\09\
               @%own trap;\\0A\\09exit;\\0Apassed: }}\", \"r,~{{memory}}\"(i32 %flag) convergent
             ret i1 {passes}"
        );
        snippets.wrap_operand(branch, 0, &body);
    }
    snippets.finish().map(drop)
}

//! Having a warp decide as one whether to trap.
//!
//! After a branch that only some threads may take to a `trap`, as after any bounds check, ptxas no longer knows that a
//! warp is together. Each later shuffle then gets a test and a slow copy. A trap ends the whole launch, so the other
//! threads lose nothing by leaving too.

use super::products;
use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Block, Kind, Module, Position, Value};

const LEAVE: &str = r"@%own trap;\0A\09exit;";
/// Before a thread may leave, ptxas waits for its `wgmma`, and if it can't do that for the whole warp it serialises them all.
/// `brkpt` is the same machine instruction as `trap`, but ptxas doesn't take it for a way out.
const STAY: &str = r"failed:\0A\09@%own brkpt;\0A\09bra failed;";

pub(super) fn make_uniform(module: &Module) -> Result<()> {
    let mut snippets = Snippets::new(module);
    // The vote costs an instruction, which only a function with collectives wins back.
    let functions = module.functions().into_iter().filter(|it| it.attribute(Position::Whole, "convergent").is_some());
    for function in functions {
        let leave = if function.instructions().into_iter().any(products::is_product) { STAY } else { LEAVE };
        for branch in function.blocks().into_iter().map(Block::terminator) {
            let Some(side) = side_that_traps(branch) else { continue };
            let (fails, passes) = if side == 0 { ("ne", "false") } else { ("eq", "true") };
            let body = format!(
                "%flag = zext i1 %a to i32
                 call void asm sideeffect \"{{ .reg .pred %own, %any; .reg .b32 %lanes; setp.{fails}.b32 %own, $0, 0;\\0A\\09\
                   activemask.b32 %lanes; vote.sync.any.pred %any, %own, %lanes;\\0A\\09@!%any bra passed;\\0A\\09\
                   {leave}\\0Apassed: }}\", \"r,~{{memory}}\"(i32 %flag) convergent
                 ret i1 {passes}"
            );
            snippets.wrap_operand(branch, 0, &body);
        }
    }
    snippets.finish().map(drop)
}

fn side_that_traps(branch: Value) -> Option<usize> {
    let targets = branch.successors();
    let is_two_way = targets.len() == 2 && branch.operand(0).ty().kind() == Kind::Integer(1);
    targets.iter().position(|target| is_two_way && target.first().calls_named("llvm.trap"))
}

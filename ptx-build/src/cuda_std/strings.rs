//! Making safe the strings that cuda_std's macros give the driver.
//!
//! `print!` passes the user's text as printf's format, so a `%` in it would read arguments that aren't there.
//! `assert_eq!` passes Rust's strings as C's, with no zero at their ends.

use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Module, Value};

pub(super) fn make_safe(module: &Module) -> Result<()> {
    let mut snippets = Snippets::new(module);
    let is_result_of =
        |value: Value, name: &str| value.callee().is_some_and(|callee| callee.rust_name().starts_with(name));
    let is_str =
        |value: Value| ["<str>::as_ptr", "core::str::<impl str>::as_ptr"].iter().any(|name| is_result_of(value, name));

    for call in module.calls_of("vprintf") {
        if is_str(call.operand(0)) && is_result_of(call.operand(1), "core::ptr::null_mut") {
            let print = snippets.call("i32", "vprintf", "ptr %format, ptr %list");
            let body = format!(
                "%format = alloca [3 x i8]
                 store [3 x i8] c\"%s\\00\", ptr %format
                 %list = alloca ptr
                 store ptr %a, ptr %list
                 %result = {print}
                 ret i32 %result"
            );
            snippets.replace(call, &[call.operand(0)], &body);
        }
    }
    for call in module.calls_of("__assertfail") {
        for (index, start) in call.arguments().into_iter().enumerate().filter(|(_, argument)| is_str(*argument)) {
            // The kernel is about to end, so nothing is freed.
            let body = format!(
                "%size = add i64 %b, 1
                 %copy = {}
                 call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %a, i64 %b, i1 false)
                 %end = getelementptr i8, ptr %copy, i64 %b
                 store i8 0, ptr %end
                 ret ptr %copy",
                snippets.call("ptr", "malloc", "i64 %size")
            );
            call.set_operand(index, snippets.insert(call, &start.arguments(), start.ty(), &body));
        }
    }
    snippets.finish().map(drop)
}

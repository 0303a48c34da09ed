//! The functions that cuda_std declares and its back end defines, and those of its own that are replaced.

use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Module, Value};

/// cuda_std's name for each special register, and PTX's.
const REGISTERS: [(&str, &str); 4] =
    [("thread_idx_", "tid"), ("block_dim_", "ntid"), ("block_idx_", "ctaid"), ("grid_dim_", "nctaid")];

/// The functions that are one instruction. The barrier is the one that is defined even in a warp that has diverged.
const INSTRUCTIONS: [(&str, &str); 4] = [
    ("block_barrier", "barrier.sync 0;"),
    ("grid_fence", "membar.gl;"),
    ("device_fence", "membar.gl;"),
    ("system_fence", "membar.sys;"),
];

/// Its allocator ignores alignment, and its panic handler says nothing. The handler's replacement exists in a debug build.
const REPLACED: [(&str, &str); 3] = [
    ("<cuda_std::mem::CUDAAllocator as core::alloc::global::GlobalAlloc>::alloc", "__ptx_alloc"),
    ("<cuda_std::mem::CUDAAllocator as core::alloc::global::GlobalAlloc>::dealloc", "__ptx_dealloc"),
    ("__rustc::rust_begin_unwind", "__ptx_report_panic"),
];

pub(super) fn define(module: &Module) -> Result<()> {
    let mut snippets = Snippets::new(module);
    for function in module.functions() {
        let name = function.rust_name();
        if let Some(body) =
            name.strip_prefix("__nvvm_").filter(|_| !function.is_defined()).and_then(|name| body(function, name))
        {
            snippets.replace_function(function, &body);
        } else if name.starts_with("cuda_std::ptr::is_in_address_space") {
            snippets.replace_function(function, IS_IN_SPACE);
        } else if let Some(ours) = REPLACED.iter().find(|it| it.0 == name).and_then(|it| module.symbol(it.1)) {
            // `core` has yet to be linked, and will call the handler by its name.
            let symbol = function.name();
            function.replace_uses(ours);
            module.free_name(&symbol);
            ours.set_name(&symbol);
        }
    }
    snippets.finish().map(drop)
}

fn body(function: Value, name: &str) -> Option<String> {
    if let Some(register) =
        REGISTERS.iter().find_map(|(start, ours)| Some(format!("{ours}.{}", name.strip_prefix(start)?)))
    {
        return Some(format!("%value = call i32 @llvm.nvvm.read.ptx.sreg.{register}()\nret i32 %value"));
    }
    if let Some((_, instruction)) = INSTRUCTIONS.iter().find(|(known, _)| *known == name) {
        return Some(format!("call void asm sideeffect \"{instruction}\", \"~{{memory}}\"()\nret void"));
    }
    let pair = match name {
        "warp_size" => return Some("ret i32 32".into()),
        "trap" => return Some("call void @llvm.trap()\nunreachable".into()),
        "warp_match_all_32" => "%pair = call {i32, i1} @llvm.nvvm.match.all.sync.i32p(i32 %a, i32 %b)".into(),
        "warp_match_all_64" => "%pair = call {i32, i1} @llvm.nvvm.match.all.sync.i64p(i32 %a, i64 %b)".into(),
        "warp_shuffle" => shuffle(),
        _ => return None,
    };
    // rustc returns a word and a flag in some type of eight bytes.
    let result = function.result_type();
    Some(format!(
        "%memory = alloca i64
         {pair}
         %word = extractvalue {{i32, i1}} %pair, 0
         %flag = extractvalue {{i32, i1}} %pair, 1
         %byte = zext i1 %flag to i32
         %second = getelementptr i32, ptr %memory, i64 1
         store i32 %word, ptr %memory
         store i32 %byte, ptr %second
         %result = load {result}, ptr %memory
         ret {result} %result"
    ))
}

/// Defines `%pair` from the mask, the mode, the value, the lane and the bounds.
fn shuffle() -> String {
    let modes = ["idx", "up", "down", "bfly"];
    let arm = |mode: &str| {
        // cuda_std always gives the segment's last lane as the limit. Upwards, that would leave every value in place.
        let bounds = if mode == "up" { "%from.first" } else { "%e" };
        format!(
            "{mode}: %{mode}.pair = call {{i32, i1}} @llvm.nvvm.shfl.sync.{mode}.i32p(i32 %a, i32 %c, i32 %d, i32 {bounds})\nbr label %done\n"
        )
    };
    format!(
        "%from.first = and i32 %e, -32
         switch i32 %b, label %idx [i32 1, label %up i32 2, label %down i32 3, label %bfly]
         {}done: %pair = phi {{i32, i1}} {}",
        modes.map(arm).concat(),
        modes.map(|mode| format!("[%{mode}.pair, %{mode}]")).join(", ")
    )
}

/// cuda_std's own declares a register in one `asm!` and uses it in others, which fails once it is inlined twice.
const IS_IN_SPACE: &str = "\
    switch i8 %b, label %global [i8 1, label %shared i8 2, label %const i8 3, label %local]
    global: %is.global = call i1 @llvm.nvvm.isspacep.global(ptr %a) ret i1 %is.global
    shared: %is.shared = call i1 @llvm.nvvm.isspacep.shared(ptr %a) ret i1 %is.shared
    const: %is.const = call i1 @llvm.nvvm.isspacep.const(ptr %a) ret i1 %is.const
    local: %is.local = call i1 @llvm.nvvm.isspacep.local(ptr %a) ret i1 %is.local";

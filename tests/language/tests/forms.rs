//! Operands whose meaning shows only in the PTX, since the CPU has no model of their instructions.

use ptx_tests::Scratch;

const SOURCE: &str = "
use ptx_runtime::{SharedPtr, kernel, ptx};

#[kernel]
unsafe fn sized(to: SharedPtr<u8>, from: *const u8, n: u32) {
    unsafe { ptx! { cp.async.ca.shared.global [to], [from], 16, n; } }
}

#[kernel]
unsafe fn ignored(to: SharedPtr<u8>, from: *const u8, n: u32) {
    let skip = n > 7;
    unsafe { ptx! { cp.async.ca.shared.global [to], [from], 16, skip; } }
}

#[kernel]
unsafe fn ignored_by_the_block(to: SharedPtr<u8>, from: *const u8, n: u32) {
    let skip;
    unsafe { ptx! { setp.gt.u32 skip, n, 7; cp.async.ca.shared.global [to], [from], 16, skip; } }
}

const FRESH: i32 = 0;

#[kernel]
unsafe fn scaled(out: *mut [f32; 4], a: u64, b: u64) {
    let mut d = [0.0; 4];
    unsafe {
        ptx! { wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 d, a, b, FRESH, 1, 1; }
        *out = d;
    }
}

#[kernel]
unsafe fn unified(p: *mut u32) {
    unsafe { ptx! { ld.global.u32 *p, [p + 4].unified; } }
}

#[kernel]
unsafe fn guarded(p: *mut u32, n: u32) {
    unsafe { ptx! { @(n > 7) mov.u32 *p, 1; } }
}

struct Pair { low: u32, high: u32 }

#[kernel]
unsafe fn fields(p: *mut u32, n: u32) {
    let mut v = Pair { low: n, high: n };
    ptx! { add.cc.u32 v.low, v.low, n; addc.u32 v.high, v.high, 0; }
    unsafe { *p = v.low ^ v.high };
}
";

#[test]
fn each_operand_gives_the_form_that_it_means() {
    let module = Scratch::new("operand-forms", SOURCE).module("sm_90a");
    let last_operand = |kernel: &str| {
        let entry = module.entry(kernel);
        let copies: Vec<&str> = entry.lines().filter(|line| line.contains("cp.async")).collect();
        assert_eq!(copies.len(), 1, "{entry}");
        let name = copies[0].rsplit(' ').next().unwrap();
        if entry.contains(&format!(".reg .pred {name}")) { "predicate" } else { "size" }
    };
    assert_eq!(["sized", "ignored", "ignored_by_the_block"].map(last_operand), ["size", "predicate", "predicate"]);
    assert!(module.entry("scaled").contains(", 0, 1, 1;"), "{}", module.ptx);
    assert!(module.entry("unified").contains("+4].unified;"), "{}", module.ptx);

    let guarded = module.sass("guarded");
    assert_eq!((guarded.count("LDG"), guarded.count("STG")), (0, 1), "{}", module.entry("guarded"));
    let fields = module.entry("fields");
    assert!(!fields.contains(".local") && !fields.contains("trap"), "{fields}");
}

#[test]
fn a_block_that_moves_the_stack_pointer_says_so() {
    let options = |body: &str| {
        let input = format!("runtime {{ {body} }}").parse().unwrap();
        ptx_expand::ptx(input, ptx_expand::Machine::Gpu(None)).to_string()
    };
    assert!(!options("alloca.u64 p, n;").contains("nostack"));
    assert!(options("ld.local.u64 p, [n];").contains("nostack"));
}

#[test]
fn unified_needs_its_target() {
    let check = |arch: &str| ptx_expand::check("ld.u32 d, [p].unified;".parse().unwrap(), arch.parse().ok()).map(drop);
    assert!(check("sm_90").is_ok());
    assert!(check("sm_80").unwrap_err()[0].message.contains("`.unified` needs sm_90"));
}

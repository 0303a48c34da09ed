//! Each wrapper compiles to its instruction, with no call, on each target that has it.

use ptx_tests::{Module, Scratch};
use ptx_wrapper_cases::harness::cases;

/// The statements of `ptx`, without their guards, as a mnemonic and its operands.
fn statements(ptx: &str) -> impl Iterator<Item = (&str, &str)> {
    let code = ptx.lines().map(|line| line.split("//").next().unwrap_or_default());
    code.flat_map(|line| line.split(';')).map(|statement| {
        let statement = statement.trim_start_matches(['{', '}', ' ', '\t']);
        let unguarded = statement.strip_prefix('@').and_then(|rest| rest.split_once(char::is_whitespace));
        let statement = unguarded.map_or(statement, |(_, rest)| rest).trim();
        statement.split_once(char::is_whitespace).unwrap_or((statement, ""))
    })
}

/// Whether `ptx` reads the special register `wanted`, or has an instruction with its opcode and all of its modifiers.
fn has(ptx: &str, wanted: &str) -> bool {
    statements(ptx).any(|(mnemonic, operands)| {
        if wanted.starts_with('%') {
            return operands.split(',').any(|operand| operand.trim() == wanted);
        }
        mnemonic.split('.').next() == wanted.split('.').next()
            && wanted.split('.').all(|word| mnemonic.split('.').any(|found| found == word))
    })
}

/// Builds the cases for `arch`, where a case may be gated out unless `has_all`.
fn check(arch: &str, has_all: bool) {
    let module = Module::build(&ptx_tests::build("tests/wrappers/cases", arch));
    let kernels = module.kernels();
    let mut faults = Vec::new();
    for case in cases().into_iter().filter(|case| has_all || kernels.contains(&case.name)) {
        let ptx = module.entry(case.name);
        let wanted = case.claims.iter().flat_map(|claim| claim.instructions.split_whitespace());
        faults
            .extend(wanted.filter(|wanted| !has(ptx, wanted)).map(|wanted| format!("{} lacks {wanted}", case.path())));
        if has(ptx, "call") {
            faults.push(format!("{} has a call", case.path()));
        }
    }
    assert!(faults.is_empty(), "for {arch}: {faults:#?}");
}

#[test]
fn sm_90a() {
    check("sm_90a", true);
}

macro_rules! other_targets {
    ($($arch:ident)*) => {$(
        #[test]
        #[ignore = "slow: it builds every case again"]
        fn $arch() {
            check(stringify!($arch), false);
        }
    )*};
}

other_targets!(sm_75 sm_80 sm_100a sm_120);

/// `ptx!` checks the target as it expands, so this finds a wrapper that lacks its `cfg`, even a generic one.
#[test]
fn the_runtime_builds_for_every_generation() {
    let source =
        "#[ptx_runtime::kernel] pub unsafe fn lane(out: *mut u32) { unsafe { *out = ptx_runtime::warp::lane_id() } }";
    let scratch = Scratch::new("every-generation", source);
    for arch in ["sm_75", "sm_80", "sm_90a", "sm_100a", "sm_120"] {
        assert!(has(scratch.module(arch).entry("lane"), "%laneid"), "{arch}");
    }
}

#[test]
fn the_search_tells_instructions_apart() {
    let ptx = "\t{ .reg .pred p; @!p atom.gpu.add.u32 %r1, [%rd1], 1; }\n\tmov.u64 %rd2, %clock64; // call\n";
    for found in ["atom.add.u32", "atom", "%clock64"] {
        assert!(has(ptx, found), "{found}");
    }
    for missing in ["add.u32", "atom.add.s32", "%clock", "call"] {
        assert!(!has(ptx, missing), "{missing}");
    }
}

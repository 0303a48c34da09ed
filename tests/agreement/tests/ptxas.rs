//! The judge must tell good lines from bad ones, however they are batched.

use ptx_agreement::{Job, Ptxas};

#[test]
fn each_line_gets_its_own_verdict() {
    let lines = [
        ("sm_90a", "{ .reg .u32 a; add.u32 a, a, 1; }", true),
        ("sm_90a", "{ .reg .u32 a; add.u32 a, a; }", false),
        ("sm_90a", "{ .reg .u32 a; add.u32 a, _, a; }", false),
        ("sm_75", "fence.sc.cluster;", false),
        ("sm_90a", "fence.sc.cluster;", true),
        ("sm_90a", "trap;", true),
    ];
    let ptxas = Ptxas::find();
    let jobs = lines.map(|(target, text, ..)| Job { text, target: target.parse().unwrap(), version: ptxas.newest() });
    let passed = |verdicts: Vec<Result<(), String>>| verdicts.iter().map(Result::is_ok).collect::<Vec<_>>();
    assert_eq!(passed(ptxas.parse(&jobs)), lines.map(|line| line.2));
    assert_eq!(passed(ptxas.assemble(&jobs)), lines.map(|line| line.2));
}

//! `cargo ptx sim`, and the driver that it brings. The programs in `sim/` call that through Python's ctypes.

mod support;

use std::path::Path;
use std::process::Command;

use ptx_tests::CudaTool;
use support::{assert_has, cargo_ptx, exits};

fn sim(arguments: &[&str]) -> Command {
    let mut command = cargo_ptx(&["sim"]);
    command.args(arguments).current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sim"));
    command
}

/// Runs statements once the driver has started, and has loaded `module`.
fn python(options: &[&str], statements: &str) -> Command {
    let mut command = sim(options);
    command.args(["python3", "-B", "-c", &format!("from driver import *\nmodule = start()\n{statements}")]);
    command
}

/// To record again, run `python3 calls.py > calls.txt` on a Hopper GPU.
#[test]
fn the_driver_answers_as_a_gpus_did() {
    // Some of its kernels fault.
    let (printed, _) = exits(1, &mut sim(&["python3", "-B", "calls.py"]));
    let recorded = include_str!("sim/calls.txt");
    let differences: Vec<_> = recorded.lines().zip(printed.lines()).filter(|(gpu, here)| gpu != here).collect();
    assert!(printed == recorded, "the GPU's line and the simulator's: {differences:#?}");
}

#[test]
fn the_status_is_the_commands() {
    exits(0, &mut sim(&["true"]));
    exits(7, &mut sim(&["sh", "-c", "exit 7"]));
    exits(128 + 15, &mut sim(&["sh", "-c", "kill $$"]));
    assert_eq!(exits(0, &mut sim(&["echo", "--seed", "-1", "--help"])).0, "--seed -1 --help\n");
    assert_has(&exits(2, &mut sim(&["no-such-program"])).1, &["can't run `no-such-program`"]);
    exits(2, &mut sim(&[]));
}

#[test]
fn a_fault_has_its_source_line_and_fails_a_command_that_ignores_it() {
    let overrun = "launch(kernel(module, 'add'), 1, 5, 1, zeros(4))";
    let (_, errors) = exits(1, &mut python(&["--no-checks"], overrun));
    assert_has(&errors, &["error in kernel `add`", "thread (4, 0, 0)", "kernels.rs:7:5", "the command succeeded, but"]);
    exits(3, &mut python(&[], &format!("{overrun}\nraise SystemExit(3)")));
}

#[test]
fn a_fault_spoils_only_its_own_context() {
    let statements = "launch(kernel(module, 'stop'), 1, 1)
print(call('cuCtxSynchronize'))
get('cuCtxCreate_v2', 0, 0)
print(words(zeros(1), 1))";
    assert_eq!(exits(1, &mut python(&[], statements)).0, "719\n[0]\n");
}

#[test]
fn what_is_not_supported_says_so_once() {
    let (codes, errors) = exits(0, &mut python(&[], "print(call('cuGraphCreate', 0, 0), call('cuGraphCreate', 0, 0))"));
    assert_eq!((&*codes, &*errors), ("801 801\n", "cargo ptx sim: cuGraphCreate is not supported\n"));
}

#[test]
fn stale_handles_are_errors() {
    let statements = "add, stream = kernel(module, 'add'), get('cuStreamCreate', 0)
must('cuModuleUnload', module)
must('cuStreamDestroy_v2', stream)
print(launch(add, 1, 1, 1, 0), call('cuModuleUnload', module), call('cuStreamQuery', stream))";
    assert_eq!(exits(0, &mut python(&[], statements)).0, "400 400 400\n");
}

#[test]
fn a_fat_binary_loads_by_its_ptx_and_machine_code_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.ptx"), include_str!("sim/kernels.ptx")).unwrap();
    let tool = |tool: CudaTool, arguments: &str| {
        exits(0, Command::new(tool.find().unwrap()).args(arguments.split(' ')).current_dir(&folder));
    };
    let [elf, ptx] = ["--image3=kind=elf,sm=90,file=k.cubin", "--image3=kind=ptx,sm=90,file=k.ptx"];
    tool(CudaTool::Ptxas, "-arch=sm_90 k.ptx -o k.cubin");
    tool(CudaTool::Fatbinary, &format!("--64 --compress=false --create=both {elf} {ptx}"));
    tool(CudaTool::Fatbinary, &format!("--64 --compress-all --create=packed {ptx}"));
    tool(CudaTool::Fatbinary, &format!("--64 --create=code {elf}"));
    let statements = format!(
        "import os; os.chdir({:?})
both, out = Path('both').read_bytes(), zeros(1)
for module in get('cuModuleLoad', b'both'), get('cuModuleLoadData', both):
    launch(kernel(module, 'add'), 1, 1, 3, out)
Path('cut').write_bytes(both[:100])
print(words(out, 1), *(call('cuModuleLoad', parameters(0), it) for it in (b'k.cubin', b'code', b'packed', b'cut')))",
        folder.path()
    );
    let (printed, errors) = exits(0, &mut python(&[], &statements));
    assert_eq!(printed, "[6] 801 801 801 200\n");
    assert_has(&errors, &["machine code only", "PTX is compressed"]);
}

#[test]
fn a_seed_chooses_the_schedule() {
    let statements = "order = zeros(65)\nlaunch(kernel(module, 'arrive'), 64, 1, order)\nprint(words(order, 65))";
    let [first, again, other] = ["1", "1", "2"].map(|seed| exits(0, &mut python(&["--seed", seed], statements)).0);
    assert!(first == again && first != other, "{first}{again}{other}");
}

#[test]
fn host_threads_call_at_once() {
    let statements = "from concurrent.futures import ThreadPoolExecutor
total = zeros(1)
def work(step):
    add, own = kernel(start(), 'add'), zeros(32)
    for _ in range(50):
        assert launch(add, 2, 32, step, own) == launch(add, 1, 1, 1, total) == 0
    must('cuDevicePrimaryCtxRelease_v2', 0)
    return set(words(own, 32))
print(*ThreadPoolExecutor(4).map(work, range(4)), words(total, 1))";
    assert_eq!(exits(0, &mut python(&[], statements)).0, "{0} {100} {200} {300} [200]\n");
}

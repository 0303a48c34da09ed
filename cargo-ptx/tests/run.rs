//! `cargo ptx run`.

mod support;

use std::fs;

use support::{assert_has, cargo_ptx, exits};
use tempfile::TempDir;

/// `scale` sets `out[t] = in[t] * factor + offset`, adds 1 to `count`, and prints a line.
const PTX: &str = ".version 8.0 .target sm_90 .address_size 64
.extern .func (.param .b32 r) vprintf(.param .b64 format, .param .b64 list);
.global .b8 line[] = {104, 105, 10, 0};
.entry scale(.param .u64 from, .param .f32 factor, .param .s8 offset, .param .u64 to, .param .u64 count) {
    .reg .b32 t, x, f, o; .reg .b64 p;
    mov.u32 t, %tid.y; ld.param.u64 p, [from]; mad.wide.u32 p, t, 4, p; ld.f32 x, [p];
    ld.param.f32 f, [factor]; ld.param.s8 o, [offset]; cvt.rn.f32.s32 o, o; fma.rn.f32 x, x, f, o;
    ld.param.u64 p, [to]; mad.wide.u32 p, t, 4, p; st.f32 [p], x;
    ld.param.u64 p, [count]; red.add.u32 [p], 1;
    mov.u64 p, line; call (x), vprintf, (p, 0);
}
.entry paired() .reqnctapercluster 2, 1, 1 {}
.entry textured() { .reg .b32 x; .reg .b64 t; txq.width.b32 x, [t]; }";

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    write("k.ptx", PTX.as_bytes());
    write("bad.ptx", PTX.replace("fma.rn", "fma").as_bytes());
    write("in", [1.0_f32, 2.0].map(f32::to_le_bytes).as_flattened());
    write("count", &40_u32.to_le_bytes());
    folder
}

#[track_caller]
fn run(code: i32, folder: &TempDir, arguments: &str) -> (String, String) {
    exits(code, cargo_ptx(&["run"]).args(arguments.split(' ')).current_dir(folder))
}

#[test]
fn buffers_come_from_files_and_go_to_files() {
    let folder = folder();
    let printed = run(
        0,
        &folder,
        "k.ptx scale --grid 1 --block 1,2 --seed 3 in:in -1_5e-1f32 -0x2i8 out:a:b:8 inout:count --no-checks",
    );
    assert_eq!(printed, ("hi\nhi\n".into(), String::new()));
    assert_eq!(fs::read(folder.path().join("a:b")).unwrap(), [-3.5_f32, -5.0].map(f32::to_le_bytes).as_flattened());
    assert_eq!(fs::read(folder.path().join("count")).unwrap(), 42_u32.to_le_bytes());
    run(0, &folder, "k.ptx paired --grid 4 --block 1");
}

#[test]
fn files_are_read_as_people_save_them() {
    let folder = folder();
    let clean = format!("// A comment ends with its line.\n{PTX}");
    let units = || "\u{feff}".encode_utf16().chain(clean.encode_utf16());
    let utf16 = [u16::to_le_bytes, u16::to_be_bytes].map(|bytes| units().flat_map(bytes).collect::<Vec<u8>>());
    let utf8 = [clean.replace('\n', "\r"), clean.replace('\n', "\r\n"), format!("\u{feff}{clean}\0")];
    for bytes in utf16.into_iter().chain(utf8.map(String::into_bytes)) {
        fs::write(folder.path().join("saved.ptx"), bytes).unwrap();
        let printed = run(0, &folder, "saved.ptx scale --grid 1 --block 1 in:in 1f32 0i8 out:out:4 inout:count");
        assert_eq!(printed, ("hi\n".into(), String::new()));
    }
}

#[test]
fn a_failure_has_its_status_and_one_error_and_touches_no_file() {
    let folder = folder();
    let good = "k.ptx scale --grid 1 --block 1,2 in:in 2f32 1i8 out:out:8 inout:count";
    for (code, from, to, message) in [
        (
            1,
            "1,2",
            "1,3",
            "offset 8 in a buffer of 8 bytes\n  thread (0, 2, 0) of block (0, 0, 0)\n    in `ld.f32 x, [p];`, line 6",
        ),
        (2, "k.ptx", "bad.ptx", "bad.ptx:7: `fma.f32`"),
        (2, "k.ptx", "none.ptx", "can't read `none.ptx`"),
        (2, "scale", "scal", "no kernel `scal`; it has `scale`, `paired`, `textured`"),
        (2, " 1i8", "", "has 5 parameters, but 4 arguments"),
        (2, "1i8", "1i32", "argument 3 has 4 bytes, but the parameter `offset` has 1"),
        (2, "1i8", "128i8", "it is no `i8`"),
        (2, "1i8", "1", "a literal with its suffix"),
        (2, "in:in", "in:none", "can't read `none`"),
        (2, "out:8", "out", "expected `out:FILE:BYTES`"),
        (2, "out:8", "out:99999999999", "at most 4 GiB"),
        (2, "out:out", "out:none/out", "can't write `none/out`"),
        (2, "out:out", "out:./count", "two buffers would be written to `count`"),
        (2, "1,2", "1025", "no GPU launches a block"),
        (2, "1,2", "1,2,3,4", "at most three sizes"),
        (2, "--grid 1", "--grid 1 --shared 300000", "no GPU gives a block 300000 bytes"),
        (2, good, "k.ptx paired --grid 3 --block 1", "no multiple of the cluster"),
        (2, good, "k.ptx textured --grid 1 --block 1", "`txq.width.b32` has no model"),
    ] {
        let (_, errors) = run(code, &folder, &good.replace(from, to));
        assert_has(&errors, &[message]);
        assert_eq!(errors.matches("error:").count(), 1, "{errors}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
        assert_eq!(fs::read(folder.path().join("count")).unwrap(), 40_u32.to_le_bytes());
    }
}

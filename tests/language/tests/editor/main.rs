//! What the real rust-analyzer makes of `ptx!`. `make test-editor` installs it and runs these.

mod client;

use std::fs;
use std::process::Command;

use client::Editor;
use ptx_tests::{Scratch, workspace};
use serde_json::{Value, json};

#[test]
#[ignore = "needs rust-analyzer; `make test-editor` runs it"]
fn our_crates_have_no_errors_but_a_planted_one() {
    let mut editor = Editor::start(workspace(), json!({"checkOnSave": false, "cachePriming": {"enable": false}}));
    // Only a file with one of our macros in it can have an error that is their fault.
    let macros = r"\b(ptx|kernels|shared|case|kernel_case)!|#\[kernel";
    let mut search = Command::new("git");
    search.args(["grep", "--untracked", "-lE", macros, "--", "*.rs", ":!ui-tests/cases"]).current_dir(workspace());
    let files = String::from_utf8(search.output().unwrap().stdout).unwrap();
    assert!(
        files.contains("examples/kernels/src/montgomery.rs") && files.contains("ptx-runtime/src/warp.rs"),
        "{files}"
    );
    let in_file = |file| editor.errors(&workspace().join(file)).into_iter().map(move |error| format!("{file}:{error}"));
    let errors: Vec<String> = files.lines().flat_map(in_file).collect();
    assert!(errors.is_empty(), "{} errors:\n{}", errors.len(), errors.join("\n"));

    let path = workspace().join("examples/kernels/src/clz.rs");
    let planted = "fn planted(mut a: u32) { ptx_runtime::ptx! { .reg .u32 t; mov.u32 t, a; ad.u32 a, t, t; } }";
    editor.open(&path, &format!("{}{planted}", fs::read_to_string(&path).unwrap()));
    let errors = editor.errors(&path);
    assert!(matches!(&errors[..], [only] if only.contains("did you mean `add`?")), "{errors:?}");
}

const SUM: &str = "#![no_std]
use ptx_runtime::ptx;
pub struct Pair { pub left: u32, pub right: u32 }
pub fn sum(pair: Pair, extra: u32) -> u64 {
    let total;
    ptx! {
        .reg .u32 t;
        add.u32 t, pair.left, extra;
        for i in 0..2 { mad.wide.u32 total, t, (extra + i), 0; }
        mad.wide.u32 total, t, extra, total;
    }
    total
}
";

#[test]
#[ignore = "needs rust-analyzer; `make test-editor` runs it"]
fn operands_and_mnemonics_answer_questions() {
    let scratch = Scratch::new("editor-questions", "");
    let path = scratch.path().join("src/lib.rs");
    let mut editor = Editor::start(scratch.path(), json!({"checkOnSave": false, "cachePriming": {"enable": false}}));
    let buffer = editor.open(&path, SUM);
    assert_eq!(editor.errors(&path), [""; 0]);

    for (before, shown) in
        [("pair.le", "left: u32"), ("left, ex", "extra: u32"), ("u32 tot", "total: u64"), ("mad.wi", "d: u64, a: u32")]
    {
        let hover = editor.ask("hover", &buffer, before)["contents"].to_string();
        assert!(hover.contains(shown) && !hover.contains("__ptx"), "{before}: {hover}");
    }
    let lines = |places: &Value| {
        places
            .as_array()
            .unwrap()
            .iter()
            .map(|place| place["range"]["start"]["line"].as_u64().unwrap() + 1)
            .collect::<Vec<_>>()
    };
    assert_eq!(lines(&editor.ask("definition", &buffer, "left, ex")), [4]);
    assert_eq!(lines(&editor.ask("definition", &buffer, "pair.le")), [3]);
    for (before, edited) in
        [("left, ex", &[4, 8, 9, 10][..]), ("Pair, ex", &[4, 8, 9, 10]), ("let tot", &[5, 9, 10, 10, 12])]
    {
        let edits = editor.ask("rename", &buffer, before)["documentChanges"][0]["edits"].clone();
        let mut found = lines(&edits);
        found.sort_unstable();
        assert_eq!(found, edited, "{before}");
    }
    editor.close(buffer);

    for (typed, offered) in [
        ("add.u32 t, pair.", "right"),
        ("add.u32 t, extra.", "count_ones"),
        ("add.u32 t, pair.ri", "right"),
        ("add.u32 t, t, ex", "extra"),
        ("ld.u32 t, [ex", "extra"),
    ] {
        let line = if typed.contains('[') { format!("{typed}]") } else { typed.into() };
        let buffer = editor.open(&path, &SUM.replace("add.u32 t, pair.left, extra;", &line));
        let items = editor.ask("completion", &buffer, typed)["items"].clone();
        assert!(
            items.as_array().is_some_and(|items| items.iter().any(|item| item["textEdit"]["newText"] == offered)),
            "{typed}: {items}"
        );
        editor.close(buffer);
    }
}

/// The settings in the manual, nested as the server takes them.
fn gpu_settings() -> Value {
    let page = fs::read_to_string(workspace().join("docs/editor.md")).unwrap();
    let block = page.split_once("```json").unwrap().1.split_once("```").unwrap().0;
    let mut settings = json!({});
    for (key, value) in serde_json::from_str::<serde_json::Map<_, _>>(block).unwrap() {
        *key.split('.').skip(1).fold(&mut settings, |parent, word| &mut parent[word]) = value;
    }
    settings
}

#[test]
#[ignore = "needs rust-analyzer; `make test-editor` runs it"]
fn the_manuals_settings_check_the_gpus_side() {
    let source = r#"
use ptx_runtime::{kernel, ptx, shared};
#[kernel(max_threads = 32)]
pub unsafe fn fine(p: *mut u32) {
    let tile = shared!(u32);
    unsafe { ptx! { .reg .u32 t; ld.shared.u32 t, [tile]; st.u32 [p], t; wgmma.fence.sync.aligned; } }
}
#[cfg(all(target_arch = "nvptx64", ptx_sm = "90a"))]
pub unsafe fn too_new() {
    unsafe { ptx! { tcgen05.fence::before_thread_sync; } }
}
"#;
    let scratch = Scratch::new("editor-gpu", source);
    let mut editor = Editor::start(scratch.path(), gpu_settings());
    for errors in [editor.errors(&scratch.path().join("src/lib.rs")), editor.checked_errors(1)] {
        assert!(
            matches!(&errors[..], [only] if only.starts_with("10:") && only.contains("this build is for sm_90a")),
            "{errors:?}"
        );
    }
}

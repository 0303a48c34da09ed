//! The public wrappers, as rustdoc sees them after macros have expanded.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::Value as Json;

/// A public function or method that may hold an instruction: any but a `const fn`.
#[derive(Debug, Default)]
pub struct Wrapper {
    /// Each path to it from the crate's root.
    pub paths: Vec<String>,
    /// For each implementation of each sealed trait that it is generic over, the type and the trait's own arguments.
    pub instances: Vec<Vec<String>>,
}

pub static WRAPPERS: LazyLock<Vec<Wrapper>> = LazyLock::new(ask_rustdoc);

fn ask_rustdoc() -> Vec<Wrapper> {
    let folder = ptx_tests::target_dir().join("rustdoc");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(ptx_tests::workspace()).args(["rustdoc", "--quiet", "--offline", "--package=ptx-runtime"]);
    cargo.arg("--target-dir").arg(&folder).args(["--", "-Zunstable-options", "--output-format=json"]);
    assert!(cargo.env("RUSTC_BOOTSTRAP", "ptx_runtime").status().unwrap().success(), "rustdoc fails");

    let json: Json = serde_json::from_slice(&fs::read(folder.join("doc/ptx_runtime.json")).unwrap()).unwrap();
    let mut walk = Walk { index: &json["index"], found: BTreeMap::new() };
    walk.members(&json["root"], "");
    walk.found.into_values().collect()
}

struct Walk<'a> {
    index: &'a Json,
    found: BTreeMap<String, Wrapper>,
}

impl<'a> Walk<'a> {
    fn item(&self, id: &Json) -> &'a Json {
        &self.index[id.to_string()]
    }

    fn members(&mut self, module: &Json, prefix: &str) {
        for id in list(&self.item(module)["inner"]["module"]["items"]) {
            let (item, import) = (self.item(id), &self.item(id)["inner"]["use"]);
            match &import["is_glob"] {
                Json::Bool(true) => self.members(&import["id"], prefix),
                Json::Bool(false) => self.visit(&import["id"], &format!("{prefix}{}", text(&import["name"]))),
                _ => self.visit(id, &format!("{prefix}{}", text(&item["name"]))),
            }
        }
    }

    fn visit(&mut self, id: &Json, path: &str) {
        let inner = &self.item(id)["inner"];
        if inner["module"].is_object() && path != "cpu" {
            self.members(id, &format!("{path}::"));
        }
        for block in list(&inner["struct"]["impls"]).chain(list(&inner["enum"]["impls"])) {
            let block = &self.item(block)["inner"]["impl"];
            for method in list(&block["items"]).filter(|_| block["trait"].is_null()) {
                self.visit(method, &format!("{path}::{}", text(&self.item(method)["name"])));
            }
        }
        if inner["function"]["header"]["is_const"] == false {
            let instances = self.instances(&inner["function"]["generics"]);
            let wrapper = self.found.entry(id.to_string()).or_insert(Wrapper { paths: Vec::new(), instances });
            wrapper.paths.push(path.into());
        }
    }

    fn instances(&self, generics: &Json) -> Vec<Vec<String>> {
        let inline = list(&generics["params"]).map(|parameter| &parameter["kind"]["type"]);
        let after_where = list(&generics["where_predicates"]).map(|predicate| &predicate["bound_predicate"]);
        let bounds = inline.chain(after_where).flat_map(|bounded| list(&bounded["bounds"]));
        let traits = bounds.map(|bound| self.item(&bound["trait_bound"]["trait"]["id"]));
        let blocks = traits
            .filter(|found| found["crate_id"] == 0)
            .flat_map(|ours| list(&ours["inner"]["trait"]["implementations"]));
        let instance = |block: &Json| {
            let arguments = list(&block["trait"]["args"]["angle_bracketed"]["args"]).map(|argument| &argument["type"]);
            let types = [&block["for"]].into_iter().chain(arguments);
            types.map(type_prefix).filter(|prefix| !prefix.is_empty()).collect()
        };
        blocks
            .map(|id| &self.item(id)["inner"]["impl"])
            .filter(|block| block["blanket_impl"].is_null())
            .map(instance)
            .collect()
    }
}

/// A type as far as its first parameter, without spaces or modules: `u32`, `[f16;2]`, `SharedPtr`, `*mut`, or `[`.
fn type_prefix(ty: &Json) -> String {
    if let Some(path) = ty["resolved_path"]["path"].as_str() {
        path.rsplit("::").next().unwrap_or_default().into()
    } else if let Some(mutable) = ty["raw_pointer"]["is_mutable"].as_bool() {
        if mutable { "*mut" } else { "*const" }.into()
    } else if let Some(len) = ty["array"]["len"].as_str() {
        match type_prefix(&ty["array"]["type"]) {
            element if element.is_empty() || len.parse::<usize>().is_err() => format!("[{element}"),
            element => format!("[{element};{len}]"),
        }
    } else {
        text(&ty["primitive"]).into()
    }
}

fn list(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

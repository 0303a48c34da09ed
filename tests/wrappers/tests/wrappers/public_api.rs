//! The public wrappers, as rustdoc sees them after macros have expanded.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use rustdoc_types::{
    Crate, Enum, GenericArg, GenericArgs, GenericBound, GenericParamDefKind, Generics, Id, Impl, ItemEnum, Struct,
    Type, Use, WherePredicate,
};

/// A public function or method that may hold an instruction: any but a `const fn`.
#[derive(Debug, Default)]
pub struct Wrapper {
    /// Each path to it from the crate's root.
    pub paths: Vec<String>,
    /// For each implementation of each sealed trait that it is generic over, the type and the trait's own arguments.
    pub instances: Vec<Vec<String>>,
}

/// What ptx-runtime exports.
pub struct Api {
    pub wrappers: Vec<Wrapper>,
    /// The path of every item, whether it is a wrapper or not.
    pub paths: BTreeSet<String>,
}

pub static API: LazyLock<Api> = LazyLock::new(ask_rustdoc);

fn ask_rustdoc() -> Api {
    let folder = ptx_tests::target_dir().join("rustdoc");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(ptx_tests::workspace()).args(["rustdoc", "--quiet", "--offline", "--package=ptx-runtime"]);
    cargo.arg("--target-dir").arg(&folder).args(["--", "-Zunstable-options", "--output-format=json"]);
    assert!(cargo.env("RUSTC_BOOTSTRAP", "ptx_runtime").status().unwrap().success(), "rustdoc fails");

    let docs: Crate = serde_json::from_slice(&fs::read(folder.join("doc/ptx_runtime.json")).unwrap())
        .expect("rustdoc-types has the format of this Rust's rustdoc");
    let mut walk = Walk { docs: &docs, found: BTreeMap::new(), paths: BTreeSet::new() };
    walk.members(docs.root, "");
    Api { wrappers: walk.found.into_values().collect(), paths: walk.paths }
}

struct Walk<'a> {
    docs: &'a Crate,
    found: BTreeMap<Id, Wrapper>,
    paths: BTreeSet<String>,
}

impl<'a> Walk<'a> {
    /// There is none for an item of another crate, or a hidden one.
    fn item(&self, id: Id) -> Option<&'a ItemEnum> {
        self.docs.index.get(&id).filter(|item| item.crate_id == 0).map(|item| &item.inner)
    }

    fn impls(&self, ids: &'a [Id]) -> Vec<&'a Impl> {
        let block = |&id| if let ItemEnum::Impl(block) = self.item(id)? { Some(block) } else { None };
        ids.iter().filter_map(block).collect()
    }

    fn members(&mut self, module: Id, prefix: &str) {
        if let Some(ItemEnum::Module(module)) = self.item(module) {
            module.items.iter().for_each(|&id| self.member(id, prefix));
        }
    }

    fn member(&mut self, id: Id, prefix: &str) {
        let item = &self.docs.index[&id];
        match (&item.inner, &item.name) {
            (ItemEnum::Use(Use { is_glob: true, id: Some(module), .. }), _) => self.members(*module, prefix),
            (ItemEnum::Use(Use { name, id: Some(id), .. }), _) => self.visit(*id, &format!("{prefix}{name}")),
            (_, Some(name)) => self.visit(id, &format!("{prefix}{name}")),
            _ => {}
        }
    }

    fn visit(&mut self, id: Id, path: &str) {
        self.paths.insert(path.into());
        match self.item(id) {
            Some(ItemEnum::Module(_)) if path != "cpu" => self.members(id, &format!("{path}::")),
            Some(ItemEnum::Struct(Struct { impls, .. }) | ItemEnum::Enum(Enum { impls, .. })) => {
                for block in self.impls(impls).into_iter().filter(|block| block.trait_.is_none()) {
                    block.items.iter().for_each(|&method| self.member(method, &format!("{path}::")));
                }
            }
            Some(ItemEnum::Function(function)) if !function.header.is_const => {
                let instances = trait_bounds(&function.generics).flat_map(|bound| self.instances(bound)).collect();
                self.found.entry(id).or_insert(Wrapper { paths: Vec::new(), instances }).paths.push(path.into());
            }
            _ => {}
        }
    }

    /// For each implementation of a trait of ours, the type and the trait's own arguments.
    fn instances(&self, bound: Id) -> Vec<Vec<String>> {
        let Some(ItemEnum::Trait(ours)) = self.item(bound) else { return Vec::new() };
        let instance = |block: &Impl| {
            let arguments = match block.trait_.as_ref().and_then(|path| path.args.as_deref()) {
                Some(GenericArgs::AngleBracketed { args, .. }) => args.as_slice(),
                _ => &[],
            };
            let types = arguments.iter().filter_map(|it| if let GenericArg::Type(ty) = it { Some(ty) } else { None });
            [&block.for_].into_iter().chain(types).filter_map(type_prefix).collect()
        };
        let blocks = self.impls(&ours.implementations).into_iter();
        blocks.filter(|block| block.blanket_impl.is_none()).map(instance).collect()
    }
}

/// The traits that bound a function's parameters, in their list or after `where`.
fn trait_bounds(generics: &Generics) -> impl Iterator<Item = Id> {
    let inline = generics.params.iter().filter_map(|parameter| match &parameter.kind {
        GenericParamDefKind::Type { bounds, .. } => Some(bounds),
        _ => None,
    });
    let after_where = generics.where_predicates.iter().filter_map(|predicate| match predicate {
        WherePredicate::BoundPredicate { bounds, .. } => Some(bounds),
        _ => None,
    });
    inline.chain(after_where).flatten().filter_map(|bound| match bound {
        GenericBound::TraitBound { trait_, .. } => Some(trait_.id),
        _ => None,
    })
}

/// A type as far as its first parameter, without spaces or modules: `u32`, `[f16;2]`, `SharedPtr`, `*mut`, or `[`.
fn type_prefix(ty: &Type) -> Option<String> {
    Some(match ty {
        Type::Primitive(name) => name.clone(),
        Type::ResolvedPath(path) => path.path.rsplit("::").next()?.into(),
        Type::RawPointer { is_mutable, .. } => if *is_mutable { "*mut" } else { "*const" }.into(),
        Type::Array { type_, len } => match type_prefix(type_) {
            Some(element) if len.parse::<usize>().is_ok() => format!("[{element};{len}]"),
            element => format!("[{}", element.unwrap_or_default()),
        },
        _ => return None,
    })
}

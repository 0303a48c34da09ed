//! The attributes that cuda_std's own expand to. This is not a module of ptx-build: it is a macro crate, which rustc
//! compiles alone, and so it can't use syn.

use proc_macro::{Delimiter, Spacing, TokenStream, TokenTree};

/// Adds a launcher, as `ptx_runtime::kernel` does. ptx-isa's `marker` describes the functions that it calls.
#[proc_macro_attribute]
pub fn kernel(_hints: TokenStream, item: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = item.into_iter().collect();
    // The function becomes an ordinary one, which leaves its name to the entry.
    let is_about_entry = |it: &TokenTree| matches!(it, TokenTree::Group(it) if matches!(&*it.stream().to_string().replace(' ', ""), "no_mangle" | "unsafe(no_mangle)"));
    while let Some(attribute) = tokens.iter().position(is_about_entry) {
        tokens.drain(attribute - 1..=attribute);
    }
    if let Some(keyword) = tokens.iter().position(|token| token.to_string() == "extern") {
        tokens.drain(keyword..=keyword + usize::from(matches!(tokens[keyword + 1], TokenTree::Literal(_))));
    }

    let mut signature = tokens.iter().skip_while(|token| token.to_string() != "fn").skip(1);
    let function = signature.next().map(TokenTree::to_string).unwrap_or_default();
    let count = signature.find_map(|token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => Some(count_parameters(group.stream())),
        _ => None,
    });
    let Some(count) = count else { return code("compile_error! { \"`#[kernel]` goes on a function\" }") };
    let (name, arguments) = (function.trim_start_matches("r#"), "__ptx_argument(), ".repeat(count));
    tokens.extend(code(&format!(
        r#"const _: () = {{
            unsafe extern "C" {{
                safe fn __ptx_kernel(name: *const u8, path: *const u8);
                safe fn __ptx_parameter(size: usize, alignment: usize, name: *const ::core::ffi::c_void) -> !;
            }}
            fn __ptx_argument<T>() -> T {{
                use ::core::mem::{{align_of, size_of}};
                __ptx_parameter(const {{ size_of::<T>() }}, const {{ align_of::<T>() }}, const {{ ::core::any::type_name::<T> as *const _ }})
            }}
            fn __ptx_launcher() {{
                __ptx_kernel(const {{ "{name}\0".as_ptr() }}, const {{ ::core::concat!(::core::module_path!(), "::{name}\0").as_ptr() }});
                unsafe {{ {function}({arguments}) }}
            }}
            #[used]
            static __PTX_LAUNCHER: fn() = __ptx_launcher;
        }};"#
    )));
    tokens.into_iter().collect()
}

/// Each has one colon that is not half of a `::`.
fn count_parameters(list: TokenStream) -> usize {
    let colons = list.into_iter().filter_map(|token| match token {
        TokenTree::Punct(punct) => Some((punct.as_char() == ':', punct.spacing() == Spacing::Joint)),
        _ => Some((false, false)),
    });
    let colons: Vec<_> = colons.collect();
    let runs = colons.chunk_by(|(is_colon, is_joint), (next_is_colon, _)| *is_colon && *is_joint && *next_is_colon);
    runs.filter(|run| run[0].0 && run.len() % 2 == 1).count()
}

/// Puts a static in the section that tells the stage its space, which is given by number or by name.
#[proc_macro_attribute]
pub fn addrspace(space: TokenStream, item: TokenStream) -> TokenStream {
    // The one declaration that has this is the dynamic shared memory, which the stage knows by its name.
    if !item.clone().into_iter().any(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == '=')) {
        return item;
    }
    let space = space.to_string().replace("i32", "");
    code(&format!("#[unsafe(link_section = \".cuda_std.{space}\")]")).into_iter().chain(item).collect()
}

/// Every function that is `no_mangle` is kept anyway.
#[proc_macro_attribute]
pub fn used(_: TokenStream, item: TokenStream) -> TokenStream {
    item
}

fn code(text: &str) -> TokenStream {
    text.parse().expect("it is Rust")
}

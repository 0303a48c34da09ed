//! Random token trees, and random damage to them.

use fastrand::Rng;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// The language's own words, and values at the edges of what it takes.
const FRAGMENTS: &str = r#"
    ; ; ; , , , . . : :: @ ! - + * / % & | ^ << >> < > = .. ..= # $ ? _ 'a "text" b'x' r#in self é
    for in as const out inout step_by rev holds unchecked WARP_SZ .reg .v2 .v4 .shared .global .pred .u8 .u32 .b64 .b128
    .f32 .f16x2 .cc .x .b0 add add.u32 addc.u32 mov.b32 mov.b128 ld.u8 st.v2.u32 setp.eq.u32 cvt bra ret trap
    tcgen05.cp.cta_group::1.128x256b %tid %tid.x %laneid %r1 L0 L0: i0 k t<4> u32_x u64_x u32_t0_ u32_v[3]
    0 1 2 3 010 255 65536 4000000000 18446744073709551616 340282366920938463463374607431768211456 7u32 0x7fffffffffffffff
    1. 1.5 1e999 0f7FC00000 0f12 0d3FF0000000000000 0.1.2
"#;

fn fragment(rng: &mut Rng) -> TokenStream {
    let words: Vec<&str> = FRAGMENTS.split_whitespace().collect();
    words[rng.usize(..words.len())].parse().expect("a fragment is Rust tokens")
}

/// `Delimiter::None` is how a fragment of `macro_rules!` arrives.
fn enclose(rng: &mut Rng, inside: TokenStream) -> TokenTree {
    let delimiters = [Delimiter::Brace, Delimiter::Bracket, Delimiter::Parenthesis, Delimiter::None];
    Group::new(delimiters[rng.usize(..delimiters.len())], inside).into()
}

pub fn soup(rng: &mut Rng, depth: usize) -> TokenStream {
    let piece = |rng: &mut Rng| match rng.usize(..6) {
        0 if depth > 0 => {
            let inside = soup(rng, depth - 1);
            enclose(rng, inside).into()
        }
        _ => fragment(rng),
    };
    (0..rng.usize(..12)).map(|_| piece(rng)).collect()
}

/// `tokens` with one thing changed, at any depth.
pub fn mutate(rng: &mut Rng, tokens: TokenStream) -> TokenStream {
    let mut trees: Vec<TokenTree> = tokens.into_iter().collect();
    if trees.is_empty() {
        return fragment(rng);
    }
    let groups = trees.iter().enumerate().filter(|(_, tree)| matches!(tree, TokenTree::Group(_)));
    let group = rng.choice(groups.map(|(index, _)| index).collect::<Vec<_>>()).filter(|_| rng.bool());
    if let Some(at) = group
        && let TokenTree::Group(group) = &trees[at]
    {
        trees[at] = Group::new(group.delimiter(), mutate(rng, group.stream())).into();
        return trees.into_iter().collect();
    }

    // Whole statements are what most often leaves the block valid.
    let is_end = |tree: &TokenTree| matches!(tree, TokenTree::Punct(punct) if punct.as_char() == ';');
    let start = rng.usize(..trees.len());
    let span = if rng.usize(..3) == 0 {
        let first = trees[..start].iter().rposition(is_end).map_or(0, |end| end + 1);
        first..trees[start..].iter().position(is_end).map_or(trees.len(), |end| start + end + 1)
    } else {
        start..trees.len().min(start + rng.usize(1..3))
    };
    let old: TokenStream = trees[span.clone()].iter().cloned().collect();
    let new: TokenStream = match rng.usize(..6) {
        0 => TokenStream::new(),
        1 => [old.clone(), old].into_iter().collect(),
        2 => fragment(rng),
        3 => [fragment(rng), old].into_iter().collect(),
        4 => enclose(rng, old).into(),
        _ => trees[rng.usize(..trees.len())].clone().into(),
    };
    trees.splice(span, new);
    trees.into_iter().collect()
}

//! Reading the part of Rust's format strings in which widths and precisions are literals.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

pub(super) enum Piece {
    Text(String),
    /// `text` is what follows the colon.
    Argument {
        which: Which,
        spec: Spec,
        text: String,
    },
}

pub(super) enum Which {
    Next,
    Index(usize),
    Name(String),
}

/// The fields of ptx-runtime's `Spec`.
pub(super) struct Spec {
    fill: char,
    align: &'static str,
    has_plus: bool,
    is_alternate: bool,
    pads_with_zeros: bool,
    width: u16,
    precision: Option<u16>,
    style: &'static str,
}

const ALIGNS: [(char, &str); 3] = [('<', "Left"), ('^', "Centre"), ('>', "Right")];
const STYLES: [(&str, &str); 6] =
    [("", "Display"), ("?", "Debug"), ("x", "LowerHex"), ("X", "UpperHex"), ("o", "Octal"), ("b", "Binary")];

/// Nothing for a format that is wrong, or that has a width or a precision which is an argument.
pub(super) fn parse(mut rest: &str) -> Option<Vec<Piece>> {
    let (mut pieces, mut text) = (Vec::new(), String::new());
    while let Some(brace) = rest.find(['{', '}']) {
        text += &rest[..brace];
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            text += &rest[..1];
            rest = &rest[2..];
            continue;
        }
        let (inside, after) = rest.strip_prefix('{')?.split_once('}')?;
        let (which, spec) = inside.split_once(':').unwrap_or((inside, ""));
        let which = match which.parse() {
            Ok(index) => Which::Index(index),
            Err(_) if which.is_empty() => Which::Next,
            Err(_) => Which::Name(which.trim_end().to_owned()),
        };
        pieces.extend((!text.is_empty()).then(|| Piece::Text(std::mem::take(&mut text))));
        pieces.push(Piece::Argument { which, spec: Spec::parse(spec)?, text: spec.to_owned() });
        rest = after;
    }
    text += rest;
    pieces.extend((!text.is_empty()).then_some(Piece::Text(text)));
    Some(pieces)
}

impl Spec {
    fn parse(text: &str) -> Option<Self> {
        let align = |at: usize| ALIGNS.iter().find(|(sign, _)| Some(*sign) == text.chars().nth(at)).map(|it| it.1);
        let (fill, align, mut rest) = match (align(0), align(1), text.chars().next()) {
            (_, Some(align), Some(fill)) => (fill, align, &text[fill.len_utf8() + 1..]),
            (Some(align), ..) => (' ', align, &text[1..]),
            _ => (' ', "Unstated", text),
        };
        let mut eat = |sign: char| rest.strip_prefix(sign).map(|after| rest = after).is_some();
        let (has_plus, is_alternate, pads_with_zeros) = (eat('+'), eat('#'), eat('0'));
        let (numbers, style) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len()));
        let (width, precision) =
            numbers.split_once('.').map_or((numbers, None), |(width, digits)| (width, Some(digits)));
        if style.contains(['$', '*']) {
            return None;
        }
        Some(Self {
            fill,
            align,
            has_plus,
            is_alternate,
            pads_with_zeros,
            width: if width.is_empty() { 0 } else { width.parse().ok()? },
            precision: precision.map(str::parse).transpose().ok()?,
            style: STYLES.iter().find(|(letters, _)| *letters == style).map_or("Other", |(_, name)| name),
        })
    }

    pub fn to_tokens(&self, private: &TokenStream) -> TokenStream {
        let Self { fill, has_plus, is_alternate, pads_with_zeros, width, .. } = self;
        let [align, style] = [self.align, self.style].map(|variant| Ident::new(variant, Span::mixed_site()));
        let precision = self.precision.map_or(quote!(None), |precision| quote!(Some(#precision)));
        quote_spanned!(Span::mixed_site()=> #private::Spec {
            fill: #fill,
            align: #private::Align::#align,
            has_plus: #has_plus,
            is_alternate: #is_alternate,
            pads_with_zeros: #pads_with_zeros,
            width: #width,
            precision: ::core::option::Option::#precision,
            style: #private::Style::#style,
        })
    }
}

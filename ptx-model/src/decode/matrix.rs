//! Decodes matrix products.

use ptx_isa::{Kind, Type};

use super::mnemonic::{Mnemonic, format, int};
use crate::ops::float::Encoding;
use crate::ops::matrix::{Element, Mma, MmaLayout, Product, Shape, Summation};

/// The sizes in a modifier such as `m16n8k32`.
pub fn shape(mnemonic: &Mnemonic) -> Option<Shape> {
    mnemonic.words.iter().find_map(|word| {
        let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k')?;
        Some(Shape { m: m.parse().ok()?, n: n.parse().ok()?, k: k.parse().ok()? })
    })
}

fn element(ty: Type) -> Option<Element> {
    match ty.kind {
        Kind::Float | Kind::Encoded => Some(Element::Float(format(ty)?.encoding)),
        _ => Some(Element::Int(int(ty))),
    }
}

/// The arithmetic of `mma`, `wmma.mma` or `wgmma.mma_async`, unless it came after sm_90.
pub fn product(mnemonic: &Mnemonic) -> Option<Product> {
    let f16 = Type::named("f16")?;
    let [d, a, b, c] = match mnemonic.types[..] {
        _ if mnemonic.words.iter().any(|word| word.starts_with("kind::")) => return None,
        [d, c] => [d, f16, f16, c],
        [d, a, b] => [d, a, b, d],
        [d, a, b, c] => [d, a, b, c],
        _ => return None,
    };
    let (opcode, Shape { k, .. }) = (mnemonic.opcode(), shape(mnemonic)?);
    let summation = match element(a)? {
        Element::Int(_) => Summation::Exact { xor: mnemonic.has("xor"), satfinite: mnemonic.has("satfinite") },
        Element::Float(Encoding::F64) => Summation::Chain(mnemonic.modifiers().rounding),
        Element::Float(Encoding::F16) if k == 4 => Summation::Scalar,
        Element::Float(Encoding::E4m3 | Encoding::E5m2) if opcode == "mma" => Summation::WidenedBytes,
        Element::Float(Encoding::E4m3 | Encoding::E5m2) => Summation::Fused { kept: 13, step: k },
        // ptxas makes two instructions of it.
        Element::Float(Encoding::Tf32) if opcode == "wmma" => Summation::Fused { kept: 25, step: k / 2 },
        Element::Float(_) => Summation::Fused { kept: 25, step: k },
    };
    Some(Product { a: element(a)?, b: element(b)?, c: element(c)?, d: element(d)?, summation })
}

/// `mma` or `wmma.mma`.
pub fn mma(mnemonic: &Mnemonic) -> Option<Mma> {
    let product = product(mnemonic)?;
    let layout = if product.summation == Summation::Scalar {
        let mut by_rows =
            mnemonic.words.iter().filter(|&&word| word == "row" || word == "col").map(|&word| word == "row");
        MmaLayout::Quarters { a_by_rows: by_rows.next()?, b_by_rows: by_rows.next()? }
    } else if mnemonic.has("sp") || mnemonic.has("sp::ordered_metadata") {
        MmaLayout::Sparse
    } else if mnemonic.opcode() == "wmma" && product.a == Element::Float(Encoding::F16) {
        MmaLayout::Repeated
    } else {
        MmaLayout::Dense
    };
    Some(Mma { shape: shape(mnemonic)?, product, layout })
}

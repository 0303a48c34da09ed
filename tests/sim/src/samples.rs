//! Random inputs of each type.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use ptx_model_tests::random::Random;

/// What the exponents of floats are like.
#[derive(Clone, Copy)]
pub enum Spread {
    /// Near 1.
    Ordinary,
    /// Over much of the type's range, with some zeros.
    Wide,
    /// Subnormal or just above, with some near 1, so that products are small too.
    Subnormal,
    /// Any bits at all.
    Bits,
}

/// The bytes that [`sections`] has for each spread.
pub const SECTION: usize = 1 << 16;

/// `bytes` of elements of the type `ty`. Integers are any bits, and as accumulators often near their limits.
pub fn fill(random: &mut Random, ty: &str, spread: Spread, bytes: usize) -> Vec<u8> {
    let (width, exponent_bits) = match ty {
        "e4m3" => (8, 4),
        "e5m2" => (8, 5),
        "f16" => (16, 5),
        "bf16" => (16, 8),
        "f32" | "tf32" => (32, 8),
        "f64" => (64, 11),
        _ => (32, 0),
    };
    let element = |_| {
        let bits = random.next();
        if exponent_bits == 0 {
            return if ty == "s32" && matches!(spread, Spread::Wide) { (bits as i16 as u64) ^ 1 << 31 } else { bits };
        }
        let (bias, fraction_bits) = ((1 << (exponent_bits - 1)) - 1, width - 1 - exponent_bits);
        let exponent = match spread {
            Spread::Bits => return bits,
            Spread::Wide | Spread::Subnormal if random.below(8) == 0 => return bits & 1 << (width - 1),
            Spread::Wide => bias - bias.min(50) / 2 + random.below(bias.min(50)),
            Spread::Subnormal if random.below(64) != 0 => random.below(4).saturating_sub(1),
            _ => bias - 2 + random.below(4),
        };
        bits & !(((1 << exponent_bits) - 1) << fraction_bits) | u64::from(exponent) << fraction_bits
    };
    let size = width as usize / 8;
    (0..bytes.div_ceil(size))
        .map(element)
        .flat_map(|bits| bits.to_le_bytes().into_iter().take(size))
        .take(bytes)
        .collect()
}

/// A [`SECTION`] of `ty` for each spread in turn. The same `name` gives the same bytes.
pub fn sections(name: &str, ty: &str) -> Arc<[u8]> {
    remembered(format!("{name} {ty}"), |random| {
        let spreads = [Spread::Ordinary, Spread::Wide, Spread::Subnormal, Spread::Bits];
        spreads.into_iter().flat_map(|spread| fill(random, ty, spread, SECTION)).collect()
    })
}

/// The bytes that `make` makes from the random numbers of `name`, which are kept for the next time.
pub fn remembered(name: String, make: impl FnOnce(&mut Random) -> Vec<u8>) -> Arc<[u8]> {
    static KNOWN: LazyLock<Mutex<HashMap<String, Arc<[u8]>>>> = LazyLock::new(Mutex::default);
    Arc::clone(KNOWN.lock().unwrap().entry(name).or_insert_with_key(|name| make(&mut Random::named(name)).into()))
}

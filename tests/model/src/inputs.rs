//! The rows that a case runs on. They depend only on the formats of its inputs.

use ptx_isa::Type;

use crate::case::Content;
use crate::random::Random;
use crate::{Case, Column, Row, THREADS};

/// Rows drawn at random, where there are too many to try them all.
const RANDOM: usize = 100_096;
/// The most rows that combine edge values. Beyond that, combinations are drawn.
const EDGES: usize = 1 << 15;

/// The rows for one list of input types.
pub struct Inputs {
    columns: Vec<(Column, Vec<u128>)>,
    seed: Random,
    is_collective: bool,
}

impl Inputs {
    /// The inputs of `case`.
    pub fn new(case: &Case) -> Self {
        let with_edges = |&column: &Column| (column, Element::of(column.ty).edges());
        let columns = case.inputs.iter().map(with_edges).collect();
        Self { columns, seed: Random::named(&Self::signature(case)), is_collective: case.needs_launch }
    }

    /// What cases have in common if they have the same inputs.
    pub fn signature(case: &Case) -> String {
        let describe = |column: &Column| {
            let Element { bits, fraction } = Element::of(column.ty);
            format!("{bits}.{}/{}/{}/{} ", fraction.unwrap_or(0), column.ty.bits, column.bits, column.content as u8)
        };
        case.inputs.iter().map(describe).chain(case.needs_launch.then(|| "launched".into())).collect()
    }

    /// How many values the inputs have together, if that is few enough to try them all.
    fn space(&self) -> Option<usize> {
        let bits: u32 = self.columns.iter().map(|(column, _)| column.bits).sum();
        (bits <= 16 && !self.is_collective).then(|| 1 << bits)
    }

    fn edge_combinations(&self) -> usize {
        self.columns.iter().fold(1, |count, (_, edges)| count.saturating_mul(edges.len()))
    }

    /// How many rows there are, in whole blocks.
    pub fn count(&self) -> usize {
        self.space().unwrap_or(RANDOM + self.edge_combinations().min(EDGES)).next_multiple_of(THREADS)
    }

    /// The first `count` rows. The very first are already a fair sample.
    pub fn rows(&self, count: usize) -> Vec<Row> {
        let row = |index: usize| match self.space() {
            // An odd factor permutes the values.
            Some(_) => self.split(index as u128 * 0x9e37),
            None => self.draw(index),
        };
        (0..count).map(row).collect()
    }

    fn split(&self, mut bits: u128) -> Row {
        let take = |(column, _): &(Column, _)| {
            let value = bits & ones(column.bits);
            bits >>= column.bits;
            value
        };
        self.columns.iter().map(take).collect()
    }

    fn draw(&self, index: usize) -> Row {
        let mut random = self.seed.absorb(index as u64);
        let (mut of_warp, mut of_block) =
            (self.seed.absorb(!(index / 32) as u64), self.seed.absorb(!(index / THREADS) as u64 >> 1));
        let mut combination = index.checked_sub(RANDOM);
        let lists_edges = self.edge_combinations() <= EDGES;
        let (mut row, mut earlier) = (Row::new(), None);
        for (column, edges) in &self.columns {
            let element = Element::of(column.ty);
            let edge = combination.as_mut().map(|rest| {
                let pick = if lists_edges { *rest % edges.len() } else { random.below(edges.len() as u32) as usize };
                *rest /= edges.len();
                edges[pick]
            });
            let filled = if column.content == Content::Cell { 128 } else { column.ty.bits };
            // The last element comes last, so that an atomic's operand can be drawn near it.
            let mut value = (0..filled / element.bits).fold(0, |packed, position| {
                let is_last = (position + 1) * element.bits == filled;
                let drawn = edge.filter(|_| is_last).unwrap_or_else(|| element.draw(edges, earlier, &mut random));
                earlier = Some(drawn);
                packed | drawn << (position * element.bits)
            });
            if column.content == Content::Mask {
                let lanes = if of_warp.below(2) == 0 { u32::MAX } else { of_warp.next() as u32 };
                value = if lanes >> (index % 32) & 1 == 1 { lanes } else { !lanes }.into();
            } else if self.is_collective && [of_warp.below(4), of_block.below(4)].contains(&0) {
                // A vote or a match is dull unless a whole warp or block agrees at times.
                value = of_block.absorb(0).bits() & ones(filled);
            }
            row.push(value | random.bits() & ones(column.bits) & !ones(filled));
        }
        row
    }
}

/// A mask of `count` bits, up to 128.
pub(crate) fn ones(count: u32) -> u128 {
    u128::MAX.checked_shr(128 - count).unwrap_or(0)
}

/// A scalar, or one element of a packed type.
#[derive(Clone, Copy)]
struct Element {
    bits: u32,
    /// The width of the fraction, if it is a float.
    fraction: Option<u32>,
}

/// Powers of two at which some format or integer type ends or loses precision.
const LIMITS: [i32; 24] =
    [-150, -149, -134, -133, -126, -25, -24, -17, -14, -10, -6, -1, 0, 1, 7, 8, 15, 16, 23, 31, 32, 63, 64, 128];

impl Element {
    fn of(ty: Type) -> Self {
        let (name, bits) = ty.name.strip_suffix("x2").map_or((ty.name, ty.bits), |name| (name, ty.bits / 2));
        let fraction = match name {
            "f16" => Some(10),
            "bf16" => Some(7),
            "f32" => Some(23),
            "f64" => Some(52),
            _ => None,
        };
        Self { bits, fraction }
    }

    /// The bits of the float nearest to `2^power`, among normal and subnormal ones and infinity.
    fn power_of_two(self, fraction: u32, power: i32) -> u128 {
        let top = (1 << (self.bits - 1 - fraction)) - 1;
        match power + top / 2 {
            exponent @ 1.. => (exponent.min(top) as u128) << fraction,
            exponent => 1 << (fraction as i32 - 1 + exponent).max(0),
        }
    }

    fn edges(self) -> Vec<u128> {
        let sign = 1 << (self.bits - 1);
        let mut edges: Vec<u128> = match self.fraction {
            Some(fraction) => {
                let (unit, one) = (1 << fraction, self.power_of_two(fraction, 0));
                let (infinity, half) = (sign - unit, unit / 2);
                let small =
                    [0, 1, half, unit - 1, unit, one - unit, one - 1, one, one + 1, one + half, one + unit + half / 2];
                let large = [infinity - 1, infinity, infinity + 1, infinity + half, sign - 1];
                let limits = LIMITS.iter().map(|&power| self.power_of_two(fraction, power));
                let magnitudes = small.into_iter().chain(large).chain(limits.flat_map(|limit| [limit - 1, limit]));
                magnitudes.flat_map(|magnitude| [magnitude, magnitude | sign]).collect()
            }
            None => {
                let powers = [1, 4, 5, 6, 7, 8, 15, 16, 23, 24, 31, 32, 63].map(|power| 1_u128 << power);
                let around = powers.into_iter().chain([sign]).flat_map(|power| [power - 1, power, power + 1]);
                around.chain([0]).flat_map(|value| [value, value.wrapping_neg()]).collect()
            }
        };
        edges.iter_mut().for_each(|edge| *edge &= ones(self.bits));
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    fn draw(self, edges: &[u128], earlier: Option<u128>, random: &mut Random) -> u128 {
        let bits = random.bits();
        let sign = u128::from(random.below(2)) << (self.bits - 1);
        let nudge = |value: u128, random: &mut Random| value.wrapping_add(*random.pick(&[0, 0, 1, u128::MAX]));
        let value = match (random.below(8), self.fraction, earlier) {
            (0, ..) => *random.pick(edges),
            (1, None, Some(earlier)) => nudge(earlier, random),
            (1, Some(_), Some(earlier)) => nudge(earlier, random) ^ sign,
            (2, None, _) => (bits % *random.pick(&[36, 70, 300])).wrapping_sub(*random.pick(&[0, 0, 0, 34])),
            (3, None, _) => (bits & ones(random.below(self.bits))) ^ *random.pick(&[0, u128::MAX]),
            (4, None, _) => (0..self.bits / 8).fold(0, |bytes, _| bytes << 8 | random.pick(&[0, 1, 0x7f, 0x80, 0xff])),
            (strategy @ 2..=5, Some(fraction), _) => {
                let power = match strategy {
                    2 => random.pick(&LIMITS) - random.below(2) as i32,
                    3 => random.below(80) as i32 - 30,
                    _ => random.below(8) as i32 - 4,
                };
                // Few significant bits make ties and exact cancellation likely.
                let short = bits & ones(fraction) & !ones(random.below(fraction + 1));
                nudge(self.power_of_two(fraction, power) | short, random) | sign
            }
            _ => bits,
        };
        value & ones(self.bits)
    }
}

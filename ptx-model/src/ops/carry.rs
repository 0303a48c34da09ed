//! Carry chains. As in the hardware, a subtraction adds the complement, so the flag is set when there is no borrow.

use super::bits::{Inputs, Int, Outputs, Pure};
use super::integer::Half;

/// A link of a carry chain. Its results are the sum and the flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Carry {
    /// The type of its operands.
    pub ty: Int,
    /// For `mad` and `madc`, the part of the product that is added.
    pub product: Option<Half>,
    /// Whether it is `sub` or `subc`.
    pub subtracts: bool,
    /// Whether it reads the flag.
    pub continues: bool,
}

impl Pure for Carry {
    #[inline(always)]
    fn apply(&self, x: Inputs) -> Outputs {
        let ty = self.ty;
        let (a, b, flag) = match self.product {
            Some(half) => (half.of_product(ty, x[0], x[1]), x[2], x[3]),
            None => (x[0], if self.subtracts { !x[1] } else { x[1] }, x[2]),
        };
        let carry = if self.continues { flag & 1 } else { self.subtracts as u64 };
        if ty.bits < 64 {
            let sum = ty.cut(a) + ty.cut(b) + carry;
            return [ty.cut(sum), sum >> ty.bits, 0, 0];
        }
        let sum = a as u128 + b as u128 + carry as u128;
        [sum as u64, (sum >> 64) as u64, 0, 0]
    }
}

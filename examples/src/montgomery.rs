//! Checks the Montgomery product against num-bigint.

use anyhow::{Context, Result};
use num_bigint::BigUint;
use ptx_example_kernels::montgomery::montgomery;

use crate::inputs;
use crate::machine::{Machine, launch};
use crate::results::check;

/// The prime of BN254's base field.
const P: &str = "21888242871839275222246405745257275088696311157297823662689037894645226208583";

pub fn run(machine: &Machine, n: u32) -> Result<String> {
    let p: BigUint = P.parse()?;
    // Every other input is negated, so that the edge values lie just under the modulus too.
    let element = |limbs: &[u32; 8], negate: bool| {
        let value = BigUint::from_slice(limbs) % &p;
        if negate { (&p - value) % &p } else { value }
    };
    let (a, b) = inputs::pairs::<8, 16>(n);
    let a: Vec<BigUint> = a.iter().enumerate().map(|(i, limbs)| element(limbs, i & 1 != 0)).collect();
    let b: Vec<BigUint> = b.iter().enumerate().map(|(i, limbs)| element(limbs, i & 2 != 0)).collect();
    let [a_limbs, b_limbs] = [&a, &b].map(|all| all.iter().map(limbs).collect::<Vec<_>>());
    let mut out = vec![[0; 8]; n as usize];

    // SAFETY: each buffer has `n` elements.
    unsafe { launch!(machine, montgomery<<<n.div_ceil(256), 256>>>([a_limbs, b_limbs], out, n))? };

    let r_inverse = (BigUint::from(1_u32) << 256_u32).modinv(&p).context("2^256 has no inverse")?;
    check(&out, |i| limbs(&(&a[i] * &b[i] * &r_inverse % &p)))?;
    Ok(format!("a * b / 2^256 mod p = {:#x}", BigUint::from_slice(&out[out.len() - 1])))
}

fn limbs(number: &BigUint) -> [u32; 8] {
    let mut digits = number.iter_u32_digits();
    std::array::from_fn(|_| digits.next().unwrap_or(0))
}

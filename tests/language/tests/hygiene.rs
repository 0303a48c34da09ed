//! Expansions are clean in the strictest crates, and in those that give our names other meanings.

use std::process::Command;

use ptx_tests::{Scratch, target_dir, workspace};

const SOURCE: &str = "
//! A strict crate.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, unused_qualifications, unused_results, trivial_casts, trivial_numeric_casts)]
#![deny(clippy::pedantic)]

mod core {}

#[allow(non_camel_case_types, dead_code)]
mod shadowed {
    struct u16;
    struct u32;
    struct u64;
    struct u128;
    struct i128;
    struct usize;
    mod core {}

    pub fn sum(a: ::core::primitive::u32, wide: ::core::primitive::u64) -> ::core::primitive::u64 {
        let d;
        renamed::ptx! { mad.wide.u32 d, a, const { 2 + 2 }, wide; }
        d
    }
}

const STEP: usize = 3;

macro_rules! bump {
    ($value:expr) => { renamed::ptx! { add.u32 $value, $value, 1; } };
}

/// Has operands of every shape.
#[must_use]
pub fn everything(mut limbs: [u32; 4], pair: (u8, f32), index: usize, halves: [renamed::f16; 2]) -> ([u32; 4], bool, u128, f32) {
    let (carry, wide, mut scaled);
    let mut other = [1, 2];
    scaled = pair.1;
    renamed::ptx! {
        .reg .u32 c;
        add.cc.u32 limbs[0], limbs[0], const { STEP };
        for i in 1..4 { addc.cc.u32 limbs[i], limbs[i], (u32::from(pair.0) + i); }
        addc.u32 c, 0, 0;
        setp.ne.u32 carry, c, 0;
        @!carry bra END;
        mul.f32 scaled, scaled, const { 0.5 };
        neg.f16x2 other[index & 1], halves;
        END:
    }
    bump!(limbs[1]);
    renamed::ptx! { mov.b128 wide, {shadowed::sum(limbs[0], 1), u64::from(other[0] ^ other[1] ^ renamed::shared!([u32; STEP]).addr())}; }
    (limbs, carry, wide, scaled)
}

renamed::kernels! {
    /// A kernel that needs no `unsafe`.
    #[renamed::kernel(max_threads = 32)]
    pub fn entry(a: u32) {
        let d;
        renamed::ptx!< popc.b32 d, a >;
        if d > 31 { renamed::ptx!< trap > }
    }
}
";

fn is_clean_in(edition: &str) {
    let runtime = workspace().join("ptx-runtime");
    let manifest =
        format!("edition = '{edition}'\n[dependencies]\nrenamed = {{ package = 'ptx-runtime', path = {runtime:?} }}");
    let scratch = Scratch::with_manifest(&format!("strict-{edition}"), SOURCE, &manifest);
    scratch.build("sm_75").clippy(&[]).unwrap();
    assert_eq!(scratch.module("sm_75").kernels(), ["entry"]);
    let mut clippy = Command::new(env!("CARGO"));
    clippy.args(["clippy", "--offline", "--target-dir"]).arg(target_dir().join("host")).current_dir(scratch.path());
    let output = clippy.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn edition_2021() {
    is_clean_in("2021");
}

#[test]
fn edition_2024() {
    is_clean_in("2024");
}

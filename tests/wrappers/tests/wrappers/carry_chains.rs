//! ptxas folds the wrappers' `bool` carries back into the hardware's flag.

use std::sync::LazyLock;

use ptx_tests::{Module, Scratch};

const SOURCE: &str = "
use ptx_runtime::{carry, kernel, ptx};

macro_rules! kernels {
    ($($name:ident($a:ident, $b:ident, $carry:ident: $limb:ty) $body:block)*) => {$(
        #[kernel]
        pub unsafe fn $name(numbers: *mut [[$limb; 8]; 2], flag: *mut u32) {
            let ([mut $a, $b], mut $carry) = (unsafe { *numbers }, false);
            $body
            unsafe { ((*numbers)[0], *flag) = ($a, $carry.into()) };
        }
    )*};
}

macro_rules! block {
    ($first:ident $rest:ident $type:ident, $a:ident, $b:ident, $carry:ident) => {
        ptx! {
            .reg .u32 flag;
            $first.cc.$type $a[0], $a[0], $b[0];
            for i in 1..8 { $rest.cc.$type $a[i], $a[i], $b[i]; }
            $rest.u32 flag, 0, 0;
            setp.ne.u32 $carry, flag, 0;
        }
    };
}

kernels! {
    add_loop(a, b, c: u32) { for i in 0..8 { (a[i], c) = carry::add_carry(a[i], b[i], c); } }
    add_array(a, b, c: u32) { (a, c) = carry::add(a, b); }
    add_block(a, b, c: u32) { block!(add addc u32, a, b, c); }
    sub_loop(a, b, c: u32) { for i in 0..8 { (a[i], c) = carry::sub_borrow(a[i], b[i], c); } }
    sub_array(a, b, c: u32) { (a, c) = carry::sub(a, b); }
    sub_block(a, b, c: u32) { block!(sub subc u32, a, b, c); }
    add_loop_64(a, b, c: u64) { for i in 0..8 { (a[i], c) = carry::add_carry(a[i], b[i], c); } }
    add_block_64(a, b, c: u64) { block!(add addc u64, a, b, c); }
    sub_loop_64(a, b, c: u64) { for i in 0..8 { (a[i], c) = carry::sub_borrow(a[i], b[i], c); } }
    sub_block_64(a, b, c: u64) { block!(sub subc u64, a, b, c); }
}

#[kernel]
pub unsafe fn product_8(numbers: *mut ([u32; 8], [u32; 8])) {
    unsafe { *numbers = carry::mul((*numbers).0, (*numbers).1) };
}

#[kernel]
pub unsafe fn product_12(numbers: *mut ([u32; 12], [u32; 12])) {
    unsafe { *numbers = carry::mul((*numbers).0, (*numbers).1) };
}

#[kernel]
pub unsafe fn sum_equals(numbers: *const [[u32; 12]; 3], out: *mut bool) {
    let [a, b, c] = unsafe { *numbers };
    unsafe { *out = carry::add(a, b).0 == c };
}
";

static MODULE: LazyLock<Module> = LazyLock::new(|| Scratch::new("carry-chains", SOURCE).module("sm_90a"));

#[test]
fn a_rust_loop_is_no_longer_than_one_block() {
    for (wrappers, block) in [
        ("add_loop", "add_block"),
        ("add_array", "add_block"),
        ("add_loop_64", "add_block_64"),
        ("sub_loop", "sub_block"),
        ("sub_array", "sub_block"),
        ("sub_loop_64", "sub_block_64"),
    ] {
        let (ours, theirs) = (MODULE.sass(wrappers), MODULE.sass(block));
        assert!(ours.instructions.len() <= theirs.instructions.len(), "{wrappers}:\n{ours}\n{block}:\n{theirs}");
    }
}

#[test]
fn a_long_product_is_one_wide_multiply_for_each_pair_of_limbs() {
    for limbs in [8, 12] {
        let sass = MODULE.sass(&format!("product_{limbs}"));
        // ptxas may repeat a product to get its carry early.
        assert!((limbs * limbs..=limbs * limbs + 2).contains(&sass.count("IMAD.WIDE")), "{sass}");
        assert_eq!(sass.count("LDL"), 0, "{sass}");
    }
}

#[test]
fn comparing_limbs_leaves_them_in_registers() {
    let sass = MODULE.sass("sum_equals");
    assert_eq!((sass.count("LDL"), sass.count("PRMT")), (0, 0), "{sass}");
}

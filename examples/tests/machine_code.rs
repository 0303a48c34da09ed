//! What the examples cost, read from their SASS.

use std::sync::LazyLock;

use ptx_tests::{Module, Sass, Scratch, build, workspace};

/// Each function beside a kernel that moves the same data and computes nothing.
static MODULE: LazyLock<Module> = LazyLock::new(|| {
    let source = "
        use ptx_example_kernels::{add128, montgomery};
        use ptx_runtime::{kernel, thread};

        macro_rules! kernels {
            ($($name:ident: $limbs:literal, $function:expr;)*) => {$(
                #[kernel]
                pub unsafe fn $name(all: *mut [[u32; $limbs]; 2]) {
                    let pair = unsafe { &mut *all.add(thread::index_1d() as usize) };
                    pair[0] = $function(pair[0], pair[1]);
                }
            )*};
        }
        kernels! {
            sum: 4, add128::add;
            difference: 4, add128::subtract;
            product: 8, montgomery::multiply;
        }
        #[kernel]
        pub unsafe fn nothing(all: *mut [[u32; 8]; 2]) {
            let pair = unsafe { &mut *all.add(thread::index_1d() as usize) };
            pair[0] = pair[1];
        }";
    let [runtime, kernels] = ["ptx-runtime", "examples/kernels"].map(|path| workspace().join(path));
    let manifest = format!(
        "edition = '2024'\n[dependencies]\nptx-runtime.path = {runtime:?}\nptx-example-kernels.path = {kernels:?}"
    );
    Scratch::with_manifest("example-costs", source, &manifest).module("sm_90")
});

/// The instructions that a kernel has beyond finding its data, loading it and storing it.
fn cost(kernel: &str) -> usize {
    let work = |sass: &Sass| {
        sass.instructions.len() - ["LDG", "STG", "NOP"].map(|name| sass.count(name)).iter().sum::<usize>()
    };
    work(MODULE.sass(kernel)) - work(MODULE.sass("nothing"))
}

#[test]
fn a_128_bit_sum_is_four_instructions() {
    assert_eq!(cost("sum"), 4, "{}", MODULE.sass("sum"));
}

#[test]
fn a_128_bit_difference_is_at_most_five_instructions() {
    assert!(cost("difference") <= 5, "{}", MODULE.sass("difference"));
}

#[test]
fn a_montgomery_product_is_at_most_190_instructions_with_no_spills() {
    let sass = MODULE.sass("product");
    println!("{} instructions, {} registers", cost("product"), sass.resources.registers);
    assert!((120..=190).contains(&cost("product")), "{} instructions:\n{sass}", cost("product"));
    assert_eq!((sass.resources.stack, sass.resources.spill_stores), (0, 0));
}

#[test]
fn the_kernel_crate_assembles_with_no_warnings() {
    let module = Module::build(&build("examples/kernels", "sm_75"));
    assert_eq!(module.warnings, [""; 0]);
    assert_eq!(module.sass("reduce").count("BAR"), 1);
}

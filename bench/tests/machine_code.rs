//! The tensor-core kernels' machine code has what their speed rests on.

use ptx_tests::Module;

/// If ptxas serialised the products, each would have a fence of its own.
fn check(module: &Module, kernel: &str, products: usize, fences: usize) {
    assert!(module.warnings.is_empty(), "{:?}", module.warnings);
    let sass = module.sass(kernel);
    assert_eq!(sass.count("LDL") + sass.count("STL") + sass.count("CALL"), 0, "{sass}");
    assert_eq!(sass.count("USETMAXREG"), 2, "{sass}");
    assert_eq!((sass.count("HGMMA"), sass.count("WARPGROUP.ARRIVE")), (products, fences), "{sass}");
}

#[test]
fn the_gemms_products_overlap_and_nothing_spills() {
    let module = Module::build(&ptx_tests::build("bench/gemm", "sm_90a"));
    // There are five copies of a step.
    check(&module, "gemm", 5 * 4, 5);
    assert!(module.sass("gemm").count("UTMALDG.MULTICAST") > 0);
}

#[test]
fn attentions_products_overlap_and_nothing_spills() {
    let module = Module::build(&ptx_tests::build("bench/attention", "sm_90a"));
    // There are three copies of each of the two products.
    check(&module, "attention_64", 3 * (4 + 8), 6);
    check(&module, "attention_128", 3 * (8 + 8), 6);
}

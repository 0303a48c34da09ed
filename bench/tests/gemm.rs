//! The matrix product's machine code has what its speed rests on.

use ptx_tests::Module;

#[test]
fn products_overlap_and_nothing_spills() {
    let module = Module::build(&ptx_tests::build("bench/gemm", "sm_90a"));
    assert!(module.warnings.is_empty(), "{:?}", module.warnings);
    let sass = module.sass("gemm");
    assert_eq!(sass.count("LDL") + sass.count("STL") + sass.count("CALL"), 0, "{sass}");
    assert_eq!(sass.count("USETMAXREG"), 2, "{sass}");
    assert!(sass.count("UTMALDG.MULTICAST") > 0, "{sass}");
    // There are five copies of a step. If ptxas serialised the products, each would have a fence of its own.
    assert_eq!((sass.count("HGMMA"), sass.count("WARPGROUP.ARRIVE")), (20, 5), "{sass}");
}

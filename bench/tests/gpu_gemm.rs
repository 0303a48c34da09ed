//! The matrix product gives the right result at sizes that its tiles don't divide.

use cust::module::Module;
use ptx_bench::gemm::{PTX, Product};
use ptx_bench::gpu::Gpu;
use ptx_bench_gemm::Size;

fn check(sizes: &[(u32, u32, u32)]) {
    let gpu = Gpu::new().unwrap();
    let module = Module::from_ptx(PTX, &[]).unwrap();
    for &(m, n, k) in sizes {
        let product = Product::new(&gpu, Size { m, n, k }).unwrap();
        product.checked(|| product.launch(&module)).unwrap();
    }
}

#[test]
fn small_sizes() {
    check(&[(1, 8, 8), (129, 264, 72)]);
}

#[test]
#[ignore = "takes minutes on the simulator; `make gpu-test` runs it"]
fn several_tiles_for_a_block() {
    // These have fewer steps along k than stores, as many, and more.
    check(&[(2900, 3000, 40), (3100, 2056, 256), (2300, 4000, 712)]);
}

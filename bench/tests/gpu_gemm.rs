//! The matrix product gives the right result at sizes that its tiles don't divide.

use ptx_bench::gemm::Product;
use ptx_bench::gpu::Gpu;
use ptx_bench_gemm::Size;

#[test]
#[ignore = "needs a GPU, to run machine code; `make gpu-test` runs it"]
fn ragged_sizes() {
    let gpu = Gpu::new().unwrap();
    // The last three give a block several tiles, with fewer steps along k than stores, as many, and more.
    for (m, n, k) in [(1, 8, 8), (129, 264, 72), (2900, 3000, 40), (3100, 2056, 256), (2300, 4000, 712)] {
        let product = Product::new(&gpu, Size { m, n, k }).unwrap();
        product.checked(|| product.launch()).unwrap();
    }
}

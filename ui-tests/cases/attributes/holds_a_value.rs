use ptx_runtime::ptx;

fn f(a: u32) {
    unsafe { ptx! { #[holds(a + 1)] wgmma.wait_group.sync.aligned 0; } }
}

fn main() {}

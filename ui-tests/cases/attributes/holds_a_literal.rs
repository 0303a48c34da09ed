use ptx_runtime::ptx;

fn f() {
    unsafe { ptx! { #[holds(1)] wgmma.wait_group.sync.aligned 0; } }
}

fn main() {}

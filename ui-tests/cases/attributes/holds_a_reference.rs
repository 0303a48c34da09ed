use ptx_runtime::ptx;

fn f(mut acc: &mut [f32; 8]) {
    unsafe { ptx! { #[holds(acc)] wgmma.wait_group.sync.aligned 0; } }
}

fn main() {}

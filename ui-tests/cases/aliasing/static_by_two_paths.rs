use ptx_runtime::ptx;

mod s {
    pub static mut X: u32 = 0;
}
use s::X;

fn f() {
    let d;
    unsafe { ptx! { mov.u32 X, 5; mov.u32 d, s::X; } }
}

fn main() {}

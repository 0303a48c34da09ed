use ptx_runtime::ptx;

fn f(x: f32) {
    unsafe { ptx! { #[unchecked] new.op.u32 in(x: u32); } }
}

fn main() {}

use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    unsafe { ptx! { #[unchecked] new.op.u32 out(d: u32), a; } }
}

fn main() {}

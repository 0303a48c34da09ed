use ptx_runtime::ptx;

fn f() {
    unsafe { ptx! { #[unchecked] new.op.u32 %r1; } }
}

fn main() {}

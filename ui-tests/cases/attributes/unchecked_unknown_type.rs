use ptx_runtime::ptx;

fn f(a: u32) {
    unsafe { ptx! { #[unchecked] new.op.u32 in(a: String); } }
}

fn main() {}

use ptx_runtime::ptx;

fn f(mut pair: (u32, u64), a: u32) {
    unsafe { ptx! { #[unchecked] new.op.u32 1, 2, 3, 4, 5, 6, in(a: u32), in(a: u32), out(pair.1: u32); } }
}

fn main() {}

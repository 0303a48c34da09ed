use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    ptx! { #[unchecked] new.op.u32 out(d: u32), in(a: u32); }
    println!("{d}");
}

fn main() {}

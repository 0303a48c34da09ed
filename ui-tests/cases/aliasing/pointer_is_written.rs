use ptx_runtime::ptx;

fn f(mut p: *const u32) {
    let d;
    unsafe {
        ptx! {
            add.u64 p, p, 4;
            mov.u32 d, *p;
        }
    }
}

fn main() {}

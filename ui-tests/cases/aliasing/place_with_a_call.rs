use ptx_runtime::ptx;

fn f(a: u32, q: *mut u32) {
    let d;
    unsafe {
        ptx! {
            add.u32 *q.add(1), a, 1;
            mov.u32 d, *q.add(1);
        }
    }
}

fn main() {}

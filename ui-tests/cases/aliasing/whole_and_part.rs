use ptx_runtime::ptx;

fn f(p: *const u32, mut list: [u32; 4]) {
    let d;
    unsafe {
        ptx! {
            ld.v4.u32 list, [p];
            add.u32 d, list[0], 1;
        }
    }
}

fn main() {}

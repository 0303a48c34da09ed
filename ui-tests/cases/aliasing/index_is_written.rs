use ptx_runtime::ptx;

fn f(mut i: usize, list: [u32; 4]) {
    let d;
    ptx! {
        add.u64 i, i, 1;
        mov.u32 d, list[i];
    }
}

fn main() {}

use ptx_runtime::ptx;

fn f(i: usize, j: usize, mut list: [u32; 4]) {
    let d;
    ptx! {
        mov.u32 list[i], 1;
        mov.u32 d, list[j];
    }
}

fn main() {}

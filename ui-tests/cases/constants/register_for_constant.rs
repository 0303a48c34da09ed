use ptx_runtime::ptx;

fn f(a: u32, b: u32, c: u32) {
    let d;
    ptx! {
        .reg .b32 t;
        mov.b32 t, 1;
        lop3.b32 d, a, b, c, t;
    }
}

fn main() {}

use ptx_runtime::ptx;

fn f(s: i32) {
    let d;
    ptx! {
        .reg .s32 t;
        mov.s32 t, 1;
        add.s32 d, s, -t;
    }
}

fn main() {}

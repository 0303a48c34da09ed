use ptx_runtime::ptx;

fn f() {
    let d;
    unsafe { ptx! { elect.sync d, -1; } }
}

fn main() {}

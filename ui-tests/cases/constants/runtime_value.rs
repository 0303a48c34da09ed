use ptx_runtime::ptx;

fn f(n: u32) {
    unsafe { ptx! { cp.async.wait_group n; } }
}

fn main() {}

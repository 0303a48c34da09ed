use ptx_runtime::ptx;

fn f(w: u64) {
    ptx! { mov.b64 {_, _}, w; }
}

fn main() {}

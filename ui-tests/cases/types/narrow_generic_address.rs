use ptx_runtime::ptx;

fn f(a: u32) {
    let d;
    unsafe { ptx! { ldmatrix.sync.aligned.m8n8.x1.b16 {d}, [a]; } }
}

fn main() {}

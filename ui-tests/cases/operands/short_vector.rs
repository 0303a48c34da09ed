use ptx_runtime::ptx;

fn f(tile: ptx_runtime::SharedPtr<u32>) {
    let (d, e);
    unsafe { ptx! { ldmatrix.sync.aligned.m8n8.x4.shared.b16 {d, e}, [tile]; } }
}

fn main() {}

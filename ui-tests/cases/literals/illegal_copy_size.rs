use ptx_runtime::ptx;

fn f(p: *const u32, tile: ptx_runtime::SharedPtr<u32>) {
    unsafe { ptx! { cp.async.ca.shared.global [tile], [p], 12; } }
}

fn main() {}

use ptx_runtime::ptx;

fn f(to: u32, from: *const u8, size: u32, skip: bool) {
    unsafe { ptx! { cp.async.ca.shared.global [to], [from], 4, size; cp.async.ca.shared.global [to], [from], 4, skip; } }
}

fn main() {}

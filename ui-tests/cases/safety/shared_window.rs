use ptx_runtime::ptx;

fn f(address: u64) -> u64 {
    let d;
    ptx! { cvta.shared.u64 d, address; }
    d
}

fn main() {}

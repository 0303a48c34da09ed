use ptx_runtime::ptx;

fn f() {
    let d;
    ptx! { mov.u32 d, %lane_id; }
}

fn main() {}

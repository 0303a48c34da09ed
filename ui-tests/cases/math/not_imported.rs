#[ptx_runtime::kernel]
pub fn gelu(x: &mut [f32]) {
    x[0] *= x[0].normcdf();
}

fn main() {}

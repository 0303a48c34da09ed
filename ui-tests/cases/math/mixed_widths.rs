use ptx_runtime::math::*;

pub fn f(x: f32, y: f64) -> f32 {
    FloatMath::powf(x, y)
}

fn main() {}

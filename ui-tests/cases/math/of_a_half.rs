use ptx_runtime::math::*;

pub fn f(x: ptx_runtime::f16) -> ptx_runtime::f16 {
    FloatMath::exp(x)
}

fn main() {}

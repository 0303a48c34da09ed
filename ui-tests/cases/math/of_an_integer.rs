use ptx_runtime::math::*;

fn twice<T: FloatMath>(x: T) -> T {
    x.erf().erf()
}

pub fn f(x: u32) -> u32 {
    twice(x)
}

fn main() {}

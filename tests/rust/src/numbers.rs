use ptx_runtime::kernel;

use crate::index;

#[kernel]
pub unsafe fn remainders(pairs: *const [f64; 2], out: *mut [f64; 2]) {
    unsafe {
        let [a, b] = *pairs.add(index());
        *out.add(index()) = [f64::from(a as f32 % b as f32), a % b];
    }
}

#[kernel]
pub unsafe fn widened_shift(m: i32, out: *mut [i64; 2]) {
    if m == 0 || m == -1 {
        unsafe { *out = [i64::from(m << 31), i32::from((m as i16) << 15).into()] };
    }
}

pub fn signs(single: f32, double: f64) -> [u64; 8] {
    [
        (single.to_bits() & 0x7fff_ffff).into(),
        (-single).to_bits().into(),
        (single.to_bits() | 0x8000_0000).into(),
        single.copysign(1.0).to_bits().into(),
        double.abs().to_bits(),
        (-double).to_bits(),
        double.to_bits() | 1 << 63,
        (if single < 0.0 { double } else { -double }).to_bits(),
    ]
}

#[kernel]
pub unsafe fn nan_signs(single: f32, double: f64, out: *mut [u64; 8]) {
    unsafe { *out = signs(single, double) };
}

#[kernel]
pub unsafe fn sign_in_arithmetic(a: f32, b: f32, out: *mut f32) {
    unsafe { *out = a.abs() * -b };
}

pub fn wide(number: u128, float: f64) -> [u128; 8] {
    let (signed, divisor) = (number.cast_signed(), float as u128 | 1);
    [
        (number as f64).to_bits().into(),
        (number as f32).to_bits().into(),
        (signed as f64).to_bits().into(),
        (signed as f32).to_bits().into(),
        float as i128 as u128 ^ (float as f32 as u128).rotate_left(9),
        float as f32 as i128 as u128,
        (number / divisor) ^ (number % divisor).rotate_left(9),
        (signed.wrapping_div(divisor.cast_signed()) ^ signed.wrapping_rem(divisor.cast_signed())).cast_unsigned(),
    ]
}

#[kernel]
pub unsafe fn wide_numbers(numbers: *const u128, floats: *const f64, out: *mut [u128; 8]) {
    unsafe { *out.add(index()) = wide(*numbers.add(index()), *floats.add(index())) };
}

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct LowBits(pub u32, pub u16, pub [u8; 2]);

#[kernel]
pub unsafe fn low_bits(single: f32, double: f64, half: ptx_runtime::f16, out: *mut LowBits) {
    unsafe {
        (&raw mut (*out).0).write_volatile((double + 0.1).to_bits() as u32);
        (&raw mut (*out).1).write_volatile((single + 0.1).to_bits() as u16);
        (&raw mut (*out).2[0]).write_volatile((single * 0.3).to_bits() as u8);
        (&raw mut (*out).2[1]).write_volatile((half * half).to_bits() as u8);
    }
}

#[kernel]
pub unsafe fn bounded(zero: f32, nan: f32, out: *mut [f32; 2]) {
    unsafe { *out = [if zero < 0.0 { zero } else { 0.0 }, nan.clamp(1.0, 3.0)] };
}

#[inline(never)]
fn as_unsigned(short: i16, byte: i8, word: i32) -> [f32; 3] {
    [short as u32 as f32, byte as u32 as f32, (word << 16 >> 24) as u32 as f32]
}

#[kernel]
pub unsafe fn sign_extended(word: i32, out: *mut [f32; 3]) {
    unsafe { *out = as_unsigned(word as i16, word as i8, word) };
}

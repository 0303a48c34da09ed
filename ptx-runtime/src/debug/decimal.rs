//! The digits of numbers, without their signs.

use super::text::Text;

/// Appends the number whose 32-bit limbs these are, lowest first, and leaves them zero. `ten` is the digit after 9.
#[inline(never)]
pub(super) fn whole(text: &mut Text, mut limbs: &mut [u32], radix: u32, ten: u8) {
    let start = text.len();
    while text.len() == start || limbs.iter().any(|limb| *limb != 0) {
        while let [lower @ .., 0] = limbs {
            limbs = lower;
        }
        let mut remainder = 0;
        for limb in limbs.iter_mut().rev() {
            // By halves, since a GPU is slow to divide 64 bits.
            for _ in 0..2 {
                let part = remainder << 16 | *limb >> 16;
                (*limb, remainder) =
                    (*limb << 16 | part.checked_div(radix).unwrap_or(0), part.checked_rem(radix).unwrap_or(0));
            }
        }
        let length = text.len();
        text.push(if remainder < 10 { b'0' + remainder as u8 } else { ten + remainder as u8 - 10 });
        if text.len() == length {
            break;
        }
    }
    text.reverse_since(start);
}

/// The magnitude of a finite float, as a whole number and the power of two that it is multiplied by.
fn parts(value: f64) -> (u64, i32) {
    let (fraction, exponent) = (value.to_bits() & ((1 << 52) - 1), (value.to_bits() >> 52 & 0x7ff) as i32);
    if exponent == 0 { (fraction, -1074) } else { (fraction | 1 << 52, exponent - 1075) }
}

/// Appends a float, rounded exactly to so many places, with a tie going to the even digit.
#[inline(never)]
pub(super) fn fixed(text: &mut Text, value: f64, places: usize) {
    // The float is laid out in limbs, of which the first `point` are its fraction.
    let (significand, exponent) = if value == 0.0 { (0, 0) } else { parts(value) };
    let point = exponent.min(0).unsigned_abs().div_ceil(32) as usize;
    let shift = (exponent + 32 * point as i32) as usize;
    let mut limbs = [0_u32; 36];
    for (limb, low) in limbs.iter_mut().skip(shift / 32).zip([0, 32, 64]) {
        *limb = (u128::from(significand) << (shift % 32) >> low) as u32;
    }
    let Some((fraction, integer)) = limbs.split_at_mut_checked(point) else { return };

    let start = text.len();
    whole(text, integer, 10, 0);
    text.push_str(if places == 0 { "" } else { "." });
    for _ in 0..places {
        let carry = fraction.iter_mut().fold(0, |carry, limb| {
            let product = u64::from(*limb) * 10 + carry;
            *limb = product as u32;
            product >> 32
        });
        text.push(b'0' + carry as u8);
    }
    let Some((&top, lower)) = fraction.split_last() else { return };
    let is_odd = text.since(start).last().is_some_and(|digit| digit % 2 == 1);
    if top > 1 << 31 || top == 1 << 31 && (is_odd || lower.iter().any(|limb| *limb != 0)) {
        for digit in text.since(start).iter_mut().rev().filter(|digit| **digit != b'.') {
            if *digit != b'9' {
                *digit += 1;
                return;
            }
            *digit = b'0';
        }
        text.insert(start, "1", 1);
    }
}

/// Appends the fewest digits that read back as the same float, as `{}` or `{:?}` lays them out.
#[inline(never)]
pub(super) fn shortest<T: ryu::Float + Into<f64>>(text: &mut Text, value: T, is_debug: bool) {
    let (mut digits, power) = read(ryu::Buffer::new().format_finite(value));
    digits += u64::from(is_halfway_above(value.into(), digits, power));

    let start = text.len();
    whole(text, &mut [digits as u32, (digits >> 32) as u32], 10, 0);
    let count = (text.len() - start) as i32;
    let before_point = count + power;
    if is_debug && !(-3..=16).contains(&before_point) {
        text.insert(start + 1, ".", usize::from(count > 1));
        text.push_str(if before_point < 1 { "e-" } else { "e" });
        whole(text, &mut [(before_point - 1).unsigned_abs()], 10, 0);
    } else if power >= 0 {
        text.insert(text.len(), "0", power as usize);
        text.push_str(if is_debug { ".0" } else { "" });
    } else {
        text.insert(start, "0", (1 - before_point).max(0) as usize);
        text.insert(start + before_point.max(1) as usize, ".", 1);
    }
}

/// The digits of a number such as `-1.25e-7` with no zeros at their end, and the power of ten of the last.
fn read(number: &str) -> (u64, i32) {
    let (mut digits, mut power, mut is_fraction) = (0_u64, 0, false);
    let mut bytes = number.bytes();
    for byte in bytes.by_ref().take_while(|byte| *byte != b'e') {
        is_fraction |= byte == b'.';
        if byte.is_ascii_digit() {
            (digits, power) = (digits * 10 + u64::from(byte - b'0'), power - i32::from(is_fraction));
        }
    }
    let (sign, exponent) = bytes.fold((1, 0), |(sign, exponent), byte| match byte {
        b'-' => (-1, exponent),
        digit => (sign, exponent * 10 + i32::from(digit - b'0')),
    });
    while digits != 0 && digits % 10 == 0 {
        (digits, power) = (digits / 10, power + 1);
    }
    (digits, if digits == 0 { 0 } else { power + sign * exponent })
}

/// Whether the float is exactly half a unit above these digits. Rust then takes the next ones, where ryu takes the even.
fn is_halfway_above(value: f64, digits: u64, power: i32) -> bool {
    // That is (2 digits + 1) × 5^power × 2^(power - 1), whose odd part must be the float's.
    let (significand, exponent) = parts(value);
    let (odd, twos) =
        (significand >> (significand.trailing_zeros() % 64), exponent + significand.trailing_zeros() as i32);
    let times_fives = |number: u64, count: i32| (0..count).try_fold(number, |product, _| product.checked_mul(5));
    twos == power - 1 && times_fives(odd, -power) == times_fives(2 * digits + 1, power)
}

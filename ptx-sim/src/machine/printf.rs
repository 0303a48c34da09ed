//! `vprintf`. As a GPU's driver does, it finds each argument in the kernel's buffer and has the C library format it.

use std::ffi::{CString, c_int, c_longlong};

use crate::error::{FaultKind, Outcome, fault};

/// The widest field, and the greatest precision of a number.
const MOST_WIDTH: i64 = 1 << 16;

pub(super) trait Arguments {
    /// The next one, which has `size` bytes.
    fn next(&mut self, size: u64) -> Outcome<u64>;
    /// The string at `address`, or its first `most` bytes.
    fn string_up_to(&mut self, address: u64, most: usize) -> Outcome<Vec<u8>>;
}

/// The text, and the number of arguments that it has taken.
pub(super) fn format(mut format: &[u8], arguments: &mut impl Arguments) -> Outcome<(Vec<u8>, u64)> {
    let (mut text, mut count) = (Vec::new(), 0);
    loop {
        text.extend(take(&mut format, |byte| byte != b'%'));
        let whole = format;
        let [_, rest @ ..] = format else { return Ok((text, count)) };
        format = rest;
        let flags = String::from_utf8_lossy(take(&mut format, |byte| b"-+ #0".contains(&byte)));
        let width = number(&mut format, arguments)?;
        let precision = match format.strip_prefix(b".") {
            Some(rest) => {
                format = rest;
                number(&mut format, arguments)?
            }
            None => -1,
        };
        let length = take(&mut format, |byte| b"hlLzjt".contains(&byte));
        let conversion = format.split_off_first().map_or('\0', |&byte| char::from(byte));
        if width.abs() > MOST_WIDTH || precision > MOST_WIDTH && conversion != 's' {
            return fault(
                FaultKind::Operands,
                format!("a width or a precision in a format may be at most {MOST_WIDTH}"),
            );
        }
        macro_rules! print {
            ($length:expr, $value:expr) => {{
                let specifier = CString::new(format!("%{flags}*.*{}{conversion}", $length)).unwrap_or_default();
                let (value, width, precision) = ($value, width as c_int, precision as c_int);
                // SAFETY: the specifier takes these three arguments, and the buffer has the room that is stated.
                let write = |buffer: &mut [u8]| unsafe {
                    libc::snprintf(
                        buffer.as_mut_ptr().cast(),
                        buffer.len(),
                        specifier.as_ptr(),
                        width,
                        precision,
                        value,
                    )
                };
                let mut buffer = vec![0; write(&mut []).max(0) as usize + 1];
                write(&mut buffer);
                text.extend(&buffer[..buffer.len() - 1]);
                count += 1;
            }};
        }
        match (conversion, length) {
            ('%', _) => text.push(b'%'),
            ('d' | 'i' | 'u' | 'o' | 'x' | 'X', b"" | b"h" | b"hh") => {
                print!("h".repeat(length.len()), arguments.next(4)? as c_int)
            }
            ('d' | 'i' | 'u' | 'o' | 'x' | 'X', _) => print!("ll", arguments.next(8)? as c_longlong),
            ('c', _) => print!("", arguments.next(4)? as c_int),
            ('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A', _) => print!("", f64::from_bits(arguments.next(8)?)),
            ('p', _) => print!("", arguments.next(8)? as *const u8),
            ('s', _) => {
                let string = match arguments.next(8)? {
                    0 => b"(null)".into(),
                    address => arguments.string_up_to(address, usize::try_from(precision).unwrap_or(usize::MAX))?,
                };
                let string = CString::new(string).unwrap_or_default();
                print!("", string.as_ptr());
            }
            _ => text.extend(&whole[..whole.len() - format.len()]),
        }
    }
}

fn take<'a>(format: &mut &'a [u8], belongs: impl Fn(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *format) = format.split_at(format.iter().take_while(|&&byte| belongs(byte)).count());
    taken
}

/// A width or a precision, which is 0 if it is left out.
fn number(format: &mut &[u8], arguments: &mut impl Arguments) -> Outcome<i64> {
    if let Some(rest) = format.strip_prefix(b"*") {
        *format = rest;
        return Ok((arguments.next(4)? as i32).into());
    }
    let digits = take(format, |byte| byte.is_ascii_digit());
    Ok(digits.iter().fold(0, |number, digit| (10 * number + i64::from(digit - b'0')).min(i32::MAX.into())))
}

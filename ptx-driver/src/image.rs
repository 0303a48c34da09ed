//! Finds the PTX in what a program gives as a module: text, a cubin or a fat binary.

use std::ffi::CStr;
use std::slice;

use crate::report;
use crate::status::{Error, Status};

const ELF: &[u8] = b"\x7fELF";
const FAT_BINARY: &[u8] = &0xba55_ed50_u32.to_le_bytes();
const FAT_HEADER_BYTES: usize = 16;
const KIND_PTX: usize = 1;
/// The flags of an entry that is packed with LZ4 or with Zstandard.
const COMPRESSED: usize = 0x2000 | 0x8000;
/// The device's compute capability, as in `sm_90`.
pub const ARCHITECTURE: u32 = 90;

/// The bytes of the image at `start`, whose length only its contents tell. Of a cubin, they are only the first few.
///
/// # Safety
///
/// `start` must point to a C string, a cubin or a whole fat binary that lasts for `'a`.
pub unsafe fn at<'a>(start: *const u8) -> &'a [u8] {
    // Neither magic number has a zero byte.
    let text = unsafe { CStr::from_ptr(start.cast()) }.to_bytes();
    if !text.starts_with(FAT_BINARY) {
        return text;
    }
    let header = unsafe { slice::from_raw_parts(start, FAT_HEADER_BYTES) };
    let length = number(header, 6, 2).zip(number(header, 8, 8)).and_then(|(header, rest)| header.checked_add(rest));
    length.filter(|&it| isize::try_from(it).is_ok()).map_or(header, |it| unsafe { slice::from_raw_parts(start, it) })
}

/// The PTX that the device would compile.
pub fn ptx(image: &[u8]) -> Status<&[u8]> {
    let text = if image.starts_with(FAT_BINARY) {
        best_entry(&entries(image).ok_or(Error::INVALID_IMAGE)?)?
    } else if image.starts_with(ELF) {
        return Err(machine_code_only());
    } else {
        image
    };
    Ok(CStr::from_bytes_until_nul(text).map_or(text, CStr::to_bytes))
}

fn machine_code_only() -> Error {
    report::unsupported("a module with machine code only, and no PTX,")
}

/// One module of a fat binary.
struct Entry<'a> {
    is_ptx: bool,
    is_compressed: bool,
    architecture: usize,
    contents: &'a [u8],
}

fn entries(image: &[u8]) -> Option<Vec<Entry<'_>>> {
    let mut rest = image.get(number(image, 6, 2)?..)?.get(..number(image, 8, 8)?)?;
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let (header, after) = rest.split_at_checked(number(rest, 4, 4)?)?;
        let contents;
        (contents, rest) = after.split_at_checked(number(header, 8, 8)?)?;
        entries.push(Entry {
            is_ptx: number(header, 0, 2)? == KIND_PTX,
            is_compressed: number(header, 40, 8)? & COMPRESSED != 0,
            architecture: number(header, 28, 4)?,
            contents,
        });
    }
    Some(entries)
}

fn best_entry<'a>(entries: &[Entry<'a>]) -> Status<&'a [u8]> {
    let usable = entries.iter().filter(|entry| entry.is_ptx && entry.architecture <= ARCHITECTURE as usize);
    match usable.max_by_key(|entry| entry.architecture) {
        Some(entry) if entry.is_compressed => Err(report::unsupported("a fat binary whose PTX is compressed")),
        Some(entry) => Ok(entry.contents),
        None if entries.iter().any(|entry| entry.is_ptx) => Err(report::refusal(
            Error::NO_BINARY_FOR_GPU,
            format_args!("the fat binary has no PTX for sm_{ARCHITECTURE} or earlier"),
        )),
        None => Err(machine_code_only()),
    }
}

/// The little-endian field of `size` bytes at `offset`.
fn number(bytes: &[u8], offset: usize, size: usize) -> Option<usize> {
    Some(bytes.get(offset..offset + size)?.iter().rfold(0, |high, &byte| high << 8 | usize::from(byte)))
}

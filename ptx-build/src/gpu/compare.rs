//! The comparisons of memory that `core` calls. A crate's own take their place.

/// It goes by words where it can, so that `==` on an array of limbs unrolls, and leaves them in registers.
#[inline(always)]
unsafe fn compare(left: *const u8, right: *const u8, length: usize) -> i32 {
    for index in 0..length / 4 {
        // SAFETY: as for C's `memcmp`, both pointers are good for `length` bytes.
        let word = |bytes: *const u8| u32::from_be(unsafe { bytes.cast::<u32>().add(index).read_unaligned() });
        if word(left) != word(right) {
            return if word(left) < word(right) { -1 } else { 1 };
        }
    }
    for index in length / 4 * 4..length {
        // SAFETY: as above.
        let (left, right) = unsafe { (*left.add(index), *right.add(index)) };
        if left != right {
            return i32::from(left) - i32::from(right);
        }
    }
    0
}

#[unsafe(no_mangle)]
#[linkage = "weak"]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
    unsafe { compare(left, right, length) }
}

#[unsafe(no_mangle)]
#[linkage = "weak"]
unsafe extern "C" fn bcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
    unsafe { compare(left, right, length) }
}

//! A copy whose addresses have been checked, and that has yet to happen.

use ptx_model::host;
use ptx_model::ops::Update;

pub(crate) enum Origin {
    Memory(*const u8),
    /// Memory that holds `.f32`s, which are rounded to `.tf32` on the way.
    Rounded(*const u8),
    /// What has been read already.
    Bytes(Box<[u8]>),
    /// These two bytes, over and over.
    Fill(u16),
}

pub(crate) struct Piece {
    pub from: Origin,
    pub to: *mut u8,
    pub len: usize,
}

pub(crate) struct Transfer {
    pieces: Vec<Piece>,
    /// For a reduction, what it does to elements of how many bytes.
    update: Option<(Update, usize)>,
}

impl Transfer {
    /// # Safety
    ///
    /// The pieces' memory must stay valid as long as this lives, and hold whole, aligned elements of a reduction.
    pub unsafe fn new(pieces: Vec<Piece>, update: Option<(Update, usize)>) -> Self {
        Self { pieces, update }
    }

    /// Reads the source, which may then change.
    pub(super) fn read(&mut self) {
        for Piece { from, len, .. } in &mut self.pieces {
            if let Origin::Memory(source) = *from {
                // SAFETY: as `new` demands.
                *from = Origin::Bytes(unsafe { std::slice::from_raw_parts(source, *len) }.into());
            }
        }
    }

    pub(super) fn complete(self) {
        for Piece { from, to, len } in self.pieces {
            // SAFETY: as `new` demands.
            unsafe {
                let source = match &from {
                    Origin::Memory(source) | Origin::Rounded(source) => *source,
                    Origin::Bytes(bytes) => bytes.as_ptr(),
                    Origin::Fill(pattern) => {
                        (0..len).for_each(|index| to.add(index).write(pattern.to_le_bytes()[index % 2]));
                        continue;
                    }
                };
                match self.update {
                    None => source.copy_to(to, len),
                    Some((update, size)) => (0..len).step_by(size).for_each(|offset| {
                        let mut operand = [0; 16];
                        source.add(offset).copy_to(operand.as_mut_ptr(), size);
                        host::change(to.add(offset), size, &|old| {
                            update.apply(old, u128::from_le_bytes(operand), 0, false)
                        });
                    }),
                }
                if let Origin::Rounded(_) = from {
                    (0..len / 4)
                        .map(|index| to.cast::<u32>().add(index))
                        .for_each(|word| word.write(to_tf32(word.read())));
                }
            }
        }
    }
}

/// Rounds to nearest, and ties to even.
fn to_tf32(bits: u32) -> u32 {
    if f32::from_bits(bits).is_nan() { 0x7fff_e000 } else { (bits + 0xfff + (bits >> 13 & 1)) & !0x1fff }
}

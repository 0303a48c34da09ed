//! Copies. The device's addresses are the host's, so the directions differ only in what is checked.

use std::{ptr, slice};

use crate::report;
use crate::state::handle::Handle;
use crate::state::{device, memory, stream};
use crate::status::{Error, Status, require};

/// One end of a copy.
#[derive(Clone, Copy)]
enum End {
    /// It must be in an allocation.
    Device(u64),
    /// It may also be any of the host's memory.
    Any(u64),
}

impl End {
    /// The address, and whether the device knows it.
    fn check(self, bytes: usize) -> Status<(u64, bool)> {
        match self {
            Self::Any(address) if memory::find(address).is_err() => require(address != 0).map(|()| (address, false)),
            Self::Any(address) | Self::Device(address) => memory::holding(address, bytes).map(|_| (address, true)),
        }
    }
}

/// The rows of one end of a copy.
#[derive(Clone, Copy)]
struct Rows {
    start: End,
    pitch: usize,
}

/// # Safety
///
/// An end that the device doesn't know must be valid for all its rows.
unsafe fn copy_rows(to: Rows, from: Rows, width: usize, height: usize, stream: Handle) -> Status {
    stream::context(stream)?.in_turn(|| {
        if width == 0 || height == 0 {
            return Ok(());
        }
        let span = |rows: Rows| rows.pitch.saturating_mul(height - 1).saturating_add(width);
        let ((target, is_known), (source, _)) = (to.start.check(span(to))?, from.start.check(span(from))?);
        for row in 0..height {
            let (target, source) = (target + (row * to.pitch) as u64, source + (row * from.pitch) as u64);
            let first = ptr::with_exposed_provenance::<u8>(source as usize);
            if is_known && target.abs_diff(source) >= width as u64 {
                let bytes = unsafe { slice::from_raw_parts(first, width) };
                device::get()?.write(target, bytes).map_err(|_| Error::INVALID_VALUE)?;
            } else {
                unsafe { first.copy_to(ptr::with_exposed_provenance_mut(target as usize), width) };
            }
        }
        Ok(())
    })
}

/// Exports a copy in one direction, and the same on a stream.
macro_rules! copies {
    ($($name:ident, $on_stream:ident: $from:ident -> $to:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(to: u64, from: u64, bytes: usize) -> Status {
            unsafe { $on_stream(to, from, bytes, Handle::NULL) }
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $on_stream(to: u64, from: u64, bytes: usize, stream: Handle) -> Status {
            let [to, from] = [End::$to(to), End::$from(from)].map(|start| Rows { start, pitch: bytes });
            unsafe { copy_rows(to, from, bytes, 1, stream) }
        }
    )*};
}

copies! {
    cuMemcpy, cuMemcpyAsync: Any -> Any;
    cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2: Any -> Device;
    cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2: Device -> Any;
    cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2: Device -> Device;
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyPeerAsync(to: u64, _: Handle, from: u64, _: Handle, bytes: usize, stream: Handle) -> Status {
    // SAFETY: both ends are checked.
    unsafe { cuMemcpyDtoDAsync_v2(to, from, bytes, stream) }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyPeer(to: u64, to_context: Handle, from: u64, from_context: Handle, bytes: usize) -> Status {
    cuMemcpyPeerAsync(to, to_context, from, from_context, bytes, Handle::NULL)
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
struct Copy2d {
    from: Corner,
    to: Corner,
    width: usize,
    height: usize,
}

#[repr(C)]
struct Corner {
    x: usize,
    y: usize,
    memory_type: u32,
    host: u64,
    device: u64,
    array: Handle,
    pitch: usize,
}

impl Corner {
    fn rows(&self, width: usize, height: usize) -> Status<Rows> {
        require(height <= 1 || self.x.saturating_add(width) <= self.pitch)?;
        let offset = self.y.saturating_mul(self.pitch).saturating_add(self.x) as u64;
        let moved = |base: u64| base.checked_add(offset).filter(|_| base != 0).ok_or(Error::INVALID_VALUE);
        let start = match self.memory_type {
            1 => End::Any(moved(self.host)?),
            2 => End::Device(moved(self.device)?),
            3 => return Err(report::unsupported("a copy to or from an array")),
            4 => End::Any(moved(self.device)?),
            _ => return Err(Error::INVALID_VALUE),
        };
        Ok(Rows { start, pitch: self.pitch })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpy2DAsync_v2(copy: Option<&Copy2d>, stream: Handle) -> Status {
    let &Copy2d { ref from, ref to, width, height } = copy.ok_or(Error::INVALID_VALUE)?;
    unsafe { copy_rows(to.rows(width, height)?, from.rows(width, height)?, width, height, stream) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpy2D_v2(copy: Option<&Copy2d>) -> Status {
    unsafe { cuMemcpy2DAsync_v2(copy, Handle::NULL) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpy2DUnaligned_v2(copy: Option<&Copy2d>) -> Status {
    unsafe { cuMemcpy2D_v2(copy) }
}

//! Setting memory to a value.

use crate::state::handle::Handle;
use crate::state::{device, memory, stream};
use crate::status::{Error, Status, require};

/// The most values that are written at once.
const CHUNK: usize = 1 << 14;

fn fill(address: u64, pitch: usize, value: &[u8], width: usize, height: usize, stream: Handle) -> Status {
    stream::context(stream)?.in_turn(|| {
        if width == 0 || height == 0 {
            return Ok(());
        }
        let (size, row_bytes) = (value.len(), width.saturating_mul(value.len()));
        require(
            address.is_multiple_of(size as u64) && (height == 1 || pitch >= row_bytes && pitch.is_multiple_of(size)),
        )?;
        memory::holding(address, pitch.saturating_mul(height - 1).saturating_add(row_bytes))?;
        let (device, chunk) = (device::get()?, value.repeat(width.min(CHUNK)));
        for row in 0..height {
            for done in (0..row_bytes).step_by(chunk.len()) {
                let bytes = &chunk[..chunk.len().min(row_bytes - done)];
                device.write(address + (row * pitch + done) as u64, bytes).map_err(|_| Error::INVALID_VALUE)?;
            }
        }
        Ok(())
    })
}

/// Exports the fills of one width: of a row and of a rectangle, each also on a stream.
macro_rules! fills {
    ($($value:ty: $row:ident, $row_on_stream:ident, $rectangle:ident, $rectangle_on_stream:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $row(address: u64, value: $value, count: usize) -> Status {
            $row_on_stream(address, value, count, Handle::NULL)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $row_on_stream(address: u64, value: $value, count: usize, stream: Handle) -> Status {
            $rectangle_on_stream(address, 0, value, count, 1, stream)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $rectangle(address: u64, pitch: usize, value: $value, width: usize, height: usize) -> Status {
            $rectangle_on_stream(address, pitch, value, width, height, Handle::NULL)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $rectangle_on_stream(
            address: u64, pitch: usize, value: $value, width: usize, height: usize, stream: Handle,
        ) -> Status {
            fill(address, pitch, &value.to_le_bytes(), width, height, stream)
        }
    )*};
}

fills! {
    u8: cuMemsetD8_v2, cuMemsetD8Async, cuMemsetD2D8_v2, cuMemsetD2D8Async;
    u16: cuMemsetD16_v2, cuMemsetD16Async, cuMemsetD2D16_v2, cuMemsetD2D16Async;
    u32: cuMemsetD32_v2, cuMemsetD32Async, cuMemsetD2D32_v2, cuMemsetD2D32Async;
}

//! cudarc's streams and buffers. A launch takes part in its ordering of the streams that use a buffer.

use std::sync::Arc;

use cudarc::driver::{CudaModule, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, UnifiedSlice};

use crate::argument::{Arguments, buffer};
use crate::driver::{self, Handle};
use crate::error::Result;

type Stream = Arc<CudaStream>;

impl crate::stream::Stream for Stream {
    type Module = Arc<CudaModule>;

    fn enter(&self) -> Result<Handle> {
        self.context().bind_to_thread().map_err(|error| driver::error(error.0 as u32))?;
        Ok(self.cu_stream().cast())
    }

    fn function(module: &Self::Module, name: &str) -> std::result::Result<Handle, u32> {
        module.load_function(name).map(|function| function.cu_function().cast()).map_err(|error| error.0 as u32)
    }
}

fn read<'a, T>(buffer: &'a impl DevicePtr<T>, arguments: &mut Arguments<'a, Stream>) -> (u64, usize) {
    let (address, records_the_use) = buffer.device_ptr(arguments.stream);
    arguments.guards.push(Box::new(records_the_use));
    (address, buffer.len())
}

fn write<'a, T>(buffer: &'a mut impl DevicePtrMut<T>, arguments: &mut Arguments<'a, Stream>) -> (u64, usize) {
    let length = buffer.len();
    let (address, records_the_use) = buffer.device_ptr_mut(arguments.stream);
    arguments.guards.push(Box::new(records_the_use));
    (address, length)
}

buffer!(read <> CudaSlice<T>, Stream, read);
buffer!(write <> CudaSlice<T>, Stream, write);
buffer!(read <> CudaView<'_, T>, Stream, read);
buffer!(read <> CudaViewMut<'_, T>, Stream, read);
buffer!(write <> CudaViewMut<'_, T>, Stream, write);
buffer!(read <> UnifiedSlice<T>, Stream, read);
buffer!(write <> UnifiedSlice<T>, Stream, write);

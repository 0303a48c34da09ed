//! cust's streams and buffers.

use cust::memory::{DeviceBox, DeviceBuffer, DeviceCopy, DevicePointer, DeviceSlice, UnifiedBuffer};
use cust::module::Module;
use cust::stream::Stream;

use crate::argument::buffer;
use crate::driver::Handle;
use crate::error::Result;

impl crate::stream::Stream for Stream {
    type Module = Module;

    fn enter(&self) -> Result<Handle> {
        Ok(self.as_inner().cast())
    }

    fn function(module: &Module, name: &str) -> std::result::Result<Handle, u32> {
        module.get_function(name).map(|function| function.to_raw().cast()).map_err(|error| error as u32)
    }
}

buffer!(read <DeviceCopy> DeviceBuffer<T>, Stream, |it, _| (it.as_device_ptr().as_raw(), it.len()));
buffer!(write <DeviceCopy> DeviceBuffer<T>, Stream, |it, _| (it.as_device_ptr().as_raw(), it.len()));
buffer!(read <DeviceCopy> DeviceSlice<T>, Stream, |it, _| (it.as_device_ptr().as_raw(), it.len()));
buffer!(write <DeviceCopy> DeviceSlice<T>, Stream, |it, _| (it.as_device_ptr().as_raw(), it.len()));
buffer!(read <DeviceCopy> UnifiedBuffer<T>, Stream, |it, _| (it.as_ptr() as u64, it.len()));
buffer!(write <DeviceCopy> UnifiedBuffer<T>, Stream, |it, _| (it.as_mut_ptr() as u64, it.len()));
buffer!(read <DeviceCopy> DeviceBox<T>, Stream, |it, _| (it.as_device_ptr().as_raw(), 1));
buffer!(write <DeviceCopy> DeviceBox<T>, Stream, |it, _| (it.as_device_ptr().as_raw(), 1));
buffer!(@ [T: DeviceCopy] DevicePointer<T> => *const T, push_pointer, Stream, |it, _| (it.as_raw(), 0));
buffer!(@ [T: DeviceCopy] DevicePointer<T> => *mut T, push_pointer, Stream, |it, _| (it.as_raw(), 0));

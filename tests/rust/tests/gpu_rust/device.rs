//! Launching a kernel with plain data.

use std::ffi::c_void;

use bytemuck::Pod;
use cust::prelude::*;

pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

pub struct Gpu {
    pub module: Module,
    stream: Stream,
    _context: Context,
}

/// Memory on the GPU.
pub struct Buffer<T>(DeviceBuffer<u8>, std::marker::PhantomData<T>);

/// A kernel's argument, as its bytes.
pub trait Argument {
    fn bytes(&self) -> Vec<u8>;
}

impl<T: Pod> Argument for T {
    fn bytes(&self) -> Vec<u8> {
        bytemuck::bytes_of(self).to_vec()
    }
}

impl<T: Pod> Buffer<T> {
    pub fn new(values: &[T]) -> Self {
        Self(DeviceBuffer::from_slice(bytemuck::cast_slice(values)).unwrap(), Default::default())
    }

    pub fn zeroed(count: usize) -> Self {
        Self::new(&vec![T::zeroed(); count])
    }

    pub fn address(&self) -> u64 {
        self.0.as_device_ptr().as_raw()
    }

    pub fn read(&self) -> Vec<T> {
        self.0.as_host_vec().unwrap().chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
    }
}

impl Gpu {
    pub fn new() -> Self {
        Self::with(|| Module::from_ptx(PTX, &[]).unwrap())
    }

    pub fn with(load: impl FnOnce() -> Module) -> Self {
        let context = cust::quick_init().unwrap();
        Self { module: load(), stream: Stream::new(StreamFlags::DEFAULT, None).unwrap(), _context: context }
    }

    pub fn try_run(
        &self,
        kernel: &str,
        (grid, block): (u32, u32),
        arguments: &[&dyn Argument],
    ) -> cust::error::CudaResult<()> {
        let mut bytes: Vec<_> = arguments.iter().map(|argument| argument.bytes()).collect();
        let pointers: Vec<*mut c_void> = bytes.iter_mut().map(|bytes| bytes.as_mut_ptr().cast()).collect();
        unsafe { self.stream.launch(&self.module.get_function(kernel)?, grid, block, 1024, &pointers)? };
        self.stream.synchronize()
    }

    #[track_caller]
    pub fn run(&self, kernel: &str, size: (u32, u32), arguments: &[&dyn Argument]) {
        self.try_run(kernel, size, arguments).unwrap_or_else(|error| panic!("{kernel}: {error}"));
    }
}

/// What `launch` writes to standard output and standard error. The driver writes to the process's own,
/// so the test runs again in a child.
pub fn output_of(launch: impl FnOnce()) -> (String, String) {
    if std::env::var_os("PRINTING_CHILD").is_some() {
        print!("<<<");
        std::io::Write::flush(&mut std::io::stdout()).unwrap();
        launch();
        std::process::exit(0);
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]).env("PRINTING_CHILD", "1");
    let output = child.output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{errors}");
    (printed.split_once("<<<").unwrap().1.to_owned(), errors)
}

//! The cases on a GPU.

mod common;

use cust::prelude::*;
use ptx_language_tests::THREADS;

#[test]
fn cases_agree_with_plain_rust() {
    let _context = cust::quick_init().unwrap();
    let module = Module::from_ptx(include_str!(concat!(env!("OUT_DIR"), "/cases.ptx")), &[]).unwrap();
    let stream = Stream::new(StreamFlags::DEFAULT, None).unwrap();
    common::check_all(256, |case, inputs| {
        let kernel = module.get_function(case.name).unwrap();
        let out = DeviceBuffer::from_slice(&vec![[0_u64; 8]; inputs.len()]).unwrap();
        let inputs = DeviceBuffer::from_slice(inputs).unwrap();
        unsafe { launch!(kernel<<<256, THREADS, 0, stream>>>(inputs.as_device_ptr(), out.as_device_ptr())).unwrap() };
        stream.synchronize().unwrap_or_else(|error| panic!("{}: {error}", case.name));
        out.as_host_vec().unwrap()
    });
}

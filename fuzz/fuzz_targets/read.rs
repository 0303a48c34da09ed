//! Any text must be read as a module or refused, without a panic, and soon.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let device = ptx_sim::Device::new();
    if let Ok(module) = device.load(text) {
        module.kernels().for_each(|name| assert!(module.kernel(name).is_some()));
    }
    assert_eq!(device.allocated(), 0);
});

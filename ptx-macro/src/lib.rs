//! The procedural macros behind `ptx!`. This crate is internal: ptx-runtime exports the right ones for each target,
//! and ptx-expand does the work.

#![cfg_attr(unstable_allowed, feature(allow_internal_unstable), allow(internal_features))]

use proc_macro::TokenStream;
use ptx_expand::Machine;

fn gpu() -> Machine {
    Machine::Gpu(std::env::var(ptx_isa::marker::TARGET_VARIABLE).ok().and_then(|target| target.parse().ok()))
}

fn ptx(input: TokenStream, machine: Machine) -> TokenStream {
    ptx_expand::ptx(input.into(), machine).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn ptx_on_gpu(input: TokenStream) -> TokenStream {
    ptx(input, gpu())
}

#[doc(hidden)]
#[proc_macro]
pub fn ptx_on_cpu(input: TokenStream) -> TokenStream {
    ptx(input, Machine::Cpu)
}

#[allow(missing_docs, reason = "ptx-runtime documents it")]
#[cfg_attr(unstable_allowed, allow_internal_unstable(abi_ptx))]
#[proc_macro_attribute]
pub fn kernel_on_gpu(options: TokenStream, item: TokenStream) -> TokenStream {
    ptx_expand::kernel(options.into(), item.into(), gpu()).into()
}

#[allow(missing_docs, reason = "ptx-runtime documents it")]
#[proc_macro_attribute]
pub fn kernel_on_cpu(options: TokenStream, item: TokenStream) -> TokenStream {
    ptx_expand::kernel(options.into(), item.into(), Machine::Cpu).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn kernels(items: TokenStream) -> TokenStream {
    ptx_expand::kernels(items.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn slots(_: TokenStream) -> TokenStream {
    ptx_expand::slots().into()
}

#[allow(missing_docs, reason = "ptx-runtime documents it")]
#[cfg_attr(unstable_allowed, allow_internal_unstable(freeze))]
#[proc_macro_attribute]
pub fn constant_on_gpu(options: TokenStream, item: TokenStream) -> TokenStream {
    ptx_expand::constant(options.into(), item.into(), gpu()).into()
}

#[allow(missing_docs, reason = "ptx-runtime documents it")]
#[proc_macro_attribute]
pub fn constant_on_cpu(options: TokenStream, item: TokenStream) -> TokenStream {
    ptx_expand::constant(options.into(), item.into(), Machine::Cpu).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn print_on_gpu(input: TokenStream) -> TokenStream {
    ptx_expand::print(input.into()).into()
}

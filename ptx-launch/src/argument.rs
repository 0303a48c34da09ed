//! Which values can be passed for which parameters.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use bytemuck::NoUninit;

/// A value that can be passed for a kernel's parameter of type `P`, on a stream of type `S`.
///
/// | Parameter | Argument |
/// |---|---|
/// | `*const T`, `&[T]` | `&buffer`, of `T` |
/// | `*mut T`, `&mut [T]` | `&mut buffer`, of `T` |
/// | `&[AtomicU32]`, and so for `i32`, `u64` and `i64` | `&mut buffer`, of the plain integer |
/// | a number, an array of them, or any other [`NoUninit`] type | a value of that type |
/// | `*const TensorMap`, `&TensorMap`, `TensorMap` | a reference to a [`TensorMap`](crate::TensorMap) |
/// | anything but a slice | [`Unchecked`] |
///
/// A buffer is cust's `DeviceBuffer`, `DeviceSlice` or `UnifiedBuffer`, or cudarc's `CudaSlice`, `CudaView`,
/// `CudaViewMut` or `UnifiedSlice`. cust's `DeviceBox` and `DevicePointer` also pass for pointers.
#[diagnostic::on_unimplemented(
    message = "the kernel takes `{P}` here, and `{Self}` can't be passed for that",
    label = "expected an argument for `{P}`",
    note = "`*const T` and `&[T]` take `&buffer`, and `*mut T` and `&mut [T]` take `&mut buffer`, of device memory",
    note = "any other parameter takes its own type, if that is `bytemuck::NoUninit`, or else `Unchecked(value)`"
)]
pub trait Argument<'a, P, S> {
    #[doc(hidden)]
    fn pass(self, arguments: &mut Arguments<'a, S>);
}

#[diagnostic::do_not_recommend]
impl<'a, T: NoUninit, S> Argument<'a, T, S> for T {
    fn pass(self, arguments: &mut Arguments<'a, S>) {
        arguments.push(&self);
    }
}

/// Passes a value's bytes for a parameter of any type, such as a struct that holds device pointers.
///
/// Only its size is checked, at the launch.
#[derive(Clone, Copy, Debug)]
pub struct Unchecked<T>(pub T);

#[diagnostic::do_not_recommend]
impl<'a, T: Copy, P, S> Argument<'a, P, S> for Unchecked<T> {
    fn pass(self, arguments: &mut Arguments<'a, S>) {
        arguments.push(&self.0);
    }
}

/// Anything that must not be dropped before the launch.
pub trait Guard {}
impl<T> Guard for T {}

/// The arguments of a launch so far, one for each parameter of the PTX.
pub struct Arguments<'a, S> {
    pub(crate) stream: &'a S,
    pub(crate) values: Vec<Box<[MaybeUninit<u8>]>>,
    /// The address and the length of the latest buffer.
    pub(crate) latest: (u64, usize),
    #[cfg_attr(not(feature = "cudarc"), expect(dead_code, reason = "only cudarc's buffers have any"))]
    pub(crate) guards: Vec<Box<dyn Guard + 'a>>,
}

impl<'a, S> Arguments<'a, S> {
    /// None yet.
    pub fn new(stream: &'a S) -> Self {
        Self { stream, values: Vec::new(), latest: (0, 0), guards: Vec::new() }
    }

    /// Adds the argument for the next parameter.
    pub fn with<P, A: Argument<'a, P, S>>(mut self, _: &Parameter<P>, argument: A) -> Self {
        argument.pass(&mut self);
        self
    }

    /// A value with no size has no parameter.
    pub(crate) fn push<T>(&mut self, value: &T) {
        if size_of::<T>() > 0 {
            // SAFETY: any byte, padding too, is a `MaybeUninit<u8>`.
            self.values.push(unsafe { slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) }.into());
        }
    }

    pub(crate) fn push_pointer(&mut self, (address, _): (u64, usize)) {
        self.push(&address);
    }

    /// A slice is two parameters. Rust forbids a null one, which is what an empty buffer may have.
    pub(crate) fn push_slice(&mut self, (address, length): (u64, usize)) {
        const ALIGNED_FOR_ANYTHING: u64 = 1 << 29;
        self.latest = (address, length);
        self.push(&if address == 0 { ALIGNED_FOR_ANYTHING } else { address });
        self.push(&(length as u64));
    }
}

/// Stands for a parameter, whose type the compiler infers from a call of the kernel that never runs.
pub struct Parameter<P>(PhantomData<fn() -> P>);

impl<P> Parameter<P> {
    /// One of a type yet unknown.
    pub const UNKNOWN: Self = Self(PhantomData);

    /// The argument of that call.
    pub fn value(&self) -> P {
        unreachable!("the call is only there to be checked")
    }
}

/// Lets a host library's buffer be passed. `$locate` gives its address and its length, from it and the arguments.
macro_rules! buffer {
    (read <$($bound:path)?> $buffer:ty, $stream:ty, $locate:expr) => {
        $crate::argument::buffer!(@ [T $(: $bound)?] &'a $buffer => *const T, push_pointer, $stream, $locate);
        $crate::argument::buffer!(@ [T $(: $bound)?] &'a $buffer => &[T], push_slice, $stream, $locate);
    };
    (write <$($bound:path)?> $buffer:ty, $stream:ty, $locate:expr) => {
        $crate::argument::buffer!(@ [T $(: $bound)?] &'a mut $buffer => *mut T, push_pointer, $stream, $locate);
        $crate::argument::buffer!(@ [T $(: $bound)?] &'a mut $buffer => &mut [T], push_slice, $stream, $locate);
        $crate::argument::buffer!(@atomic $buffer, $stream, $locate, u32 AtomicU32 i32 AtomicI32 u64 AtomicU64 i64 AtomicI64);
    };
    (@atomic $buffer:ty, $stream:ty, $locate:expr, $($plain:ident $atomic:ident)*) => {$(
        const _: () = {
            type T = $plain;
            $crate::argument::buffer!(@ [] &'a mut $buffer => &[std::sync::atomic::$atomic], push_slice, $stream, $locate);
        };
    )*};
    (@ [$($generics:tt)*] $argument:ty => $parameter:ty, $push:ident, $stream:ty, $locate:expr) => {
        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*> $crate::Argument<'a, $parameter, $stream> for $argument {
            fn pass(self, arguments: &mut $crate::argument::Arguments<'a, $stream>) {
                let locate: fn(Self, &mut $crate::argument::Arguments<'a, $stream>) -> (u64, usize) = $locate;
                let place = locate(self, arguments);
                arguments.$push(place);
            }
        }
    };
}
pub(crate) use buffer;

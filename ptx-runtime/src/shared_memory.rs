//! Shared memory, and pointers into it.

use core::fmt;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use crate::ptx;

/// A pointer into shared memory: a 32-bit address in the `.shared` state space.
///
/// It is what `ptx!` takes wherever an instruction has a shared address. Like a raw pointer, it is safe to make and to
/// move, and unsafe to follow. [`shared!`](crate::shared) and [`dynamic_shared`] give one.
#[repr(transparent)]
pub struct SharedPtr<T> {
    address: u32,
    pointee: PhantomData<*mut T>,
}

impl<T> SharedPtr<T> {
    /// The pointer with this `.shared` address.
    #[inline(always)]
    pub const fn from_addr(address: u32) -> Self {
        Self { address, pointee: PhantomData }
    }

    /// The `.shared` address.
    #[inline(always)]
    pub const fn addr(self) -> u32 {
        self.address
    }

    /// The same address, as a pointer to another type.
    #[inline(always)]
    pub const fn cast<U>(self) -> SharedPtr<U> {
        SharedPtr::from_addr(self.address)
    }

    /// The pointer `count` elements further on.
    #[inline(always)]
    #[must_use]
    pub const fn add(self, count: usize) -> Self {
        self.byte_add(count.wrapping_mul(size_of::<T>()))
    }

    /// The pointer `bytes` further on.
    #[inline(always)]
    #[must_use]
    pub const fn byte_add(self, bytes: usize) -> Self {
        Self::from_addr(self.address.wrapping_add(bytes as u32))
    }

    /// The shared pointer for a generic one, by `cvta.to.shared`. It means nothing unless `pointer` is to shared memory.
    #[inline(always)]
    pub fn from_generic(pointer: *const T) -> Self {
        let address: u64;
        ptx! { cvta.to.shared.u64 address, pointer; }
        Self::from_addr(address as u32)
    }

    /// The generic pointer to the same memory, by `cvta.shared`. Where the compiler can follow it from here to an
    /// access, that access is as fast as any to shared memory.
    #[inline(always)]
    pub fn to_generic(self) -> *mut T {
        #[cfg(ptx_build = "2")]
        return crate::__private::shared_to_generic(self.address).cast();
        #[cfg(not(ptx_build = "2"))]
        {
            let window: *mut T;
            // SAFETY: `cvta` is undefined outside the shared window, and its start is inside it whatever `self` is.
            unsafe {
                ptx! { cvta.shared.u64 window, 0; }
            }
            window.wrapping_byte_add(self.address as usize)
        }
    }

    /// Reads the value, with `ld.shared`, in pieces as large as its alignment allows.
    ///
    /// # Safety
    ///
    /// The pointer must be aligned, and point to an initialised `T` in this block's shared memory that no other thread
    /// writes meanwhile.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub unsafe fn read(self) -> T
    where
        T: Copy,
    {
        let mut value = MaybeUninit::<T>::uninit();
        let bytes = value.as_mut_ptr().cast::<u8>();
        let size = align_of::<T>().min(16);
        for piece in 0..size_of::<T>() / size {
            let offset = piece * size;
            unsafe {
                let (from, to) = (self.byte_add(offset), bytes.add(offset));
                match size {
                    1 => ptx! { ld.shared.b8 *to, [from]; },
                    2 => ptx! { ld.shared.b16 *to.cast::<u16>(), [from]; },
                    4 => ptx! { ld.shared.b32 *to.cast::<u32>(), [from]; },
                    8 => ptx! { ld.shared.b64 *to.cast::<u64>(), [from]; },
                    _ => ptx! { ld.shared.v4.b32 *to.cast::<[u32; 4]>(), [from]; },
                }
            }
        }
        unsafe { value.assume_init() }
    }

    /// Writes the value, with `st.shared`, in pieces as large as its alignment allows.
    ///
    /// # Safety
    ///
    /// The pointer must be aligned, and point to room for a `T` in this block's shared memory that no other thread
    /// reads or writes meanwhile. `T` must have no padding, nor any other uninitialised bytes.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub unsafe fn write(self, value: T)
    where
        T: Copy,
    {
        let bytes = (&raw const value).cast::<u8>();
        let size = align_of::<T>().min(16);
        for piece in 0..size_of::<T>() / size {
            let offset = piece * size;
            unsafe {
                let (from, to) = (bytes.add(offset), self.byte_add(offset));
                match size {
                    1 => ptx! { st.shared.b8 [to], *from; },
                    2 => ptx! { st.shared.b16 [to], *from.cast::<u16>(); },
                    4 => ptx! { st.shared.b32 [to], *from.cast::<u32>(); },
                    8 => ptx! { st.shared.b64 [to], *from.cast::<u64>(); },
                    _ => ptx! { st.shared.v4.b32 [to], *from.cast::<[u32; 4]>(); },
                }
            }
        }
    }
}

impl<T, const N: usize> SharedPtr<[T; N]> {
    /// The pointer to element `index`, which is not checked against `N`.
    #[inline(always)]
    pub const fn at(self, index: usize) -> SharedPtr<T> {
        self.cast::<T>().add(index)
    }
}

/// The start of the dynamic shared memory, whose size the launch gives. It is aligned for `T`, and to at least 16 bytes.
#[inline(always)]
pub fn dynamic_shared<T>() -> SharedPtr<T> {
    crate::__private::dynamic_shared()
}

impl<T> Clone for SharedPtr<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for SharedPtr<T> {}

impl<T> PartialEq for SharedPtr<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl<T> Eq for SharedPtr<T> {}

impl<T> fmt::Debug for SharedPtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SharedPtr({:#x})", self.address)
    }
}

use ptx_runtime::memory::{self, Load, Plain, Store};
use ptx_runtime::{bf16, f16, kernel, shared};

/// A pointer to constant memory, which Rust has no way to declare.
#[inline(always)]
fn constant() -> *const u32 {
    #[cfg(not(target_arch = "nvptx64"))]
    unimplemented!("only a GPU has constant memory");
    #[cfg(target_arch = "nvptx64")]
    unsafe {
        let pointer;
        core::arch::asm!("{{ .const .u32 seven = 7; cvta.const.u64 {}, seven; }}", out(reg64) pointer);
        pointer
    }
}

#[kernel]
pub unsafe fn classify_pointers(global: *mut [[bool; 4]; 4]) {
    let local = 0_u32;
    let pointers = [global.cast_const().cast(), shared!(u32).to_generic().cast_const(), &raw const local, constant()];
    for (index, pointer) in pointers.into_iter().enumerate() {
        let spaces = [
            memory::is_in_global_memory(pointer),
            memory::is_in_shared_memory(pointer),
            memory::is_in_local_memory(pointer),
            memory::is_in_const_memory(pointer),
        ];
        unsafe { global.cast::<[bool; 4]>().add(index).write(spaces) };
    }
}

kernel_case! {
    classify_pointers gpu_only covers {
        "memory::is_in_global_memory" => "isspacep.global",
        "memory::is_in_shared_memory" => "isspacep.shared",
        "memory::is_in_local_memory" => "isspacep.local",
        "memory::is_in_const_memory" => "isspacep.const",
    }
    |device| {
        let spaces = device.buffer(&[[[false; 4]; 4]]);
        launch!(device, classify_pointers[1, 1](spaces.ptr()));
        assert_eq!(spaces.read(), [[0, 1, 2, 3].map(|pointer| [0, 1, 2, 3].map(|space| space == pointer))]);
    }
}

/// A user's own type.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Vertex {
    position: [f32; 3],
    colour: [u8; 4],
}

/// Room for one access of any width.
pub type Slot = [u8; 16];

#[inline(always)]
unsafe fn copy<T: Plain>(from: *const Slot, to: *mut Slot, load: Load, store: Store) {
    unsafe { memory::store(to.cast::<T>(), memory::load(from.cast::<T>(), load), store) }
}

host! {
    /// Checks that a kernel copies the start of each slot, as many bytes as `sizes` says, and no more.
    fn check_copies(device: &dyn crate::harness::Device, sizes: &[usize], launch: impl Fn(*const Slot, *mut Slot)) {
        let mut random = fastrand::Rng::with_seed(0);
        let from: Vec<Slot> = sizes.iter().map(|_| std::array::from_fn(|_| random.u8(1..))).collect();
        let (source, to) = (device.buffer(&from), device.buffer(&vec![[0; 16]; sizes.len()]));
        launch(source.ptr(), to.ptr());
        let cut = |(slot, &size): (&Slot, &usize)| std::array::from_fn(|at| if at < size { slot[at] } else { 0 });
        assert_eq!(to.read(), from.iter().zip(sizes).map(cut).collect::<Vec<Slot>>());
    }
}

/// A kernel that copies a value of each type, with these hints and so these mnemonics.
macro_rules! copies {
    ($name:ident, $load:expr => $ld:literal, $store:expr => $st:literal) => {
        copies!($name, $load => $ld, $store => $st; u8: "b8", u16: "b16", u32: "b32", u64: "b64", u128: "v4.b32");
    };
    ($name:ident, $load:expr => $ld:literal, $store:expr => $st:literal; $($type:ty: $suffix:literal),+) => {
        #[kernel]
        pub unsafe fn $name(from: *const Slot, to: *mut Slot) {
            let mut slots = 0..;
            $(if let Some(slot) = slots.next() {
                unsafe { copy::<$type>(from.add(slot), to.add(slot), $load, $store) };
            })+
        }

        kernel_case! {
            $name covers {$(
                concat!("memory::load<", stringify!($type), ">") => concat!($ld, ".", $suffix),
                concat!("memory::store<", stringify!($type), ">") => concat!($st, ".", $suffix),
            )+}
            |device| check_copies(device, &[$(size_of::<$type>()),+], |from, to| launch!(device, $name[1, 1](from, to)))
        }
    };
}

copies!(
    copy_each_type, Load::Normal => "ld.global", Store::Normal => "st.global";
    u8: "b8", u16: "b16", u32: "b32", u64: "b64", usize: "b64", u128: "v4.b32",
    i8: "b8", i16: "b16", i32: "b32", i64: "b64", isize: "b64", i128: "v4.b32",
    f16: "b16", bf16: "b16", f32: "b32", f64: "b64",
    [u8; 4]: "b32", [f32; 2]: "b64", [f32; 4]: "v4.b32", [f64; 2]: "v4.b32", [[bf16; 2]; 4]: "v4.b32", Vertex: "v4.b32"
);
copies!(copy_in_l2, Load::L2 => "ld.cg", Store::L2 => "st.cg");
copies!(copy_streaming, Load::Streaming => "ld.cs", Store::Streaming => "st.cs");
copies!(copy_fresh, Load::Fresh => "ld.cv", Store::WriteThrough => "st.wt");
copies!(copy_last_use, Load::LastUse => "ld.lu", Store::Normal => "st");
copies!(copy_read_only, Load::ReadOnly => "ld.nc", Store::Normal => "st");
copies!(copy_read_only_once, Load::ReadOnlyOnce => "ld.nc.L1::no_allocate", Store::Normal => "st");
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
copies!(
    copy_with_policies,
    Load::Policy(memory::evict_first()) => "ld.L2::cache_hint",
    Store::Policy(memory::evict_last(0.5)) => "st.L2::cache_hint"
);

#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[kernel]
pub unsafe fn make_policies(out: *mut [u64; 2]) {
    unsafe { *out = [memory::evict_first().into(), memory::evict_last(1.0).into()] };
}

kernel_case! {
    make_policies gpu_only covers {
        "memory::evict_first" => "createpolicy.fractional.L2::evict_first",
        "memory::evict_last" => "createpolicy.fractional.L2::evict_last",
    }
    |device| {
        let out = device.buffer(&[[0; 2]]);
        launch!(device, make_policies[1, 1](out.ptr()));
        // The encodings that CUTLASS passes to Hopper as constants.
        assert_eq!(out.read(), [[0x12f0 << 48, 0x14f0 << 48]]);
    }
}

#[kernel]
pub unsafe fn prefetch_then_copy(from: *const Slot, to: *mut Slot) {
    unsafe {
        memory::prefetch_l2(from);
        memory::prefetch_l1(from);
        copy::<u128>(from, to, Load::Normal, Store::Normal);
    }
}

// A prefetch has no result, so all that can be checked is that it runs and changes nothing.
kernel_case! {
    prefetch_then_copy covers { "memory::prefetch_l1" => "prefetch.L1", "memory::prefetch_l2" => "prefetch.L2" }
    |device| check_copies(device, &[16], |from, to| launch!(device, prefetch_then_copy[1, 1](from, to)))
}

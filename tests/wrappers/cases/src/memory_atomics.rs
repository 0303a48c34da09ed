#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
use ptx_runtime::bf16;
use ptx_runtime::memory::{self, Plain, Scope};
use ptx_runtime::{SharedPtr, f16, kernel, shared, thread};

#[inline(always)]
fn own_cell() -> SharedPtr<u64> {
    shared!([u64; 64]).at(thread::thread_idx_x() as usize)
}

/// Runs an atomic on a cell that holds `start`, in each kind of place. Gives its result, and the cell afterwards.
#[inline(always)]
unsafe fn everywhere<T: Plain, R>(
    start: T,
    on_shared: impl Fn(SharedPtr<T>, Scope) -> R,
    on_pointer: impl Fn(*mut T, Scope) -> R,
) -> [(R, T); 5] {
    let cell = own_cell().cast::<T>();
    macro_rules! each {
        ($($call:expr),*) => { unsafe { [$({ cell.write(start); ($call, cell.read()) }),*] } };
    }
    each![
        on_shared(cell, Scope::Block),
        on_shared(cell, Scope::Device),
        on_pointer(cell.to_generic(), Scope::Block),
        on_pointer(cell.to_generic(), Scope::Device),
        on_pointer(cell.to_generic(), Scope::System)
    ]
}

/// The reference is the result and the new value. Each type names the mnemonic, less its scope.
macro_rules! atomic {
    ($name:ident, |$old:ident $(, $arg:ident)*| $reference:expr; $($type:ident: $mnemonic:literal),+) => {
        case!(
            $name,
            |$old: T $(, $arg: T)*| everywhere(
                $old,
                |at, scope| memory::$name::<T, SharedPtr<T>>(at, $($arg,)* scope),
                |at, scope| memory::$name::<T, *mut T>(at, $($arg,)* scope),
            ) => [$reference; 5];
            $($type: concat!($mnemonic, ".cta.shared ", $mnemonic, ".gpu ", $mnemonic, ".sys")),+
        );
    };
}

/// The same, where only the width matters.
macro_rules! by_width {
    ($name:ident, |$($arg:ident),+| $reference:expr; $narrow:literal, $wide:literal $(, $float:ident, $double:ident)?) => {
        atomic!($name, |$($arg),+| $reference; u32: $narrow, i32: $narrow, u64: $wide, i64: $wide
            $(, $float: $narrow, $double: $wide)?);
    };
}

by_width!(atomic_add, |old, x| (old, old.wrapping_add(x)); "atom.add.u32", "atom.add.u64");
by_width!(atomic_and, |old, x| (old, old & x); "atom.and.b32", "atom.and.b64");
by_width!(atomic_or, |old, x| (old, old | x); "atom.or.b32", "atom.or.b64");
by_width!(atomic_xor, |old, x| (old, old ^ x); "atom.xor.b32", "atom.xor.b64");
by_width!(atomic_swap, |old, x| (old, x); "atom.exch.b32", "atom.exch.b64", f32, f64);
by_width!(
    atomic_compare_and_swap,
    |old, expected, new| (old, if old.to_le_bytes() == expected.to_le_bytes() { new } else { old });
    "atom.cas.b32", "atom.cas.b64", f32, f64
);
by_width!(load_relaxed, |old| (old, old); "ld.relaxed.b32", "ld.relaxed.b64", f32, f64);
by_width!(load_acquire, |old| (old, old); "ld.acquire.b32", "ld.acquire.b64", f32, f64);
by_width!(store_relaxed, |old, x| ((), x); "st.relaxed.b32", "st.relaxed.b64", f32, f64);
by_width!(store_release, |old, x| ((), x); "st.release.b32", "st.release.b64", f32, f64);
atomic!(atomic_min, |old, x| (old, old.min(x));
    u32: "atom.min.u32", i32: "atom.min.s32", u64: "atom.min.u64", i64: "atom.min.s64");
atomic!(atomic_max, |old, x| (old, old.max(x));
    u32: "atom.max.u32", i32: "atom.max.s32", u64: "atom.max.u64", i64: "atom.max.s64");

// Whole numbers, since whether subnormals are flushed depends on the state space.
case!(
    atomic_add,
    |old: i32, x: i32| everywhere(
        old as T,
        |at, scope| memory::atomic_add::<T, SharedPtr<T>>(at, x as T, scope),
        |at, scope| memory::atomic_add::<T, *mut T>(at, x as T, scope),
    ) => [(old as T, old as T + x as T); 5];
    f32: "atom.add.f32", f64: "atom.add.f64"
);

/// An `f32` holds the sum of two halves closely enough that rounding it again gives the nearest half.
macro_rules! add_halves {
    ($one:ident, $two:ident, $half:ident, $instruction:literal) => {
        case!(
            $one,
            |old: $half, x: $half| everywhere(
                old,
                |at, scope| memory::atomic_add::<$half, SharedPtr<$half>>(at, x, scope),
                |at, scope| memory::atomic_add::<$half, *mut $half>(at, x, scope),
            ) => [(old, old + x); 5];
            $instruction
        );
        case!(
            $two,
            |old: [$half; 2], x: [$half; 2]| everywhere(
                old,
                |at, scope| memory::atomic_add::<[$half; 2], SharedPtr<_>>(at, x, scope),
                |at, scope| memory::atomic_add::<[$half; 2], *mut _>(at, x, scope),
            ) => [(old, [old[0] + x[0], old[1] + x[1]]); 5];
            concat!($instruction, "x2")
        );
    };
}

add_halves!(atomic_add_f16, atomic_add_f16x2, f16, "atom.add.noftz.f16");
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
add_halves!(atomic_add_bf16, atomic_add_bf16x2, bf16, "atom.add.noftz.bf16");

case!(
    atomic_swap_pair,
    |old: [u32; 2], x: [u32; 2]| everywhere(
        old,
        |at, scope| memory::atomic_swap::<[u32; 2], SharedPtr<_>>(at, x, scope),
        |at, scope| memory::atomic_swap::<[u32; 2], *mut _>(at, x, scope),
    ) => [(old, x); 5];
    "atom.exch.b64"
);
case!(
    atomic_increment,
    |old: u32, last: u32| everywhere(
        old,
        |at, scope| memory::atomic_increment::<SharedPtr<u32>>(at, last, scope),
        |at, scope| memory::atomic_increment::<*mut u32>(at, last, scope),
    ) => [(old, if old < last { old + 1 } else { 0 }); 5];
    "atom.inc.u32"
);
case!(
    atomic_decrement,
    |old: u32, last: u32| everywhere(
        old,
        |at, scope| memory::atomic_decrement::<SharedPtr<u32>>(at, last, scope),
        |at, scope| memory::atomic_decrement::<*mut u32>(at, last, scope),
    ) => [(old, if (1..=last).contains(&old) { old - 1 } else { last }); 5];
    "atom.dec.u32"
);

#[inline(always)]
fn scope_numbered(number: u32) -> Scope {
    match number {
        0 => Scope::Block,
        #[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
        1 => Scope::Cluster,
        2 => Scope::Device,
        _ => Scope::System,
    }
}

/// Each thread publishes a number and takes a ticket. The one with the last ticket adds the numbers up.
#[kernel]
pub unsafe fn last_thread_sums(scope: u32, seq_cst: u32, numbers: *mut u32, tickets: *mut u32, sum: *mut u32) {
    let (scope, threads) = (scope_numbered(scope), thread::grid_dim_x() * thread::block_dim_x());
    let fence = || if seq_cst == 1 { memory::fence_seq_cst(scope) } else { memory::fence(scope) };
    unsafe {
        *numbers.add(thread::index_1d() as usize) = thread::index_1d() + 1;
        fence();
        if memory::atomic_add(tickets, 1, scope) == threads - 1 {
            fence();
            *sum = (0..threads as usize).map(|index| *numbers.add(index)).sum();
        }
    }
}

kernel_case! {
    last_thread_sums covers {
        "memory::fence" => "fence.acq_rel.cta fence.acq_rel.gpu fence.acq_rel.sys",
        "memory::fence_seq_cst" => "fence.sc.cta fence.sc.gpu fence.sc.sys",
    }
    |device| {
        let many = if device.is_gpu() { 500 } else { 3 };
        for (scope, blocks) in [(0_u32, 1_u32), (1, 1), (2, many), (3, many)] {
            for seq_cst in [0_u32, 1] {
                let threads = blocks * 128;
                let [numbers, tickets, sum] = [threads as usize, 1, 1].map(|len| device.buffer(&vec![0_u32; len]));
                launch!(device, last_thread_sums[blocks, 128](scope, seq_cst, numbers.ptr(), tickets.ptr(), sum.ptr()));
                assert_eq!((tickets.read()[0], sum.read()[0]), (threads, (1..=threads).sum()));
            }
        }
    }
}

use ptx_runtime::{bf16, f16, kernel, ptx, shared, thread};

#[kernel]
pub unsafe fn rare_loads(from: *const u32, out: *mut u32) {
    unsafe {
        ptx! {
            .reg .u32 first, second, mmio, volatile, hinted;
            .reg .b64 policy;
            prefetchu.L1 [from];
            prefetch.global.L2::evict_last [from];
            ldu.global.v2.u32 {first, second}, [from];
            ld.mmio.relaxed.sys.u32 mmio, [from + 8];
            ld.volatile.u32 volatile, [from + 12];
            createpolicy.range.L2::evict_last.L2::evict_first.b64 policy, [from], 128, 256;
            ld.global.L1::evict_last.L2::cache_hint.L2::128B.u32 hinted, [from + 16], policy;
            applypriority.global.L2::evict_normal [from], 128;
            pmevent 1;
            membar.gl;
            fence.proxy.alias;
            st.global.v4.u32 [out], {first, second, mmio, volatile};
            st.mmio.relaxed.sys.u32 [out + 16], hinted;
            // The second line may lose its bytes, but takes new ones; the first keeps its own.
            discard.global.L2 [out + 128], 128;
            st.volatile.u32 [out + 128], 77;
        }
    }
}

kernel_case! {
    rare_loads gpu_only covers { "" => "ldu createpolicy.range applypriority discard prefetchu pmevent membar" }
    |device| {
        let (from, out) = (device.buffer(&Vec::from_iter(1..=64_u32)), device.buffer(&[0; 64]));
        launch!(device, rare_loads[1, 1](from.ptr(), out.ptr()));
        assert_eq!((&out.read()[..5], out.read()[32]), (&[1, 2, 3, 4, 5][..], 77));
    }
}

/// A step that carries from the low half into the high one.
const STEP: u128 = (3 << 64) + 0xc000_0000_0000_0001;

/// Every thread adds [`STEP`] to the first cell, and swaps its index into both halves of the second.
#[kernel]
pub unsafe fn wide_atomics(cells: *mut u128, swapped: *mut u128) {
    let own = thread::index_1d();
    let mut expected = 0_u128;
    unsafe {
        loop {
            let old: u128;
            ptx! { atom.relaxed.gpu.cas.b128 old, [cells], expected, (expected + STEP); }
            if old == expected {
                break;
            }
            expected = old;
        }
        let mark = u128::from(own + 1) << 64 | u128::from(!own);
        ptx! { atom.global.exch.b128 *swapped.add(own as usize), [cells + 16], mark; }
    }
}

kernel_case! {
    wide_atomics gpu_only covers { "" => "atom.cas.b128 atom.exch.b128" }
    |device| {
        let (cells, swapped) = (device.buffer(&[0_u128; 2]), device.buffer(&[0; 256]));
        launch!(device, wide_atomics[4, 64](cells.ptr(), swapped.ptr()));
        assert_eq!(cells.read()[0], 256 * STEP);
        let mut seen = [swapped.read(), vec![cells.read()[1]]].concat();
        seen.sort_unstable();
        let marks = (0..256_u32).map(|own| u128::from(own + 1) << 64 | u128::from(!own));
        assert_eq!(seen, [0].into_iter().chain(marks).collect::<Vec<_>>());
    }
}

#[kernel]
pub unsafe fn vector_atomics(sums: *mut [f32; 4], maxima: *mut [f16; 2], count: *mut bf16, before: *mut bf16) {
    let own = thread::index_1d();
    let x = own as f32;
    unsafe {
        ptx! {
            .reg .f16 up, down;
            red.global.add.v4.f32 [sums], {1.0, x, (-x), 0.5};
            cvt.rn.f16.f32 up, x;
            neg.f16 down, up;
            red.global.max.noftz.v2.f16 [maxima], {up, down};
            atom.add.noftz.bf16 *before.add(own as usize), [count], (bf16::ONE);
        }
    }
}

kernel_case! {
    vector_atomics gpu_only covers { "" => "red.add.v4.f32 red.max.v2.f16 atom.add.bf16" }
    |device| {
        let (sums, maxima) = (device.buffer(&[[0.0_f32; 4]]), device.buffer(&[[f16::MIN; 2]]));
        let [count, before] = [2, 128].map(|len| device.buffer(&vec![bf16::ZERO; len]));
        launch!(device, vector_atomics[2, 64](sums.ptr(), maxima.ptr(), count.ptr(), before.ptr()));
        assert_eq!(sums.read(), [[128.0, 8128.0, -8128.0, 64.0]]);
        assert_eq!(maxima.read()[0].map(f16::to_f32), [127.0, 0.0]);
        let mut counts: Vec<_> = before.read().iter().chain(&count.read()[..1]).map(|x| x.to_f32() as u32).collect();
        counts.sort_unstable();
        assert_eq!(counts, Vec::from_iter(0..=128));
    }
}

/// Twice, fills an array of `len` words on the stack and hashes it backwards. Gives each hash and address.
#[kernel]
pub unsafe fn use_the_stack(len: u64, out: *mut [u64; 2]) {
    for round in 0..2 {
        let (top, array, mut hash): (u64, u64, u64);
        hash = round;
        unsafe {
            ptx! { stacksave.u64 top; alloca.u64 array, (len * 8), 16; }
            for index in 0..len {
                ptx! { st.local.u64 [(array + index * 8)], (index * index); }
            }
            for index in (0..len).rev() {
                let word: u64;
                ptx! { ld.local.u64 word, [(array + index * 8)]; }
                hash = hash * 3 + word;
            }
            ptx! { stackrestore.u64 top; }
            *out.add(round as usize) = [hash, array];
        }
    }
}

kernel_case! {
    use_the_stack gpu_only covers { "" => "stacksave alloca stackrestore" }
    |device| {
        let out = device.buffer(&[[0; 2]; 2]);
        launch!(device, use_the_stack[1, 1](20_u64, out.ptr()));
        let hash = |round| (0..20_u64).rfold(round, |hash, index| hash * 3 + index * index);
        let address = out.read()[0][1];
        assert_eq!(out.read(), [[hash(0), address], [hash(1), address]], "the restored stack is used again");
        assert_eq!(address % 16, 0);
    }
}

/// Waits on states, not parities, through a phase with four arrivals and then one with three.
#[kernel]
pub unsafe fn barrier_states(out: *mut u32) {
    let barrier = shared!(u64);
    let (pending, early, first, unpaid, second): (u32, bool, bool, bool, bool);
    unsafe {
        ptx! {
            .reg .b64 state;
            mbarrier.init.shared.b64 [barrier], 4;
            mbarrier.arrive.shared.b64 _, [barrier];
            mbarrier.arrive.noComplete.shared.b64 state, [barrier], 2;
            mbarrier.pending_count.b64 pending, state;
            mbarrier.test_wait.shared.b64 early, [barrier], state;
            mbarrier.arrive_drop.shared.b64 _, [barrier];
            mbarrier.try_wait.shared.b64 first, [barrier], state, 1000;

            mbarrier.expect_tx.shared.b64 [barrier], 32;
            mbarrier.arrive.shared.b64 state, [barrier], 3;
            mbarrier.test_wait.shared.b64 unpaid, [barrier], state;
            mbarrier.complete_tx.shared.b64 [barrier], 32;
            mbarrier.test_wait.shared.b64 second, [barrier], state;
        }
        out.cast::<[u32; 5]>().write([pending, early.into(), first.into(), unpaid.into(), second.into()]);
    }
}

kernel_case! {
    barrier_states gpu_only covers { "" => "mbarrier.pending_count mbarrier.arrive_drop mbarrier.complete_tx" }
    |device| {
        let out = device.buffer(&[9; 5]);
        launch!(device, barrier_states[1, 1](out.ptr()));
        assert_eq!(out.read(), [3, 0, 1, 0, 1]);
    }
}

//! The measured instructions. A kernel's name is its mnemonic, with `_` for each dot.

use ptx_runtime::{kernel, ptx, shared};

use crate::{Sample, measure, thread};

/// Each form has the first value of its chain and a constant, then a step that makes `d` from the last two values
/// `x` and `y` and the constant `k`. Only the names are passed in, for the sake of hygiene.
macro_rules! forms {
    (|$d:ident, $x:ident, $y:ident, $k:ident| $($name:ident $values:expr => { $($step:tt)* })*) => {
        /// Calls the macro `$callback` with the names of all the kernels.
        #[macro_export]
        macro_rules! with_kernels {
            ($callback:ident) => { $callback!($($name)*) };
        }
    $(
        /// # Safety
        ///
        /// Launch one block, with a [`Sample`] for each thread.
        #[kernel(max_threads = 1024)]
        #[allow(unused_variables, unused_unsafe, unused_assignments)]
        pub unsafe fn $name(samples: *mut Sample, window: u32) {
            unsafe {
                measure(samples, window, $values, |$x, $y, $k| {
                    let mut $d = $x;
                    ptx! { $($step)* }
                    $d
                });
            }
        }
    )*};
}

const U32: [u32; 2] = [0x1234_5677, 0xfedc_ba99];
const I32: [i32; 2] = [0x1234_5677, 0x7edc_ba99];
// Both halves are in use, so that division can't take its short cut.
const U64: [u64; 2] = [0x12_3456_789b, 0xfedc_ba98_7654_3211];
const F32: [f32; 2] = [1.5, 2.5];
const F64: [f64; 2] = [1.5, 2.5];
const FRAGMENT: [[u32; 4]; 2] = [[0; 4]; 2];

/// The address of a word of shared memory that holds its own address. A warp's words are in different banks.
#[inline(always)]
fn shared_cycle() -> [u32; 2] {
    let words = shared!([u32; 1024]);
    let address;
    unsafe {
        ptx! {
            mad.lo.u32 address, thread(), 4, words;
            st.shared.u32 [address], address;
        }
    }
    [address, 0]
}

forms! { |d, x, y, k|
    add_u32               U32 => { add.u32 d, x, y }
    add_u64               U64 => { add.u64 d, x, y }
    mul_lo_u32            U32 => { mul.lo.u32 d, x, y }
    mul_hi_u32            U32 => { mul.hi.u32 d, x, y }
    mul_wide_u32          U64 => { mul.wide.u32 d, x as u32, (y >> 32) as u32 }
    mad_lo_u32            U32 => { mad.lo.u32 d, x, y, k }
    mad_hi_u32            U32 => { mad.hi.u32 d, x, y, k }
    mad_wide_u32          U64 => { mad.wide.u32 d, x as u32, (y >> 32) as u32, k }
    mul_lo_u64            U64 => { mul.lo.u64 d, x, y }
    mul_hi_u64            U64 => { mul.hi.u64 d, x, y }
    mad_lo_u64            U64 => { mad.lo.u64 d, x, y, k }
    div_u32               U32 => { div.u32 d, k, x }
    div_u64               U64 => { div.u64 d, k, x }
    min_s32               I32 => { min.s32 d, x, y }
    sad_u32               U32 => { sad.u32 d, x, y, k }
    dp4a_u32_u32          U32 => { dp4a.u32.u32 d, x, y, k }

    lop3_b32              U32 => { lop3.b32 d, x, y, k, 0xca }
    shl_b32               U32 => { shl.b32 d, x, y }
    shr_u64               U64 => { shr.u64 d, x, y as u32 }
    shf_l_wrap_b32        U32 => { shf.l.wrap.b32 d, x, y, k }
    prmt_b32              U32 => { prmt.b32 d, x, y, 0x5140 }
    bfe_u32               U32 => { bfe.u32 d, x, y, k }
    bfi_b32               U32 => { bfi.b32 d, x, y, 5, 9 }
    popc_b32              U32 => { popc.b32 d, x }
    clz_b32               U32 => { clz.b32 d, x }
    bfind_u32             U32 => { bfind.u32 d, x }
    brev_b32              U32 => { brev.b32 d, x }

    add_f32               F32 => { add.f32 d, x, y }
    mul_f32               F32 => { mul.f32 d, x, y }
    fma_rn_f32            F32 => { fma.rn.f32 d, x, x, y }
    max_f32               F32 => { max.f32 d, x, y }
    div_rn_f32            F32 => { div.rn.f32 d, k, x }
    div_approx_ftz_f32    F32 => { div.approx.ftz.f32 d, k, x }
    rcp_rn_f32            F32 => { rcp.rn.f32 d, x }
    sqrt_rn_f32           F32 => { sqrt.rn.f32 d, x }
    sqrt_approx_ftz_f32   F32 => { sqrt.approx.ftz.f32 d, x }
    rsqrt_approx_ftz_f32  F32 => { rsqrt.approx.ftz.f32 d, x }
    ex2_approx_f32        F32 => { neg.f32 d, x; ex2.approx.f32 d, d } // Or ptxas would know the sign.
    ex2_approx_ftz_f32    F32 => { ex2.approx.ftz.f32 d, x }
    lg2_approx_ftz_f32    F32 => { lg2.approx.ftz.f32 d, x }
    sin_approx_ftz_f32    F32 => { sin.approx.ftz.f32 d, x }
    tanh_approx_f32       F32 => { tanh.approx.f32 d, x }
    add_f64               F64 => { add.f64 d, x, y }
    mul_f64               F64 => { mul.f64 d, x, y }
    fma_rn_f64            F64 => { fma.rn.f64 d, x, x, y }
    div_rn_f64            F64 => { div.rn.f64 d, k, x }
    sqrt_rn_f64           F64 => { sqrt.rn.f64 d, x }
    add_f16x2             U32 => { add.f16x2 d, x, y }
    fma_rn_f16x2          U32 => { fma.rn.f16x2 d, x, x, y }
    fma_rn_bf16x2         U32 => { fma.rn.bf16x2 d, x, x, y }

    cvt_rn_f32_s32        F32 => { cvt.rn.f32.s32 d, x.to_bits() as i32 }
    cvt_rzi_s32_f32       I32 => { cvt.rzi.s32.f32 d, f32::from_bits(x as u32) }
    cvt_rn_f16x2_f32      U32 => { cvt.rn.f16x2.f32 d, f32::from_bits(x), f32::from_bits(y) }
    cvt_rn_bf16x2_f32     U32 => { cvt.rn.bf16x2.f32 d, f32::from_bits(x), f32::from_bits(y) }

    shfl_sync_bfly_b32    U32 => { shfl.sync.bfly.b32 d, x, 1, 31, -1 }
    redux_sync_add_u32    U32 => { redux.sync.add.u32 d, x, -1 }
    ld_shared_u32         shared_cycle() => { ld.shared.u32 d, [x] }
    mma_sync_aligned_m16n8k16_row_col_f32_bf16_bf16_f32 FRAGMENT => {
        .reg .b32 sum<4>;
        for i in 0..4 { mov.b32 sum[i], x[i]; }
        mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
            {for i in 0..4 { sum[i] }}, k, {k[0], k[1]}, {for i in 0..4 { sum[i] }};
        for i in 0..4 { mov.b32 d[i], sum[i]; }
    }
}

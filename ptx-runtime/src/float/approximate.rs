//! The special function unit's approximations.

macro_rules! approximations {
    ($($(#[$doc:meta])* $name:ident($($source:ident),+) = $opcode:ident $(.$modifier:ident)+;)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name($($source: f32),+) -> f32 {
            let result;
            crate::ptx! { $opcode $(.$modifier)+ result, $($source),+; }
            result
        }
    )+};
}

approximations! {
    /// `1 / a`, within 1 ulp: `rcp.approx.ftz.f32`.
    ///
    /// ```
    /// # use ptx_runtime::float;
    /// assert!((float::fast_rcp(4.0) - 0.25).abs() < 1e-5);
    /// ```
    fast_rcp(a) = rcp.approx.ftz.f32;

    /// `a / b`, within 2 ulp, but zero once `b` is beyond ±2¹²⁶: `div.approx.ftz.f32`.
    ///
    /// ```
    /// # use ptx_runtime::float;
    /// assert!((float::fast_div(1.0, 4.0) - 0.25).abs() < 1e-5);
    /// ```
    fast_div(a, b) = div.approx.ftz.f32;

    /// The square root, with a relative error of at most 2⁻²³: `sqrt.approx.ftz.f32`.
    ///
    /// ```
    /// # use ptx_runtime::float;
    /// assert!((float::fast_sqrt(9.0) - 3.0).abs() < 1e-5);
    /// ```
    fast_sqrt(a) = sqrt.approx.ftz.f32;

    /// `1 / sqrt(a)`, with a relative error of under 2⁻²²: `rsqrt.approx.ftz.f32`.
    ///
    /// ```
    /// # use ptx_runtime::float;
    /// assert!((float::fast_rsqrt(4.0) - 0.5).abs() < 1e-5);
    /// ```
    fast_rsqrt(a) = rsqrt.approx.ftz.f32;

    /// The sine, within 2⁻²⁰ for radians up to ±2π, and worse beyond: `sin.approx.ftz.f32`.
    ///
    /// ```
    /// # use ptx_runtime::float;
    /// assert!((float::fast_sin(core::f32::consts::FRAC_PI_6) - 0.5).abs() < 1e-5);
    /// ```
    fast_sin(a) = sin.approx.ftz.f32;

    /// The cosine, within 2⁻²⁰ for radians up to ±2π, and worse beyond: `cos.approx.ftz.f32`.
    ///
    /// ```
    /// # use ptx_runtime::float;
    /// assert!((float::fast_cos(core::f32::consts::FRAC_PI_3) - 0.5).abs() < 1e-5);
    /// ```
    fast_cos(a) = cos.approx.ftz.f32;

    /// The base-2 logarithm, within 2⁻²², which is relative outside 0.5 to 2: `lg2.approx.ftz.f32`.
    ///
    /// ```
    /// # use ptx_runtime::float;
    /// assert!((float::fast_log2(8.0) - 3.0).abs() < 1e-5);
    /// ```
    fast_log2(a) = lg2.approx.ftz.f32;

    /// 2 to the power of `a`, within 2 ulp: `ex2.approx.ftz.f32`.
    ///
    /// ```
    /// # use ptx_runtime::float;
    /// assert!((float::fast_exp2(3.0) - 8.0).abs() < 1e-5);
    /// ```
    fast_exp2(a) = ex2.approx.ftz.f32;

    /// The hyperbolic tangent, with a relative error of at most 2⁻¹¹: `tanh.approx.f32`.
    ///
    /// ```
    /// # use ptx_runtime::float;
    /// assert!((float::fast_tanh(0.5) - 0.4621).abs() < 1e-3);
    /// ```
    fast_tanh(a) = tanh.approx.f32;
}

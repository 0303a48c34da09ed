//! The two ways to declare a case.
//!
//! Both name the instructions that a wrapper must compile to, separated by spaces. `"atom.add.u32 %laneid"` asks for an
//! `atom` with at least those modifiers, and for a read of that register. A case's name is its kernel's, so no two are equal.

/// Items that only the host has, such as references that need `std`.
macro_rules! host {
    ($($item:item)*) => { $(#[cfg(not(target_arch = "nvptx64"))] $item)* };
}

/// A case in which each thread calls wrappers on values of its own.
///
/// ```ignore
/// case!(brev, |x: u32| bits::brev::<u32>(x) => x.reverse_bits(); "brev.b32");
/// case!(popc, |x: T| bits::popc::<T>(x) => x.count_ones(); u32: "popc.b32", u64: "popc.b64");
/// case!(sqrt, |x: f32| float::sqrt(x) => accept(move |got: f32| is_near(got, x.sqrt())); "sqrt.approx");
/// ```
///
/// The arguments are edge values and random ones. The reference, after `=>`, is plain Rust and runs on the host. The case
/// covers each wrapper that its call names as `module::name` or `module::name::<Types>`.
macro_rules! case {
    ($name:ident, |$($arg:ident: $type:ty),* $(,)?| $call:expr => $reference:expr; $instructions:expr $(,)?) => {
        case!(@one stringify!($name), "T", $instructions, ($($arg: $type),*), $call, $reference);
    };
    ($name:ident, || $call:expr => $reference:expr; $instructions:expr $(,)?) => {
        case!(@one stringify!($name), "T", $instructions, (), $call, $reference);
    };
    ($name:ident, |$($arg:ident: $type:ty),* $(,)?| $call:expr => $reference:expr; $($each:tt)+) => {
        case!(@each $name, ($($arg: $type),*), $call, $reference; $($each)+);
    };
    (@each $name:ident, $args:tt, $call:expr, $reference:expr; $($t:ident: $instructions:expr),+ $(,)?) => {$(
        const _: () = {
            type T = $t;
            case!(@one concat!(stringify!($name), "_", stringify!($t)), stringify!($t), $instructions, $args, $call, $reference);
        };
    )+};
    (@one $name:expr, $t:expr, $instructions:expr, ($($arg:ident: $type:ty),*), $call:expr, $reference:expr) => {
        // One line serves many types, so a cast may be needless for one of them.
        #[allow(unused_unsafe, unused_variables, clippy::unnecessary_cast, clippy::useless_conversion, clippy::unused_unit)]
        const _: () = {
            #[cfg(target_arch = "nvptx64")]
            #[unsafe(export_name = $name)]
            unsafe extern "ptx-kernel" fn kernel(inputs: *const u64, outputs: *mut u64) {
                unsafe {
                    $crate::harness::Value::apply(inputs, outputs, #[inline(always)] |($($arg,)*): ($($type,)*)| $call)
                }
            }

            #[cfg(not(target_arch = "nvptx64"))]
            inventory::submit!($crate::harness::Case {
                name: $name,
                module: module_path!(),
                claims: &[$crate::harness::Claim { source: stringify!($call), t: $t, instructions: $instructions }],
                needs_gpu: false,
                run: |device| {
                    $crate::harness::compare(
                        device,
                        $name,
                        |($($arg,)*): ($($type,)*)| unsafe { $call },
                        |($($arg,)*): ($($type,)*)| $reference,
                    )
                },
            });
        };
    };
}

/// A case with a `#[kernel]` and a check of its own. Write `gpu_only` after the name if the CPU model can't run it.
///
/// ```ignore
/// kernel_case! {
///     count_up covers { "memory::atomic_add<*mut u32, u32>" => "atom.add.u32" }
///     |device| {
///         let total = device.buffer(&[0_u32]);
///         launch!(device, count_up[2, 64](total.ptr()));
///         assert_eq!(total.read(), [128]);
///     }
/// }
/// ```
///
/// Within `<>` go the types that stand for the wrapper's sealed traits, `impl Trait` arguments included.
macro_rules! kernel_case {
    ($kernel:ident gpu_only covers $($rest:tt)+) => { kernel_case!(@needs_gpu true, $kernel $($rest)+); };
    ($kernel:ident covers $($rest:tt)+) => { kernel_case!(@needs_gpu false, $kernel $($rest)+); };
    (@needs_gpu $needs_gpu:literal, $kernel:ident { $($wrapper:expr => $instructions:expr),* $(,)? } $run:expr) => {
        #[cfg(not(target_arch = "nvptx64"))]
        inventory::submit!($crate::harness::Case {
            name: stringify!($kernel),
            module: module_path!(),
            claims: &[$($crate::harness::Claim { source: $wrapper, t: "T", instructions: $instructions }),*],
            needs_gpu: $needs_gpu,
            run: $run,
        });
    };
}

/// `launch!(device, kernel[grid, block](arguments…))` runs a kernel to its end, and panics if it faults.
///
/// Sizes are `x` or `[x, y, z]`; a third gives the bytes of dynamic shared memory. After `try`, a fault is an `Err`.
macro_rules! launch {
    (try $device:expr, $kernel:ident [$($size:expr),+] ($($argument:expr),* $(,)?)) => {
        launch!(@bind $device, $kernel, ($($size),+), [] $($argument,)*)
    };
    (@bind $device:expr, $kernel:ident, $sizes:tt, [$($bound:ident)*] $next:expr, $($rest:tt)*) => {{
        let argument = $next;
        launch!(@bind $device, $kernel, $sizes, [$($bound)* argument] $($rest)*)
    }};
    (@bind $device:expr, $kernel:ident, $sizes:tt, [$($bound:ident)*]) => {{
        let arguments = [$(&raw const $bound as *const std::ffi::c_void),*];
        $device.launch(stringify!($kernel), $sizes.into(), &arguments, &|| unsafe { $kernel($($bound),*) })
    }};
    ($device:expr, $($launch:tt)+) => {
        launch!(try $device, $($launch)+).unwrap()
    };
}

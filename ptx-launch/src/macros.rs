//! `launch!`.

/// Launches a kernel on a stream, and returns a [`Result`](crate::Result) without waiting for it.
///
/// ```text
/// launch!(&module, &stream, kernel[grid, block](arguments…))
/// launch!(&module, &stream, kernel[grid, block, dynamic_shared_bytes](arguments…))
/// launch!(&module, &stream, generic::<f32, 4> as its_instance[grid, block](arguments…))
/// ```
///
/// `kernel` is the path of the `#[kernel]` function, and `module` holds its PTX. `as` names the entry of an instance, or
/// of a function with an `export_name`. A size is `x`, `(x, y)` or `(x, y, z)`. [`Argument`](crate::Argument) lists
/// what can be passed. Dynamic shared memory above 48 KiB, and a cluster of more than 8 blocks, are asked for as needed.
///
/// # Errors
///
/// If the module lacks the kernel, or has it with other parameters; if the block has more threads than the kernel
/// allows; if the grid is no multiple of its cluster; if the GPU lacks the shared memory; and if the driver refuses.
///
/// # Safety
///
/// The kernel's own conditions must hold, and its threads must not race. The module must have been built from this
/// function, since only the number and sizes of the entry's parameters are compared with it. The buffers must not be
/// freed, or used out of order with the stream, until the kernel has ended.
#[macro_export]
macro_rules! launch {
    (
        $module:expr, $stream:expr,
        $kernel:path $(as $entry:ident)? [$grid:expr, $block:expr $(, $shared:expr)?] ($($argument:expr),* $(,)?) $(,)?
    ) => {
        $crate::__launch!(
            ($module, $stream, $kernel, [$(::core::stringify!($entry))?], $grid, $block, [$($shared)?]) [] $($argument,)*
        )
    };
}

/// Gives each argument a variable of its own, and then launches.
#[doc(hidden)]
#[macro_export]
macro_rules! __launch {
    ($launch:tt [$($named:tt)*] $next:expr, $($rest:tt)*) => {
        $crate::__launch!($launch [$($named)* (parameter, $next)] $($rest)*)
    };
    (
        ($module:expr, $stream:expr, $kernel:path, [$($entry:expr)?], $grid:expr, $block:expr, [$($shared:expr)?])
        [$(($parameter:ident, $argument:expr))*]
    ) => {{
        $(let $parameter = $crate::__private::Parameter::UNKNOWN;)*
        // This call has the compiler count the arguments, and infer the parameters' types.
        let _ = || $kernel($($parameter.value()),*);
        // It is one statement, so that the arguments' temporaries last through the launch.
        let outcome = $crate::__private::launch(
            $module,
            [$($entry,)? $crate::__private::name_of(&$kernel)][0],
            $grid,
            $block,
            [$($shared,)? 0][0],
            $crate::__private::Arguments::new($stream)$(.with(&$parameter, $argument))*,
        );
        outcome
    }};
}

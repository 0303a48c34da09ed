//! Loading modules, and finding what is in them.

use std::ffi::c_char;
use std::sync::Mutex;
use std::time::Instant;
use std::{fs, ptr};

use crate::image::{self, ARCHITECTURE};
use crate::out::{Out, array, text, write_text};
use crate::report;
use crate::state::function::{FUNCTIONS, Function, MODULES, Module};
use crate::state::handle::Handle;
use crate::state::stream::with_context;
use crate::state::{current, device};
use crate::status::{Error, Status, require};

/// The `CUjit_option`s that give results. Each log's option is followed by that of its size.
const WALL_TIME: u32 = 2;
const INFORMATION_LOG: u32 = 3;
const ERROR_LOG: u32 = 5;

/// Loads an image, and leaves in `log` what is wrong with its PTX.
fn load(module: Out<Handle>, image: &[u8], log: &mut String) -> Status {
    let context = current::context()?;
    module.set_with(|| {
        let ptx = String::from_utf8_lossy(image::ptx(image)?);
        let mut refuse = |error, reason: String| {
            *log = reason;
            report::refusal(error, format_args!("a module can't be loaded: {log}"))
        };
        if !ptx.contains(".version") {
            return Err(refuse(Error::INVALID_IMAGE, "it is neither PTX nor a fat binary".into()));
        }
        let loaded = device::get()?.load(&ptx).map_err(|error| refuse(Error::INVALID_PTX, error.to_string()))?;
        let target = loaded.target();
        let architecture = target.trim_matches(|letter: char| !letter.is_ascii_digit()).parse();
        let Ok(architecture @ ..=ARCHITECTURE) = architecture else {
            return Err(refuse(Error::INVALID_PTX, format!("it is for {target}, and the device is sm_{ARCHITECTURE}")));
        };
        Ok(MODULES.add(context.handle, Module { loaded, architecture, functions: Mutex::default() }))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoad(module: Out<Handle>, path: *const c_char) -> Status {
    current::context()?;
    load(module, &fs::read(unsafe { text(path) }?).map_err(|_| Error::FILE_NOT_FOUND)?, &mut String::new())
}

/// The options that only steer the compiler to machine code have no effect, since there is none.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadDataEx(
    module: Out<Handle>,
    image: *const u8,
    count: u32,
    options: *const u32,
    values: *mut usize,
) -> Status {
    let options = unsafe { array(options, count as usize) }?;
    require(!image.is_null() && (options.is_empty() || !values.is_null()))?;
    let (start, mut log) = (Instant::now(), String::new());
    let status = load(module, unsafe { image::at(image) }, &mut log);

    let value = |option| options.iter().position(|&it| it == option).map(|index| values.wrapping_add(index));
    for (option, text) in [(INFORMATION_LOG, ""), (ERROR_LOG, &log)] {
        if let Some((buffer, size)) = value(option).zip(value(option + 1)) {
            unsafe {
                *size = write_text(ptr::with_exposed_provenance_mut(*buffer), *size as u32 as _, text).unwrap_or(0)
            };
        }
    }
    if let Some(time) = value(WALL_TIME) {
        unsafe { time.cast::<f32>().write(1000.0 * start.elapsed().as_secs_f32()) };
    }
    status
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadData(module: Out<Handle>, image: *const u8) -> Status {
    unsafe { cuModuleLoadDataEx(module, image, 0, ptr::null(), ptr::null_mut()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadFatBinary(module: Out<Handle>, image: *const u8) -> Status {
    unsafe { cuModuleLoadData(module, image) }
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleUnload(module: Handle) -> Status {
    with_context(&MODULES, module)?;
    for &function in MODULES.remove(module)?.functions.lock().unwrap().values() {
        FUNCTIONS.remove(function)?;
    }
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(function: Out<Handle>, handle: Handle, name: *const c_char) -> Status {
    let ((context, module), name) = (with_context(&MODULES, handle)?, unsafe { text(name) }?);
    let mut functions = module.functions.lock().unwrap();
    if !functions.contains_key(name) {
        let kernel = module.loaded.kernel(name).ok_or(Error::NOT_FOUND)?;
        functions.insert(name.into(), FUNCTIONS.add(context.handle, Function::new(kernel, handle)));
    }
    function.set(functions[name])
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleGetFunctionCount(count: Out<u32>, module: Handle) -> Status {
    count.set(with_context(&MODULES, module)?.1.loaded.kernels().count() as u32)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetGlobal_v2(
    address: Out<u64>,
    bytes: Out<u64>,
    module: Handle,
    name: *const c_char,
) -> Status {
    let module = with_context(&MODULES, module)?.1;
    let range = module.loaded.global(unsafe { text(name) }?).ok_or(Error::NOT_FOUND)?;
    // Either may be null, but not both.
    address.set(range.start).or(bytes.set(range.end - range.start))
}

//! Functions by their names, and the names of errors.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::LazyLock;

use crate::out::{Out, text};
use crate::state::device::VERSION;
use crate::status::{Error, Status, require};

/// The version of CUDA from which a name stands for its `_v2`, for a function that works here in both forms.
const SECOND_FORMS: [(&str, i32); 7] = [
    ("cuCtxGetDevice", 13_000),
    ("cuCtxSynchronize", 13_000),
    ("cuEventElapsedTime", 12_080),
    ("cuGetProcAddress", 12_000),
    ("cuMemAdvise", 12_020),
    ("cuMemPrefetchAsync", 12_020),
    ("cuStreamGetCtx", 12_050),
];

/// The suffixes that a name may have in a version of CUDA, the newest first.
fn suffixes(name: &str, version: i32) -> &'static [&'static str] {
    match (name, version) {
        ("cuCtxCreate", 12_050..) => &["_v4"],
        ("cuCtxCreate", 11_040..) => &["_v3"],
        _ if version < 3020 || SECOND_FORMS.iter().any(|&(it, since)| it == name && version < since) => &[""],
        _ => &["_v2", ""],
    }
}

/// One of this library's own functions.
fn exported(name: String) -> Option<*mut c_void> {
    let name = CString::new(name).ok().filter(|name| name.as_bytes().starts_with(b"cu"))?;
    // SAFETY: both are C strings. The library is loaded, since this is its code, and stays so after `dlclose`.
    unsafe {
        let library = libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let function = libc::dlsym(ptr::NonNull::new(library)?.as_ptr(), name.as_ptr());
        libc::dlclose(library);
        (!function.is_null()).then_some(function)
    }
}

/// The flags choose among default streams, which are all alike here.
fn find(name: &str, version: i32, flags: u64) -> Status<Option<*mut c_void>> {
    require(version <= VERSION && flags <= 2)?;
    Ok(suffixes(name, version).iter().find_map(|suffix| exported(format!("{name}{suffix}"))))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGetProcAddress_v2(
    name: *const c_char,
    function: Out<*mut c_void>,
    version: i32,
    flags: u64,
    is_missing: Out<u32>,
) -> Status {
    let found = find(unsafe { text(name) }?, version, flags)?;
    is_missing.offer(found.is_none().into());
    function.set(found.unwrap_or_default())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGetProcAddress(
    name: *const c_char,
    function: Out<*mut c_void>,
    version: i32,
    flags: u64,
) -> Status {
    function.set(find(unsafe { text(name) }?, version, flags)?.ok_or(Error::NOT_FOUND)?)
}

/// Each code's name, and the same in plain words.
static TEXTS: LazyLock<BTreeMap<u32, [CString; 2]>> = LazyLock::new(|| {
    let texts = |name: String, words: String| [name, words].map(|text| CString::new(text).unwrap_or_default());
    let error = |&(code, name): &(u32, &str)| {
        (code, texts(format!("CUDA_ERROR_{name}"), name.to_lowercase().replace('_', " ")))
    };
    Error::NAMES.iter().map(error).chain([(0, texts("CUDA_SUCCESS".into(), "no error".into()))]).collect()
});

fn describe(code: u32, which: usize, text: Out<*const c_char>) -> Status {
    let found = TEXTS.get(&code).map(|texts| texts[which].as_ptr());
    text.set(found.unwrap_or_default()).and(require(found.is_some()))
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(code: u32, name: Out<*const c_char>) -> Status {
    describe(code, 0, name)
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(code: u32, words: Out<*const c_char>) -> Status {
    describe(code, 1, words)
}

//! The program's own libgomp.

use std::ffi::{CStr, CString, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

use acclint_trace::Presence;

use crate::modules;

pub const DEVICE_HOST: c_int = 2;
pub const DEVICE_NVIDIA: c_int = 5;

/// The definition of `name` that the program would have called without this library.
pub fn find(name: &CStr) -> Option<*mut c_void> {
    let found = |symbol: *mut c_void| (!symbol.is_null()).then_some(symbol);
    // SAFETY: only looks up libraries that are loaded already.
    found(unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) }).or_else(|| {
        // The libgomp of a plugin or a Python extension is outside the global scope.
        let is_libgomp = |name: &[u8]| name.starts_with(b"libgomp") && !name.starts_with(b"libgomp-plugin");
        modules::loaded()
            .iter()
            .filter(|module| module.name.file_name().is_some_and(|name| is_libgomp(name.as_bytes())))
            .find_map(|module| {
                let path = CString::new(module.name.as_os_str().as_bytes()).ok()?;
                // SAFETY: as above.
                unsafe {
                    let library = found(libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD))?;
                    found(libc::dlsym(library, name.as_ptr()))
                }
            })
    })
}

/// # Safety
/// `F` must be the type of the function `name`.
pub unsafe fn function<F: Copy>(name: &CStr) -> Option<F> {
    // SAFETY: by this function's contract.
    find(name).map(|symbol| unsafe { std::mem::transmute_copy(&symbol) })
}

/// The questions that the tracer asks. None of them changes a mapping.
pub struct Runtime {
    device_type: extern "C" fn() -> c_int,
    is_present: extern "C" fn(u64, u64) -> c_int,
    device_address: extern "C" fn(u64) -> u64,
}

impl Runtime {
    /// `None` if the program's OpenACC runtime is another one.
    pub fn get() -> Option<&'static Runtime> {
        static RUNTIME: OnceLock<Option<Runtime>> = OnceLock::new();
        // SAFETY: the types are those in `openacc.h`.
        let load = || unsafe {
            find(c"GOACC_data_end")?;
            Some(Runtime {
                device_type: function(c"acc_get_device_type")?,
                is_present: function(c"acc_is_present")?,
                device_address: function(c"acc_deviceptr")?,
            })
        };
        RUNTIME.get_or_init(load).as_ref()
    }

    pub fn on_host(&self) -> bool {
        (self.device_type)() == DEVICE_HOST
    }

    pub fn presence(&self, host: u64, bytes: u64) -> Presence {
        let has = |start: u64, bytes: u64| (self.is_present)(start, bytes) != 0;
        if has(host, bytes.max(1)) {
            Presence::Whole
        } else if bytes > 1 && (has(host, 1) || has(host.wrapping_add(bytes - 1), 1)) {
            Presence::Part
        } else {
            Presence::Absent
        }
    }

    pub fn device_address(&self, host: u64) -> u64 {
        (self.device_address)(host)
    }
}

//! `cyanea_config`.

use std::ffi::c_char;
use std::sync::Mutex;

use super::boundary::{free, guard, hold, new_handle, word};
use super::error::ErrorHandle;
use crate::error::Error;
use crate::portfolio::{Config, lock};

/// What a selector is made from: options, host solvers and callbacks. Threads may share it.
pub struct ConfigHandle(pub(super) Mutex<Config>);

/// The body of an export that changes a configuration.
pub(super) unsafe fn change(
    config: *mut ConfigHandle,
    error: *mut *mut ErrorHandle,
    work: impl FnOnce(&mut Config) -> Result<&mut Config, Error>,
) -> i32 {
    unsafe { guard(error, || work(&mut lock(&hold(config, "config")?.0)).map(drop)) }
}

/// The default configuration. Free it with `cyanea_config_free`.
#[unsafe(no_mangle)]
pub extern "C" fn cyanea_config_new() -> *mut ConfigHandle {
    new_handle(ConfigHandle(Mutex::default()))
}

/// Sets one option. `cyanea options` lists the keys. Numbers use a decimal point, whatever the locale.
///
/// The names in `solvers`, and the programs and files that options name, are checked by `cyanea_selector_new`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_config_set(
    config: *mut ConfigHandle,
    key: *const c_char,
    value: *const c_char,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe { change(config, error, |config| config.set(word(key, "key")?, word(value, "value")?)) }
}

/// Adds a solver that plans may name. The host runs its steps and reports them, and `cyanea_solve` leaves it out.
///
/// The name must be new, and have no comma.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_config_add_host_solver(
    config: *mut ConfigHandle,
    name: *const c_char,
    error: *mut *mut ErrorHandle,
) -> i32 {
    unsafe { change(config, error, |config| config.add_host_solver(word(name, "name")?)) }
}

/// Frees a configuration. Selectors that were made from it have their own copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_config_free(config: *mut ConfigHandle) {
    unsafe { free(config) }
}

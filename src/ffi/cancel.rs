//! `cyanea_cancel`.

use super::boundary::{free, new_handle, read};
use crate::limits::Cancel;

/// A flag that ends calls early. Threads may share it, and one flag may serve many calls. It cannot be lowered again.
pub struct CancelHandle(pub(super) Cancel);

/// The flag behind a handle, or for null one that is never raised.
pub(super) unsafe fn flag(cancel: *const CancelHandle) -> Cancel {
    unsafe { cancel.as_ref() }.map_or_else(Cancel::new, |cancel| cancel.0.clone())
}

/// A flag that is not raised. Free it with `cyanea_cancel_free`.
#[unsafe(no_mangle)]
pub extern "C" fn cyanea_cancel_new() -> *mut CancelHandle {
    new_handle(CancelHandle(Cancel::new()))
}

/// Raises the flag. Calls that were given it return within 50 ms, as `CYANEA_CANCELLED`. Safe from any thread, and
/// from a signal handler. NULL does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_cancel_request(cancel: *const CancelHandle) {
    if let Some(cancel) = unsafe { cancel.as_ref() } {
        cancel.0.request();
    }
}

/// 1 if the flag is raised, else 0. Safe from any thread, and from a signal handler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_cancel_is_requested(cancel: *const CancelHandle) -> i32 {
    unsafe { read(cancel, 0, |cancel| Some(cancel.0.is_requested().into())) }
}

/// Frees a flag.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cyanea_cancel_free(cancel: *mut CancelHandle) {
    unsafe { free(cancel) }
}

//! What every export does at the boundary: check pointers, copy text, count references and stop panics.
//!
//! A handle is an `Arc`. A call that may reach a callback holds a reference of its own, so the callback may free it.

use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::error::ErrorHandle;
use crate::error::{Error, ErrorKind};

/// Runs the body of an export. Returns 0, or the kind of the error, which it stores if `error` is not null.
pub(super) unsafe fn guard(error: *mut *mut ErrorHandle, work: impl FnOnce() -> Result<(), Error>) -> i32 {
    let Err(failure) = catching(work) else { return 0 };
    let handle = ErrorHandle::from(failure);
    let kind = handle.kind;
    if !error.is_null() {
        // SAFETY: the caller passes null or a place for a pointer.
        unsafe { error.write(new_handle(handle)) };
    }
    kind
}

/// [`guard`] for an export that makes a handle. `out` is written only on success.
pub(super) unsafe fn create<T>(
    out: *mut *mut T,
    error: *mut *mut ErrorHandle,
    make: impl FnOnce() -> Result<T, Error>,
) -> i32 {
    // SAFETY: the caller passes null or a place for a pointer, for both.
    unsafe { guard(error, || present(out, "out").and_then(|()| make()).map(|made| out.write(new_handle(made)))) }
}

fn catching<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    // Rust prints a panic before it unwinds. Only C hosts come this way, and for them the hook is the library's own.
    if cfg!(not(test)) {
        static SILENCE: std::sync::Once = std::sync::Once::new();
        SILENCE.call_once(|| std::panic::set_hook(Box::new(|_| {})));
    }
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::from_panic(&*panic)))
}

/// For work in an export that has no way to report an error.
pub(super) fn or_none<T>(work: impl FnOnce() -> T) -> Option<T> {
    catching(|| Ok(work())).ok()
}

pub(super) fn misuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Misuse, message)
}

pub(super) fn present<T>(pointer: *const T, name: &str) -> Result<(), Error> {
    if pointer.is_null() { Err(misuse(format!("`{name}` is NULL"))) } else { Ok(()) }
}

pub(super) fn new_handle<T>(value: T) -> *mut T {
    Arc::into_raw(Arc::new(value)).cast_mut()
}

/// A reference of the call's own to a handle.
pub(super) unsafe fn hold<T>(handle: *const T, name: &str) -> Result<Arc<T>, Error> {
    present(handle, name)?;
    // SAFETY: the handle came from `new_handle` and has not been freed.
    unsafe {
        Arc::increment_strong_count(handle);
        Ok(Arc::from_raw(handle))
    }
}

/// What `get` finds in a handle, or `neutral` if there is no handle or no such thing.
pub(super) unsafe fn read<T, V>(handle: *const T, neutral: V, get: impl FnOnce(&T) -> Option<V>) -> V {
    // SAFETY: the handle is null or live.
    unsafe { handle.as_ref() }.and_then(get).unwrap_or(neutral)
}

/// [`read`] for a string that the handle owns. The neutral value is empty, so that it is safe to print.
pub(super) unsafe fn read_text<T>(handle: *const T, get: impl FnOnce(&T) -> Option<&CString>) -> *const c_char {
    // SAFETY: as for `read`.
    unsafe { read(handle, c"".as_ptr(), |handle| get(handle).map(|text| text.as_ptr())) }
}

pub(super) unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: the handle came from `new_handle`, and this is the host's one reference.
        or_none(|| unsafe { Arc::decrement_strong_count(handle) });
    }
}

/// An array of the host's, which may be null if it is empty.
pub(super) unsafe fn items<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T], Error> {
    if count == 0 {
        return Ok(&[]);
    }
    present(start, name)?;
    std::alloc::Layout::array::<T>(count).map_err(|_| misuse(format!("`{name}` cannot have a length of {count}")))?;
    // SAFETY: the host promises `count` items.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

/// A string that ends in NUL.
pub(super) unsafe fn word<'a>(text: *const c_char, name: &str) -> Result<&'a str, Error> {
    present(text, name)?;
    // SAFETY: the host promises the NUL.
    unsafe { CStr::from_ptr(text) }.to_str().map_err(|_| misuse(format!("`{name}` is not valid UTF-8")))
}

/// A copy for C. A NUL, which only a quoted symbol can hold, would cut it short, so it is replaced.
pub(super) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::ptr::null_mut;
    use std::sync::Mutex;

    use super::*;
    use crate::ffi::codes::CYANEA_ERROR_INTERNAL;
    use crate::ffi::error::{cyanea_error_free, cyanea_error_message};

    #[test]
    fn a_panic_becomes_an_error_and_the_handle_is_still_freed() {
        let (witness, mut error) = (Arc::new(()), null_mut());
        let handle = new_handle(Mutex::new(witness.clone()));
        // SAFETY: the handles are live until they are freed here.
        unsafe {
            let status = guard(&mut error, || {
                let held = hold(handle, "handle")?;
                let _locked = held.lock();
                panic!("a fault {}", 7)
            });
            assert_eq!(status, CYANEA_ERROR_INTERNAL);
            assert!(CStr::from_ptr(cyanea_error_message(error)).to_str().unwrap().contains("a fault 7"));
            cyanea_error_free(error);
            free(handle);
        }
        assert_eq!(Arc::strong_count(&witness), 1);
    }
}

//! The C API: thin exports over [`portfolio`](crate::portfolio), one file a handle.
//!
//! The comments on the exports become `include/cyanea.h`, whose opening states the rules that they all share.
#![allow(unsafe_code)]

mod boundary;
mod callback;
mod cancel;
pub mod codes;
mod config;
mod error;
mod llm;
mod plan;
mod query;
mod result;
mod script;
mod selector;
mod verdict;

/// The library's version, such as "0.1.0". The string is static. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn cyanea_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

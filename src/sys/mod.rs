//! The operating system: child processes, HTTP and locked files.
#![allow(unsafe_code)]

pub mod child;
pub mod file;
#[cfg(feature = "http")]
pub mod http;
pub mod pages;
mod spawn;

/// The kernel's name for the calling thread. Unlike Rust's, it leaves nothing behind on a thread of the host's.
pub fn thread_id() -> u32 {
    // SAFETY: the call takes no argument and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

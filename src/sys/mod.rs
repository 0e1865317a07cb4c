//! The operating system: child processes, HTTP and locked files.
#![allow(unsafe_code)]

pub mod file;

//! The operating system: child processes, HTTP and locked files.
#![allow(unsafe_code)]

pub mod child;
pub mod file;
pub mod pages;
mod spawn;

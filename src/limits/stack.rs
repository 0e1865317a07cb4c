//! A stack deep enough for any term, since a host's may be 128 KiB and an overflow cannot be caught.
//!
//! `stacker::grow` would do, but it makes its mapping writable with `mprotect`, which takes a third of a second under
//! valgrind, on every call.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Room for a recursive walk of the deepest term. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;
/// A whole number of pages on every machine.
const GUARD_BYTES: usize = 64 << 10;

thread_local! {
    /// The lowest address of the deep stack that this thread is on, or 0. It is 0 between calls of the library.
    static BASE: Cell<usize> = const { Cell::new(0) };
}

/// Runs `work` on the caller's thread, with a stack deep enough for any term. A nested call costs nothing.
pub fn on_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    let room = (psm::stack_pointer() as usize).wrapping_sub(BASE.get());
    if BASE.get() != 0 && (STACK_BYTES / 2..=STACK_BYTES).contains(&room) {
        return work();
    }
    let (mut work, mut done) = (Some(work), None);
    on_new_stack(&mut || done = work.take().map(|work| work()));
    done.expect("the work has run")
}

fn on_new_stack(work: &mut dyn FnMut()) {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
    // SAFETY: the mapping is new, aligned and ours until it is unmapped, and no panic unwinds across the switch.
    let ended = unsafe {
        let base = libc::mmap(std::ptr::null_mut(), STACK_BYTES, access, kind, -1, 0);
        assert!(base != libc::MAP_FAILED, "no address space is left for a stack of {} MB", STACK_BYTES >> 20);
        libc::mprotect(base, GUARD_BYTES, libc::PROT_NONE);
        let outer = BASE.replace(base as usize);
        let ended = psm::on_stack(base.cast(), STACK_BYTES, || catch_unwind(AssertUnwindSafe(work)));
        BASE.set(outer);
        libc::munmap(base, STACK_BYTES);
        ended
    };
    ended.unwrap_or_else(|panic| resume_unwind(panic));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn descend(levels: usize) -> usize {
        let frame = std::hint::black_box([1u8; 1024]);
        if levels == 0 { 0 } else { descend(levels - 1) + usize::from(std::hint::black_box(&frame)[0]) }
    }

    #[test]
    fn deep_work_fits_and_a_nested_call_shares_the_stack() {
        on_deep_stack(|| assert_eq!((descend(20_000), on_deep_stack(|| BASE.get())), (20_000, BASE.get())));
    }

    #[test]
    fn a_panic_reaches_the_caller_on_its_own_stack() {
        assert!(catch_unwind(|| on_deep_stack(|| resume_unwind(Box::new(())))).is_err());
        assert_eq!(BASE.get(), 0);
    }
}

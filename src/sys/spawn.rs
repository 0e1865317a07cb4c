//! Starts a program without disturbing the host.
//!
//! `fork` would copy the page tables of a host with gigabytes mapped, and `posix_spawn` can neither cap memory nor,
//! on most C libraries, close the host's descriptors. So the child shares our memory until it calls `execv`, as it
//! does inside `posix_spawn`, and until then makes system calls only.

use std::ffi::{CString, c_char, c_int, c_void};
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr::{null, null_mut};

const STACK_BYTES: usize = 64 << 10;
/// The first descriptor that is not a standard stream.
const FIRST_FREE: c_int = 3;
/// Linux's value, which the `libc` crate lacks.
const F_SETSIG: c_int = 10;

/// Turns a system call's -1 into its error.
pub(super) fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Moves a descriptor off 0, 1 and 2, which are free in a host that closed them but may still print to them.
pub(super) fn clear_of_streams(descriptor: impl Into<OwnedFd>) -> io::Result<OwnedFd> {
    let descriptor = descriptor.into();
    if descriptor.as_raw_fd() >= FIRST_FREE {
        return Ok(descriptor);
    }
    // SAFETY: the descriptor is open, and its copy is new, so it has no other owner.
    unsafe {
        Ok(OwnedFd::from_raw_fd(checked(libc::fcntl(descriptor.as_raw_fd(), libc::F_DUPFD_CLOEXEC, FIRST_FREE))?))
    }
}

/// A pipe that has the kernel kill a process group when either end is closed, as it is when the host dies.
///
/// Unlike `PR_SET_PDEATHSIG`, it ignores the end of the spawning thread, and reaches the child's own children.
#[derive(Debug)]
pub(super) struct Lifeline([OwnedFd; 2]);

impl Lifeline {
    pub fn new() -> io::Result<Lifeline> {
        let (reader, writer) = io::pipe()?;
        Ok(Lifeline([clear_of_streams(reader)?, clear_of_streams(writer)?]))
    }

    /// The child does this itself, so that it is never running and untied.
    fn tie(&self, group: libc::pid_t) {
        for end in &self.0 {
            for (command, argument) in
                [(libc::F_SETOWN, -group), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)]
            {
                // SAFETY: the descriptor is open, and these commands take an integer.
                unsafe { libc::fcntl(end.as_raw_fd(), command, argument) };
            }
        }
    }
}

/// What the child reads, and where it leaves the cause of a failure.
struct Launch<'a> {
    lifeline: &'a Lifeline,
    arguments: Vec<*const c_char>,
    streams: [c_int; 3],
    memory: libc::rlim_t,
    /// A forked host holds the lifeline open, so the main thread, which ends with the process, adds a second tie.
    dies_with_thread: bool,
    error: c_int,
}

/// Starts `arguments[0]` as the leader of a new process group. `streams` must be clear of 0, 1 and 2.
///
/// The second value is the cause if the program could not be run. The process must be reaped either way.
pub(super) fn spawn(
    arguments: &[CString],
    streams: [BorrowedFd; 3],
    lifeline: &Lifeline,
    memory: usize,
) -> io::Result<(libc::pid_t, io::Result<()>)> {
    let mut stack = Vec::<u128>::with_capacity(STACK_BYTES / size_of::<u128>());
    let mut launch = Launch {
        lifeline,
        arguments: arguments.iter().map(|argument| argument.as_ptr()).chain([null()]).collect(),
        streams: streams.map(|stream| stream.as_raw_fd()),
        memory: memory as libc::rlim_t,
        dies_with_thread: super::thread_id() == std::process::id(),
        error: 0,
    };
    // SAFETY: this thread sleeps until the child has called `execv` or ended, so the stack and `launch` outlive
    // their use. With every signal blocked, no handler of the host runs in the child while memory is shared.
    let process = unsafe {
        let (mut all, mut saved) = (zeroed(), zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut saved);
        let top = stack.spare_capacity_mut().as_mut_ptr_range().end.cast();
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        let process = checked(libc::clone(become_program, top, flags, (&raw mut launch).cast()));
        libc::pthread_sigmask(libc::SIG_SETMASK, &saved, null_mut());
        process?
    };
    Ok((process, if launch.error == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(launch.error)) }))
}

extern "C" fn become_program(launch: *mut c_void) -> c_int {
    // SAFETY: `spawn` passes its `Launch` and sleeps. The child has its own descriptors, limits and signal actions.
    unsafe {
        let launch = &mut *launch.cast::<Launch>();
        libc::setpgid(0, 0);
        launch.lifeline.tie(libc::getpid());
        if launch.dies_with_thread {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        }
        for (target, source) in (0..).zip(launch.streams) {
            libc::dup2(source, target);
        }
        close_other_descriptors();
        // These fail only if the host's own limit is lower, and then that one holds.
        libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: launch.memory, rlim_max: launch.memory });
        libc::setrlimit(libc::RLIMIT_CORE, &zeroed());
        for signal in 1..=libc::SIGRTMAX() {
            libc::sigaction(signal, &zeroed(), null_mut());
        }
        libc::sigprocmask(libc::SIG_SETMASK, &zeroed(), null_mut());
        libc::execv(launch.arguments[0], launch.arguments.as_ptr());
        launch.error = *libc::__errno_location();
        libc::_exit(127)
    }
}

/// # Safety
/// Only for the child, where nothing owns a descriptor.
unsafe fn close_other_descriptors() {
    // SAFETY: as above.
    unsafe {
        // Linux has had `close_range` since 5.9.
        if libc::syscall(libc::SYS_close_range, FIRST_FREE, c_int::MAX, 0) < 0 {
            for descriptor in FIRST_FREE..libc::sysconf(libc::_SC_OPEN_MAX) as c_int {
                libc::close(descriptor);
            }
        }
    }
}

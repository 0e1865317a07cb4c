//! The one way to run another program: talk to it under [`Limits`], pause it, and never leave it behind.
//!
//! Its streams are a socket pair, since writing to a dead child's pipe would raise SIGPIPE in the host. It leads its
//! own process group, so that signals reach its children too and the terminal's Ctrl-C is left to the host.

use std::ffi::{CString, OsStr, c_int};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::spawn::{Lifeline, checked, clear_of_streams, spawn};
use crate::limits::{Limits, Stop};

/// The most output that a caller's buffer may hold. More is [`Stop::Memory`].
pub const MAX_OUTPUT: usize = 64 << 20;
/// With less than this, a solver cannot even start.
const LEAST_MEMORY: usize = 128 << 20;
/// The longest wait between two looks at the cancel flag.
const CANCEL_POLL: Duration = Duration::from_millis(5);
/// A killed child is gone within this time, unless it has hundreds of megabytes to give back.
const REAP_PATIENCE: Duration = Duration::from_millis(4);
const REAP_RETRY: Duration = Duration::from_micros(50);
const READ_BYTES: usize = 16 << 10;

/// An executable file. Dropping the last clone and the last of its children waits until all of them are gone.
#[derive(Clone, Debug)]
pub struct Program(Arc<Installed>);

#[derive(Debug)]
struct Installed {
    path: PathBuf,
    /// Children that were killed but slow to end. They are reaped later, so that a deadline does not wait for them.
    dying: Mutex<Vec<Process>>,
}

impl Program {
    /// Looks `name` up as a shell would: on `PATH`, unless it has a slash.
    pub fn find(name: impl AsRef<Path>) -> Option<Program> {
        let name = name.as_ref();
        let runnable =
            |path: &PathBuf| path.metadata().is_ok_and(|m| m.is_file() && m.permissions().mode() & 0o111 != 0);
        let path = if name.as_os_str().as_bytes().contains(&b'/') {
            Some(name.to_owned()).filter(runnable)?
        } else {
            std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(runnable)?
        };
        // The host may change its working directory later.
        Some(Program(Arc::new(Installed { path: std::path::absolute(path).ok()?, dying: Mutex::default() })))
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Starts the program for a dialogue, with at most `memory` bytes of data. Its stderr is dropped.
    pub fn spawn(&self, arguments: &[impl AsRef<OsStr>], memory: usize) -> io::Result<Child> {
        self.start(arguments, None, memory)
    }

    /// Starts the program with all of its input in a file, which it may also open as `/dev/stdin`.
    pub fn spawn_with_input(&self, arguments: &[impl AsRef<OsStr>], input: &[u8], memory: usize) -> io::Result<Child> {
        // SAFETY: the name is a C string, and the descriptor is new.
        let file = unsafe { File::from_raw_fd(checked(libc::memfd_create(c"input".as_ptr(), libc::MFD_CLOEXEC))?) };
        file.write_all_at(input, 0)?;
        self.start(arguments, Some(clear_of_streams(file)?), memory)
    }

    fn start(&self, arguments: &[impl AsRef<OsStr>], input: Option<OwnedFd>, memory: usize) -> io::Result<Child> {
        self.tidy();
        let words = [self.path().as_os_str()].into_iter().chain(arguments.iter().map(AsRef::as_ref));
        let words = words.map(|word| CString::new(word.as_bytes())).collect::<Result<Vec<_>, _>>()?;
        let (ours, theirs) = UnixStream::pair()?;
        let (socket, theirs) = (UnixStream::from(clear_of_streams(ours)?), clear_of_streams(theirs)?);
        socket.set_nonblocking(true)?;
        let errors = clear_of_streams(File::options().write(true).open("/dev/null")?)?;
        let lifeline = Lifeline::new()?;
        let streams = [input.as_ref().unwrap_or(&theirs).as_fd(), theirs.as_fd(), errors.as_fd()];
        let (id, started) = spawn(&words, streams, &lifeline, memory.max(LEAST_MEMORY))?;
        let child = Child {
            program: self.clone(),
            process: Process { id, parent: std::process::id() },
            socket,
            _lifeline: lifeline,
            unsent: Vec::new(),
            sent: 0,
            closing: false,
            unread: Vec::new(),
            ended: false,
            paused: false,
        };
        started.map(|()| child)
    }

    /// Reaps the killed children that have ended by now.
    pub fn tidy(&self) {
        self.0.dying().retain(|process| !process.reap(libc::WNOHANG));
    }

    /// Waits until every killed child is gone.
    pub fn settle(&self) {
        self.0.settle();
    }
}

impl Installed {
    fn dying(&self) -> MutexGuard<'_, Vec<Process>> {
        self.dying.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn settle(&self) {
        for process in self.dying().drain(..) {
            while !process.reap(0) {}
        }
    }
}

impl Drop for Installed {
    fn drop(&mut self) {
        self.settle();
    }
}

#[derive(Clone, Copy, Debug)]
struct Process {
    id: libc::pid_t,
    parent: u32,
}

impl Process {
    /// False in a fork of the host, which inherits the handle but not the child.
    fn is_ours(self) -> bool {
        self.parent == std::process::id()
    }

    /// Signals the group, unless the host has reaped the child, whose id may then be another's.
    fn signal(self, signal: c_int) {
        let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        // SAFETY: `waitid` writes only to the structure that it is given.
        unsafe {
            if self.is_ours() && libc::waitid(libc::P_PID, self.id as libc::id_t, &mut std::mem::zeroed(), flags) == 0 {
                libc::kill(-self.id, signal);
            }
        }
    }

    /// True once nothing is left to reap. A host that ignores SIGCHLD, or waits itself, may have done it.
    fn reap(self, flags: c_int) -> bool {
        // SAFETY: the status may be null.
        !self.is_ours()
            || match checked(unsafe { libc::waitpid(self.id, std::ptr::null_mut(), flags) }) {
                Ok(id) => id != 0,
                Err(error) => error.kind() != ErrorKind::Interrupted,
            }
    }
}

/// A running program, which is killed when this is dropped or the host dies.
///
/// A [`Stop`] loses nothing: what is unsent stays queued, and a later [`Child::receive`] goes on sending it.
#[derive(Debug)]
pub struct Child {
    program: Program,
    process: Process,
    socket: UnixStream,
    _lifeline: Lifeline,
    unsent: Vec<u8>,
    /// How much of `unsent` has gone after all.
    sent: usize,
    closing: bool,
    unread: Vec<u8>,
    ended: bool,
    paused: bool,
}

impl Child {
    /// Writes all of `bytes`, and keeps what the child prints meanwhile. If the child has ended, they are dropped.
    pub fn send(&mut self, bytes: &[u8], limits: &Limits) -> Result<(), Stop> {
        self.unsent.extend_from_slice(bytes);
        self.write_some();
        while !self.unsent.is_empty() {
            self.exchange(limits)?;
        }
        Ok(())
    }

    /// Gives the child an end of file, after all that is queued.
    pub fn close_input(&mut self) {
        self.closing = true;
        self.write_some();
    }

    /// Waits for output and appends it. Returns its length, which is 0 once the child has ended.
    pub fn receive(&mut self, output: &mut Vec<u8>, limits: &Limits) -> Result<usize, Stop> {
        while self.unread.is_empty() && !self.ended {
            self.exchange(limits)?;
        }
        let count = self.unread.len();
        if output.len() + count > MAX_OUTPUT {
            return Err(Stop::Memory);
        }
        output.append(&mut self.unread);
        Ok(count)
    }

    /// Whether the child can still answer: it has not ended, and this process is not a fork of its parent.
    pub fn is_alive(&mut self) -> bool {
        self.read_some();
        !self.ended
    }

    /// Takes the child off the processor until [`Child::resume`], or until a call has to wait for it.
    pub fn pause(&mut self) {
        self.process.signal(libc::SIGSTOP);
        self.paused = true;
    }

    pub fn resume(&mut self) {
        if std::mem::take(&mut self.paused) {
            self.process.signal(libc::SIGCONT);
        }
    }

    /// Waits a moment for the socket, then moves what it can in both directions.
    fn exchange(&mut self, limits: &Limits) -> Result<(), Stop> {
        limits.check()?;
        if self.unread.len() > MAX_OUTPUT {
            return Err(Stop::Memory);
        }
        self.resume();
        let events = if self.ended { 0 } else { libc::POLLIN } | if self.unsent.is_empty() { 0 } else { libc::POLLOUT };
        let mut watched = libc::pollfd { fd: self.socket.as_raw_fd(), events, revents: 0 };
        let wait = libc::timespec { tv_sec: 0, tv_nsec: limits.remaining().min(CANCEL_POLL).subsec_nanos().into() };
        // SAFETY: the pointers are to locals. An interruption only ends the wait early.
        unsafe { libc::ppoll(&mut watched, 1, &wait, std::ptr::null()) };
        self.write_some();
        self.read_some();
        Ok(())
    }

    fn write_some(&mut self) {
        let rest = &self.unsent[self.sent..];
        if !rest.is_empty() && self.process.is_ours() {
            // SAFETY: the pointer and length are those of a slice.
            let count =
                unsafe { libc::send(self.socket.as_raw_fd(), rest.as_ptr().cast(), rest.len(), libc::MSG_NOSIGNAL) };
            match usize::try_from(count) {
                Ok(count) if count < rest.len() => return self.sent += count,
                Err(_) if is_passing(&io::Error::last_os_error()) => return,
                _ => {}
            }
        }
        self.unsent.clear();
        self.sent = 0;
        if std::mem::take(&mut self.closing) && self.process.is_ours() {
            let _ = self.socket.shutdown(std::net::Shutdown::Write);
        }
    }

    fn read_some(&mut self) {
        let mut buffer = [0; READ_BYTES];
        match if self.process.is_ours() { self.socket.read(&mut buffer) } else { Ok(0) } {
            Err(error) if is_passing(&error) => {}
            Ok(0) | Err(_) => self.ended = true,
            Ok(count) => self.unread.extend_from_slice(&buffer[..count]),
        }
    }
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

impl Drop for Child {
    fn drop(&mut self) {
        self.process.signal(libc::SIGKILL);
        let start = Instant::now();
        while !self.process.reap(libc::WNOHANG) {
            if start.elapsed() > REAP_PATIENCE {
                return self.program.0.dying().push(self.process);
            }
            std::thread::sleep(REAP_RETRY);
        }
    }
}

#[cfg(test)]
mod tests;

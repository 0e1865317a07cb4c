//! A file that processes share: locked while in use, and replaced in one step.
//!
//! The lock is `flock` on the file itself, which the kernel drops when its holder dies. A replacement renames a new
//! file over the old one, so whoever then gets the lock checks that the path still names the file that it opened.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

/// A lock is held for well under a millisecond as a rule. One held for this long belongs to a stopped process.
const LOCK_PATIENCE: Duration = Duration::from_secs(10);
const LOCK_RETRY: Duration = Duration::from_micros(200);

pub struct LockedFile<'a> {
    file: File,
    path: &'a Path,
    size: u64,
}

impl<'a> LockedFile<'a> {
    /// Opens a file that no one writes while it is held.
    pub fn for_reading(path: &'a Path) -> io::Result<Self> {
        Self::open(path, OpenOptions::new().read(true), File::try_lock_shared)
    }

    /// Opens or creates a file that no one else reads or writes while it is held.
    pub fn for_writing(path: &'a Path) -> io::Result<Self> {
        Self::open(path, OpenOptions::new().read(true).write(true).create(true), File::try_lock)
    }

    fn open(
        path: &'a Path,
        options: &mut OpenOptions,
        lock: fn(&File) -> Result<(), TryLockError>,
    ) -> io::Result<Self> {
        // Opening a pipe would otherwise wait for its other end.
        options.custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
        let start = Instant::now();
        while start.elapsed() < LOCK_PATIENCE {
            let mut locked = Self { file: options.open(path)?, path, size: 0 };
            if let Err(refusal) = lock(&locked.file) {
                let error = io::Error::from(refusal);
                if !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) {
                    return Err(error);
                }
                std::thread::sleep(LOCK_RETRY);
                continue;
            }
            let (opened, named) = (locked.file.metadata()?, fs::metadata(path)?);
            if !opened.is_file() {
                return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
            }
            if (opened.dev(), opened.ino()) == (named.dev(), named.ino()) {
                locked.size = opened.len();
                return Ok(locked);
            }
        }
        Err(io::Error::new(ErrorKind::TimedOut, format!("another process has held its lock for {LOCK_PATIENCE:?}")))
    }

    /// The size when the lock was taken.
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn read(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    /// A kill cannot split a write that lies within one page.
    pub fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, offset)
    }

    pub fn truncate(&self, size: u64) -> io::Result<()> {
        self.file.set_len(size)
    }

    /// Replaces the contents in one step, keeping the permissions and any symbolic link to the file.
    pub fn replace(self, bytes: &[u8]) -> io::Result<()> {
        let target = fs::canonicalize(self.path)?;
        let mut draft = OsString::from(&target);
        // One name will do, since the lock is held. A killed writer's draft is removed by the next.
        draft.push(".cyanea-draft");
        let _ = fs::remove_file(&draft);
        let mut file = File::create_new(&draft)?;
        let replaced = file
            .set_permissions(self.file.metadata()?.permissions())
            .and_then(|()| file.write_all(bytes))
            .and_then(|()| fs::rename(&draft, &target));
        replaced.inspect_err(|_| drop(fs::remove_file(&draft)))
    }
}

impl Drop for LockedFile<'_> {
    /// Closing would not release the lock while a child that the host has just forked shares the descriptor.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

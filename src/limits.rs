//! What bounds a piece of work: a deadline, a cancel flag, a memory meter and the stack.

mod stack;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub use stack::on_deep_stack;

/// The deepest term that the reader accepts, after `let` and definitions are expanded.
pub const MAX_DEPTH: u32 = 25_000;

/// Units of work, each some nanoseconds, between two looks at the clock.
const WORK_PER_CHECK: usize = 4096;

/// Longer than any run, and short enough that adding it to the clock cannot overflow.
const FOREVER: Duration = Duration::from_secs(1 << 31);

/// Why work ended before it was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Time,
    Cancelled,
    Memory,
}

/// A flag that ends a solve early. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn new() -> Cancel {
        Cancel::default()
    }

    /// Safe from any thread, and from a signal handler.
    pub fn request(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// The end of a whole call, for work that cannot return a [`Stop`] but may leave a value unknown.
#[derive(Clone, Debug, Default)]
pub struct Alarm(Option<(Instant, Cancel)>);

impl Alarm {
    pub fn has_rung(&self) -> bool {
        self.0.as_ref().is_some_and(|(deadline, cancel)| cancel.is_requested() || Instant::now() >= *deadline)
    }
}

/// Counts the bytes that the solvers of one query hold. Clones share the count.
#[derive(Clone, Debug)]
pub struct Meter {
    limit: usize,
    used: Arc<AtomicUsize>,
}

impl Meter {
    pub fn new(limit: usize) -> Meter {
        Meter { limit, used: Arc::default() }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    pub fn lease(&self) -> Lease {
        Lease { meter: self.clone(), bytes: 0 }
    }
}

/// One structure's share of a [`Meter`], given back when it is dropped.
#[derive(Debug)]
pub struct Lease {
    meter: Meter,
    bytes: usize,
}

impl Lease {
    /// Sets the share to `bytes`, unless that would pass the limit.
    ///
    /// The last eighth is kept for small shares, so that one suspended enumerator cannot starve the other solvers.
    pub fn resize(&mut self, bytes: usize) -> Result<(), Stop> {
        let total = (self.meter.used() - self.bytes).saturating_add(bytes);
        let kept = if bytes > self.meter.limit / 8 { self.meter.limit / 8 } else { 0 };
        if bytes > self.bytes && total > self.meter.limit - kept {
            return Err(Stop::Memory);
        }
        self.meter.used.store(total, Relaxed);
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.meter.used.fetch_sub(self.bytes, Relaxed);
    }
}

/// The bounds on a slice of work.
#[derive(Clone, Debug)]
pub struct Limits {
    deadline: Instant,
    /// The end of the whole call. Finishing touches may run past `deadline`, but never past this.
    final_deadline: Instant,
    cancel: Cancel,
    meter: Meter,
    work: Cell<usize>,
}

impl Limits {
    pub fn new(time: Duration, cancel: Cancel, meter: Meter) -> Limits {
        let deadline = Instant::now() + time.min(FOREVER);
        Limits { deadline, final_deadline: deadline, cancel, meter, work: Cell::new(0) }
    }

    /// A limit on time alone.
    pub fn for_time(time: Duration) -> Limits {
        Limits::new(time, Cancel::new(), Meter::new(usize::MAX))
    }

    /// A slice of these limits that ends after `time` at the latest.
    pub fn slice(&self, time: Duration) -> Limits {
        Limits { deadline: self.deadline.min(Instant::now() + time.min(FOREVER)), ..self.clone() }
    }

    /// These limits with up to `time` more, for work that is cheaper to finish than to begin again.
    pub fn with_grace(&self, time: Duration) -> Limits {
        Limits { deadline: self.final_deadline.min(self.deadline + time.min(FOREVER)), ..self.clone() }
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn alarm(&self) -> Alarm {
        Alarm(Some((self.final_deadline, self.cancel.clone())))
    }

    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    /// Reads the flag and the clock.
    pub fn check(&self) -> Result<(), Stop> {
        if self.cancel.is_requested() {
            Err(Stop::Cancelled)
        } else if Instant::now() >= self.deadline {
            Err(Stop::Time)
        } else {
            Ok(())
        }
    }

    /// [`Limits::check`] for hot loops: counts `work`, in units of some nanoseconds, and checks now and then.
    #[inline]
    pub fn tick(&self, work: usize) -> Result<(), Stop> {
        let total = self.work.get() + work;
        if total < WORK_PER_CHECK {
            self.work.set(total);
            return Ok(());
        }
        self.work.set(0);
        self.check()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leases_share_one_limit_and_give_it_back() {
        let meter = Meter::new(100);
        let (mut first, mut second) = (meter.lease(), meter.lease());
        assert_eq!(first.resize(70), Ok(()));
        assert_eq!(second.resize(20), Err(Stop::Memory));
        assert_eq!((first.resize(88), second.resize(12)), (Ok(()), Ok(())));
        drop(first);
        assert_eq!(second.resize(88), Ok(()));
        assert_eq!(meter.used(), 88);
    }

    #[test]
    fn grace_outlasts_the_slice_but_not_the_call() {
        let hour = Duration::from_secs(3600);
        let spent = Limits::for_time(hour).slice(Duration::ZERO);
        assert_eq!(spent.check(), Err(Stop::Time));
        assert_eq!(spent.with_grace(hour).check(), Ok(()));
        assert_eq!(Limits::for_time(Duration::ZERO).with_grace(hour).check(), Err(Stop::Time));
    }

    #[test]
    fn a_cancel_is_told_from_a_timeout() {
        let limits = Limits::for_time(Duration::ZERO);
        limits.cancel().request();
        assert_eq!(limits.tick(WORK_PER_CHECK), Err(Stop::Cancelled));
    }
}

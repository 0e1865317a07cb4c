//! A flat buffer for banks and tables that may grow to gigabytes.
//!
//! While small it lives on the heap. Past a huge page it is a mapping of its own: growth moves page tables and copies
//! nothing, huge pages save most TLB misses, and freeing a gigabyte takes milliseconds.

use std::alloc::{Layout, handle_alloc_error};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::{NonNull, null_mut};

use bytemuck::Pod;

const HUGE_PAGE: usize = 2 << 20;
const LEAST_CAPACITY: usize = 16;

/// Like a `Vec` of plain data. Capacity that was never used costs no memory once the buffer is large.
pub struct Pages<T: Pod> {
    start: NonNull<T>,
    length: usize,
    capacity: usize,
    /// The size of the mapping, or 0 while the items are on the heap.
    mapped_bytes: usize,
    /// In a mapping, no item past both this and `length` was ever written, so those are still zero.
    written: usize,
}

// SAFETY: the buffer owns its memory as a `Vec` does.
unsafe impl<T: Pod + Send> Send for Pages<T> {}
// SAFETY: as above.
unsafe impl<T: Pod + Sync> Sync for Pages<T> {}

impl<T: Pod> Pages<T> {
    pub const fn new() -> Self {
        const { assert!(size_of::<T>() > 0) };
        Pages { start: NonNull::dangling(), length: 0, capacity: 0, mapped_bytes: 0, written: 0 }
    }

    /// `length` zeros. If large, they cost no time or memory until they are touched.
    pub fn zeroed(length: usize) -> Self {
        let mut pages = Self::new();
        pages.resize(length, T::zeroed());
        pages
    }

    /// The memory that has been used, for a [`Lease`](crate::limits::Lease).
    pub fn bytes(&self) -> usize {
        match self.mapped_bytes {
            0 => self.capacity * size_of::<T>(),
            _ => (self.written.max(self.length) * size_of::<T>()).next_multiple_of(HUGE_PAGE),
        }
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.extend_from_slice(&[item]);
    }

    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T]) {
        self.reserve(items.len());
        // SAFETY: there is room, and `items` cannot lie in a buffer that is borrowed mutably.
        unsafe { self.start.add(self.length).as_ptr().copy_from_nonoverlapping(items.as_ptr(), items.len()) };
        self.length += items.len();
    }

    #[inline]
    pub fn resize(&mut self, length: usize, item: T) {
        if length <= self.length {
            return self.truncate(length);
        }
        self.reserve(length - self.length);
        let fresh_pages_will_do = self.mapped_bytes > 0 && bytemuck::bytes_of(&item).iter().all(|&byte| byte == 0);
        for index in self.length..if fresh_pages_will_do { length.min(self.written) } else { length } {
            // SAFETY: the index is below the capacity.
            unsafe { self.start.add(index).write(item) };
        }
        self.length = length;
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.written = self.written.max(self.length);
        self.length = self.length.min(length);
    }

    /// Keeps the memory. Assign a new buffer to give it back.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    #[inline]
    pub fn reserve(&mut self, more: usize) {
        if more > self.capacity - self.length {
            self.grow(self.length.saturating_add(more));
        }
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        let capacity = needed.max(2 * self.capacity).max(LEAST_CAPACITY);
        let layout = Layout::array::<T>(capacity).expect("a buffer's size fits in an address");
        if self.mapped_bytes > 0 {
            // SAFETY: the mapping is ours, and no reference into it is live.
            let remap = |bytes| unsafe {
                libc::mremap(self.start.as_ptr().cast(), self.mapped_bytes, bytes, libc::MREMAP_MAYMOVE)
            };
            (self.start, self.mapped_bytes) = mapping(layout, remap);
            self.capacity = self.mapped_bytes / size_of::<T>();
            return;
        }
        let mut larger = Self::new();
        if layout.size() < HUGE_PAGE {
            let mut heap = ManuallyDrop::new(Vec::<T>::with_capacity(capacity));
            (larger.start, larger.capacity) =
                (NonNull::new(heap.as_mut_ptr()).expect("a Vec is not null"), heap.capacity());
        } else {
            let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
            // SAFETY: a new anonymous mapping overlaps nothing.
            (larger.start, larger.mapped_bytes) =
                mapping(layout, |bytes| unsafe { libc::mmap(null_mut(), bytes, access, kind, -1, 0) });
            larger.capacity = larger.mapped_bytes / size_of::<T>();
        }
        larger.extend_from_slice(self);
        *self = larger;
    }
}

/// Has `map` make room for `layout` in whole huge pages, and returns the start and the size.
fn mapping<T>(layout: Layout, map: impl FnOnce(usize) -> *mut libc::c_void) -> (NonNull<T>, usize) {
    let bytes = layout.size().next_multiple_of(HUGE_PAGE);
    let start = map(bytes);
    let Some(items) = NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED) else {
        handle_alloc_error(layout)
    };
    // SAFETY: the range is the mapping, and this advice changes no contents.
    unsafe { libc::madvise(start, bytes, libc::MADV_HUGEPAGE) };
    (items, bytes)
}

impl<T: Pod> Drop for Pages<T> {
    fn drop(&mut self) {
        // SAFETY: the memory came from `mmap` or from a `Vec` of this capacity, as `mapped_bytes` tells.
        unsafe {
            match self.mapped_bytes {
                0 => drop(Vec::from_raw_parts(self.start.as_ptr(), 0, self.capacity)),
                bytes => drop(libc::munmap(self.start.as_ptr().cast(), bytes)),
            }
        }
    }
}

impl<T: Pod> Deref for Pages<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `length` items were written, or are fresh pages, and zeros are a valid `Pod`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.length) }
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.length) }
    }
}

impl<T: Pod> Clone for Pages<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::new();
        copy.extend_from_slice(self);
        copy
    }
}

impl<T: Pod> Default for Pages<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Pod + std::fmt::Debug> std::fmt::Debug for Pages<T> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_survive_the_move_to_a_mapping_and_its_growth() {
        let mut pages = Pages::new();
        (0..2_000_000u32).for_each(|number| pages.push([number; 3]));
        assert!(pages.iter().copied().eq((0..2_000_000).map(|number| [number; 3])));
        assert_eq!(pages.bytes(), 12 * HUGE_PAGE);
    }

    #[test]
    fn regrowth_shows_no_old_items() {
        for length in [100, HUGE_PAGE] {
            let mut pages = Pages::<u64>::zeroed(length);
            pages.fill(7);
            pages.truncate(1);
            pages.resize(3 * length, 0);
            pages.resize(3 * length + 2, 1);
            assert_eq!(pages.iter().sum::<u64>(), 9);
        }
    }
}

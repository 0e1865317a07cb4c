//! A flat hash table of ids, for millions of entries that are stored elsewhere.

use crate::limits::{Limits, Stop};
use crate::sys::pages::Pages;

/// Open addressing. A slot holds the high half of a hash and an id plus one, and the hash's top bits give its home.
#[derive(Debug)]
pub struct IdTable {
    slots: Pages<u64>,
    shift: u32,
    count: usize,
}

const FIRST_BITS: u32 = 6;
const HASH_HALF: u64 = !0 << 32;

/// A hash of words whose high half is well mixed.
#[inline]
pub fn hash_words(words: &[u64]) -> u64 {
    const KEYS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xd1b5_4a32_d192_ed03];
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        (product >> 64) as u64 ^ product as u64
    };
    let (pairs, rest) = words.as_chunks::<2>();
    // The products do not depend on each other, so they overlap in the processor.
    let mix = |state: u64, [a, b]: &[u64; 2]| state.rotate_left(23).wrapping_add(fold(a ^ KEYS[0], b ^ KEYS[1]));
    fold(pairs.iter().fold(rest.first().copied().unwrap_or(0), mix) ^ KEYS[1], KEYS[0]).wrapping_mul(KEYS[1])
}

impl Default for IdTable {
    fn default() -> IdTable {
        IdTable { slots: Pages::zeroed(1 << FIRST_BITS), shift: 64 - FIRST_BITS, count: 0 }
    }
}

impl IdTable {
    /// The memory held, with what [`IdTable::reserve`] would take on top for `more` entries.
    pub fn bytes_with(&self, more: usize) -> usize {
        let wanted = self.slots_for(more);
        size_of::<u64>() * (self.slots.len() + if wanted > self.slots.len() { wanted } else { 0 })
    }

    fn slots_for(&self, more: usize) -> usize {
        (2 * (self.count + more)).next_power_of_two()
    }

    /// Makes room for `more` insertions. If it is stopped, the table is as it was.
    pub fn reserve(&mut self, more: usize, limits: &Limits) -> Result<(), Stop> {
        let wanted = self.slots_for(more);
        if wanted <= self.slots.len() {
            return Ok(());
        }
        let mut grown = IdTable { slots: Pages::zeroed(wanted), shift: 64 - wanted.ilog2(), count: self.count };
        for chunk in self.slots.chunks(1024) {
            limits.tick(chunk.len())?;
            for &slot in chunk.iter().filter(|&&slot| slot != 0) {
                let free = grown.probe(slot, |_| false).unwrap_err();
                grown.slots[free] = slot;
            }
        }
        *self = grown;
        Ok(())
    }

    /// Starts loading the slots of `hashes` together, so that the lookups that follow do not wait one by one.
    #[inline]
    pub fn touch(&self, hashes: &[u64]) {
        std::hint::black_box(hashes.iter().fold(0, |all, hash| all ^ self.slots[(hash >> self.shift) as usize]));
    }

    #[inline]
    pub fn find(&self, hash: u64, is_same: impl Fn(u32) -> bool) -> Option<u32> {
        self.probe(hash, is_same).ok()
    }

    /// Adds `id`, unless the same entry is there; then it gives that one's id. Room must have been reserved.
    #[inline]
    pub fn insert(&mut self, hash: u64, id: u32, is_same: impl Fn(u32) -> bool) -> Option<u32> {
        let probed = self.probe(hash, is_same);
        if let Err(free) = probed {
            self.slots[free] = hash & HASH_HALF | u64::from(id + 1);
            self.count += 1;
        }
        probed.ok()
    }

    /// The matching id, or else the free slot where it belongs.
    #[inline]
    fn probe(&self, hash: u64, is_same: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let slots = &self.slots[..];
        let mut at = (hash >> self.shift) as usize;
        loop {
            match slots[at] {
                0 => return Err(at),
                slot if (slot ^ hash) & HASH_HALF == 0 && is_same(slot as u32 - 1) => return Ok(slot as u32 - 1),
                _ => at = (at + 1) & (slots.len() - 1),
            }
        }
    }
}

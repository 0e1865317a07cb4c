//! Picks one of many changed programs, each with a chance that grows exponentially with its merit.
//!
//! That is the same as to add Gumbel noise to each merit and take the greatest, which vectorises.

use fastrand::Rng;

use super::{Block, Bytes, LANES, bytes};

const LARGEST_PROGRAM: f32 = 40.0;
/// Each low bit that is right, up to a row's first wrong one: the trace that a sum or a product leaves.
const PER_LOW_BIT: f32 = 0.35;
/// The square of the bits that agree beyond chance, over all bits: the trace that a bitwise operator leaves.
const PER_CORRELATION: f32 = 1.0;
const PER_NODE: f32 = -0.8;
const EXACT: f32 = 1000.0;
const NOISE: usize = 1024;

pub struct Chooser {
    noise: Vec<f32>,
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub block: usize,
    pub lane: usize,
    pub is_exact: bool,
}

impl Chooser {
    pub fn new(rng: &mut Rng) -> Chooser {
        Chooser { noise: (0..NOISE + LANES).map(|_| -(-rng.f32().max(1e-6).ln()).ln()).collect() }
    }

    /// A program's size is its block's and its lane's, added.
    #[inline(always)]
    pub fn choose(
        &self,
        rng: &mut Rng,
        target: &[Bytes],
        blocks: &[Block],
        block_sizes: impl Iterator<Item = f32>,
        lane_sizes: &[f32; LANES],
    ) -> Choice {
        let bits = 8.0 * target.len() as f32;
        let per_square = PER_CORRELATION / bits;
        let (mut best, mut best_blocks) = ([f32::MIN; LANES], [0u32; LANES]);
        for (index, (block, block_size)) in (0..).zip(blocks.iter().zip(block_sizes)) {
            let (low, wrong) = compare(target, block);
            let noise = &self.noise[rng.u32(..) as usize % NOISE..][..LANES];
            for lane in 0..LANES {
                let (size, bias) = (block_size + lane_sizes[lane], bits / 2.0 - f32::from(wrong[lane]));
                let merit = PER_LOW_BIT * f32::from(low[lane]) + per_square * bias * bias + PER_NODE * size;
                let merit = merit + noise[lane] + if wrong[lane] == 0 { EXACT } else { 0.0 };
                let is_better = (merit > best[lane]) & (size <= LARGEST_PROGRAM);
                best[lane] = if is_better { merit } else { best[lane] };
                best_blocks[lane] = if is_better { index } else { best_blocks[lane] };
            }
        }
        let lane = (1..LANES).fold(0, |most, lane| if best[lane] > best[most] { lane } else { most });
        Choice { block: best_blocks[lane] as usize, lane, is_exact: best[lane] > EXACT / 2.0 }
    }
}

/// For each lane, over all rows: the right bits below each row's first wrong one, and the wrong bits.
#[inline(always)]
fn compare(target: &[Bytes], block: &Block) -> ([u8; LANES], [u8; LANES]) {
    let (mut low, mut wrong) = ([0u8; LANES], [0u8; LANES]);
    for (wanted, actual) in target.iter().zip(block) {
        for lane in 0..LANES {
            let difference = bytes(wanted)[lane] ^ bytes(actual)[lane];
            low[lane] = low[lane].wrapping_add(difference.trailing_zeros() as u8);
            wrong[lane] = wrong[lane].wrapping_add(difference.count_ones() as u8);
        }
    }
    (low, wrong)
}

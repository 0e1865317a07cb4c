//! The spans of time that hazards are estimated over. They shrink geometrically towards zero, since run times vary
//! over many orders of magnitude.

pub(super) const BINS: usize = 16;

/// The ends of the later bins. The last few are closer, since long turns compete for the budget.
const LATE_ENDS: [f32; 11] = [1. / 256., 1. / 128., 1. / 64., 1. / 32., 0.0625, 0.125, 0.25, 0.36, 0.5, 0.71, 1.];
const EARLY_BINS: usize = BINS - LATE_ENDS.len();
/// The first bin ends this soon, which is about the least that a solver can do anything in.
const FIRST_END_SECONDS: f64 = 2e-4;

pub(super) struct Grid {
    /// The seconds in a share of 1.
    pub seconds: f64,
    /// Bin `i` runs from `edges[i]` to `edges[i + 1]`.
    pub edges: [f32; BINS + 1],
    /// The width of each bin, in doublings of time.
    pub octaves: [f32; BINS],
}

impl Grid {
    pub fn new(seconds: f64) -> Self {
        let first = ((FIRST_END_SECONDS / seconds) as f32).clamp(1e-12, LATE_ENDS[0] / 32.0);
        let growth = (LATE_ENDS[0] / first).powf(1.0 / EARLY_BINS as f32);
        let edges: [f32; BINS + 1] = std::array::from_fn(|index| match index {
            0 => 0.0,
            1..=EARLY_BINS => first * growth.powi(index as i32 - 1),
            _ => LATE_ENDS[index - 1 - EARLY_BINS],
        });
        let octaves = std::array::from_fn(|bin| if bin == 0 { growth } else { edges[bin + 1] / edges[bin] }.log2());
        Self { seconds, edges, octaves }
    }

    pub fn share(&self, seconds: impl Into<f64>) -> f32 {
        (seconds.into() / self.seconds).min(1e6) as f32
    }

    /// The bin that holds `time`, and how much of that bin lies before it.
    pub fn locate(&self, time: f32) -> (usize, f32) {
        let bin = self.edges[1..].iter().map(|&edge| u32::from(edge < time)).sum::<u32>() as usize;
        let bin = bin.min(BINS - 1);
        (bin, ((time - self.edges[bin]) / self.width(bin)).min(1.0))
    }

    pub fn width(&self, bin: usize) -> f32 {
        self.edges[bin + 1] - self.edges[bin]
    }

    /// For an influence that falls by `e` over `reach` octaves, what survives from each bin to the next.
    pub fn decays(&self, reach: f32) -> [f32; BINS - 1] {
        std::array::from_fn(|bin| (-(self.octaves[bin] + self.octaves[bin + 1]) / (2.0 * reach)).exp())
    }
}

//! Finds the queries most like a new one.
//!
//! Features are put on a logarithmic scale and divided by their spread, so that no unit dominates. Old records seem
//! further away than they are, which lets the policy follow a stream that changes.

use crate::select::{Features, History, Record};

const NEAREST: usize = 48;
const RECENT: usize = 192;
/// How many records, evenly spaced through the history, the spread of each feature is taken from.
const SPREAD_SAMPLES: usize = 48;
/// The scale is linear below the inverse of this.
const MAGNIFICATION: f32 = 16.0;
/// No one feature counts for more than this many variances.
const GREATEST_TERM: f32 = 5.0;
/// What another class of problem adds to the squared distance, where 1 is that between unrelated queries.
const OTHER_CLASS: f32 = 0.5;
/// What each later record adds to the squared distance, and the factor by which it stretches it.
const AGE_SHIFT: f32 = 1e-5;
const AGE_STRETCH: f32 = 1e-3;
const LANES: usize = 8;

pub(super) struct Neighbour<'a> {
    pub record: &'a Record,
    /// About 1 for an unrelated query.
    pub distance: f32,
}

pub(super) struct Neighbours<'a> {
    /// Nearest first.
    pub nearest: Vec<Neighbour<'a>>,
    /// The latest records of the query's class, newest first.
    pub kin: Vec<&'a Record>,
    /// The latest records of other classes.
    pub strangers: Vec<&'a Record>,
}

impl<'a> Neighbours<'a> {
    pub fn find(history: &'a History, features: &Features) -> Self {
        let records: Vec<&Record> = history.records().rev().collect();
        let metric = Metric::new(&records, features);
        let rank = |(age, record): (usize, &&Record)| {
            let apart = if record.features.class == features.class { 0.0 } else { OTHER_CLASS };
            let squared = metric.squared_distance(&record.features.values) + apart;
            let aged = squared + age as f32 * (AGE_SHIFT + AGE_STRETCH * squared);
            // Floats that are not negative sort as their bits do.
            u64::from(aged.to_bits()) << 32 | age as u64
        };
        let mut ranks: Vec<u64> = records.iter().enumerate().map(rank).collect();
        if ranks.len() > NEAREST {
            ranks.select_nth_unstable(NEAREST);
            ranks.truncate(NEAREST);
        }
        ranks.sort_unstable();
        let neighbour = |rank: u64| Neighbour {
            record: records[rank as u32 as usize],
            distance: f32::from_bits((rank >> 32) as u32).sqrt(),
        };
        let is_kin = |record: &&Record| record.features.class == features.class;
        Self {
            nearest: ranks.into_iter().map(neighbour).collect(),
            kin: records.iter().copied().filter(is_kin).take(RECENT).collect(),
            strangers: records.iter().copied().take(RECENT).filter(|record| !is_kin(record)).collect(),
        }
    }
}

/// Distance from one query.
struct Metric {
    origin: Vec<f32>,
    /// The inverse of each feature's variance.
    weights: Vec<f32>,
    /// The sum of terms between unrelated queries.
    usual_sum: f32,
}

impl Metric {
    fn new(records: &[&Record], query: &Features) -> Self {
        let origin: Vec<f32> = query.values.iter().copied().map(logarithm).collect();
        let (mut sums, mut squares) = (vec![0.0; origin.len()], vec![0.0; origin.len()]);
        // The query is a sample too, at an offset of zero.
        let mut count = 1.0;
        for record in records.iter().step_by(records.len().div_ceil(SPREAD_SAMPLES).max(1)) {
            let offsets = record.features.values.iter().zip(&origin).map(|(&value, origin)| logarithm(value) - origin);
            for ((sum, square), offset) in sums.iter_mut().zip(&mut squares).zip(offsets) {
                *sum += offset;
                *square += offset * offset;
            }
            count += 1.0;
        }
        let variances = sums.iter().zip(&squares).map(|(sum, square)| square / count - (sum / count).powi(2));
        let weights: Vec<f32> = variances.map(|variance: f32| 1.0 / variance.max(1.0)).collect();
        let varying = weights.iter().filter(|&&weight| weight < 1.0).count();
        Self { origin, weights, usual_sum: 2.0 * varying.max(1) as f32 }
    }

    fn squared_distance(&self, values: &[f32]) -> f32 {
        let term = |value: f32, origin: f32, weight: f32| {
            let term = (logarithm(value) - origin).powi(2) * weight;
            if term < GREATEST_TERM { term } else { GREATEST_TERM }
        };
        let [values, origin, weights] = [values, &self.origin, &self.weights].map(<[f32]>::as_chunks::<LANES>);
        // Separate sums let the compiler use vector instructions.
        let mut sums = [0.0; LANES];
        for ((values, origin), weights) in values.0.iter().zip(origin.0).zip(weights.0) {
            sums = std::array::from_fn(|lane| sums[lane] + term(values[lane], origin[lane], weights[lane]));
        }
        let rest = values.1.iter().zip(origin.1).zip(weights.1).map(|((&a, &b), &weight)| term(a, b, weight));
        (sums.iter().sum::<f32>() + rest.sum::<f32>()) / self.usual_sum
    }
}

/// A signed logarithm, in units of 2^-23 doublings: a float's bits are a piecewise linear logarithm of its value.
fn logarithm(value: f32) -> f32 {
    let bits = (1.0 + value.abs() * MAGNIFICATION).to_bits() - 1.0f32.to_bits();
    (bits as i32 as f32).copysign(value)
}

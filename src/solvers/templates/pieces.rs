//! Integer examples that come from a few linear pieces: finds the planes by random samples, then a tree between them.

use fastrand::Rng;
use num_integer::Integer;

use crate::limits::{Limits, Stop};
use crate::search::tree::{self, Tree};
use crate::term::{Comparison, Linear, Problem, Relation, Sort, TermId, Terms};
use crate::verify::Examples;

const MOST_PARAMETERS: usize = 8;
const MOST_EXAMPLES: usize = 512;

const ROWS_PER_PLANE: usize = 4;

/// Samples drawn in search of one plane. It is enough for a piece of three parameters that has a sixth of the rows.
const SAMPLES: usize = 4000;

/// The directions that conditions may have: all small coefficients, as far as this count allows.
const MOST_SLOPES: usize = 800;

/// A coefficient for each parameter, and last the constant.
type Plane = Vec<i64>;

/// Each row has the inputs, a 1 and the output.
pub struct Pieces {
    rows: Vec<Vec<i64>>,
    parameters: Vec<TermId>,
    planes: Vec<Plane>,
    rng: Rng,
}

fn dot(plane: &[i64], row: &[i64]) -> i128 {
    plane.iter().zip(row).map(|(&a, &b)| i128::from(a) * i128::from(b)).sum()
}

fn rows_where(rows: &[Vec<i64>], holds: impl Fn(&[i64]) -> bool) -> Vec<u64> {
    rows.chunks(64).map(|chunk| chunk.iter().rev().fold(0, |word, row| word << 1 | u64::from(holds(row)))).collect()
}

fn lies_on(plane: &Plane, row: &[i64]) -> bool {
    dot(plane, row) == row[plane.len()].into()
}

/// A plane with integer coefficients through `sample`, by elimination. Free coefficients are zero.
fn plane_through(sample: &[&Vec<i64>]) -> Option<Plane> {
    let width = sample[0].len() - 1;
    let mut rows: Vec<Vec<i64>> = sample.iter().map(|&row| row.clone()).collect();
    let mut pivots = Vec::new();
    // The constant goes first, so that few rows give a constant plane.
    for column in (0..width).rev() {
        let Some(found) = (pivots.len()..rows.len()).find(|&at| rows[at][column] != 0) else { continue };
        rows.swap(pivots.len(), found);
        let pivot = rows[pivots.len()].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|&(at, _)| at != pivots.len()) {
            let factor = row[column];
            for (cell, &above) in row.iter_mut().zip(&pivot) {
                *cell = cell.checked_mul(pivot[column])?.checked_sub(above.checked_mul(factor)?)?.max(-i64::MAX);
            }
            let divisor = row.iter().fold(0, |divisor: i64, cell| divisor.gcd(cell)).max(1);
            row.iter_mut().for_each(|cell| *cell /= divisor);
        }
        pivots.push(column);
    }
    let mut plane = vec![0; width];
    for (row, column) in rows.iter().zip(pivots) {
        plane[column] = i32::try_from(row[width] / row[column]).ok()?.into();
    }
    sample.iter().all(|row| lies_on(&plane, row)).then_some(plane)
}

impl Pieces {
    /// `None` unless the problem is one integer function of integers, given by a modest number of small examples.
    pub fn of(terms: &Terms, problem: &Problem) -> Option<Pieces> {
        let [function] = problem.functions[..] else { return None };
        let parameters = terms[function].parameters.clone();
        let is_integer =
            terms[function].sort == Sort::Int && parameters.iter().all(|&own| terms.sort(own) == Sort::Int);
        if !is_integer || parameters.len() > MOST_PARAMETERS || !(1..=MOST_EXAMPLES).contains(&problem.clauses.len()) {
            return None;
        }
        let examples = Examples::among(terms, function, &problem.clauses);
        let small = |value: &crate::term::Value| i32::try_from(value.as_int()?).ok().map(i64::from);
        let row = |(inputs, output): (&Vec<_>, _)| inputs.iter().map(small).chain([Some(1), small(output)]).collect();
        let rows: Vec<Vec<i64>> = examples.inputs.iter().zip(&examples.outputs).map(row).collect::<Option<_>>()?;
        (rows.len() == problem.clauses.len()).then(|| Pieces {
            rows,
            parameters,
            planes: Vec::new(),
            rng: Rng::with_seed(1),
        })
    }

    /// A body that meets the examples, unless they contradict each other or need so many planes that a fit means nothing.
    pub fn solve(&mut self, terms: &mut Terms, limits: &Limits) -> Result<Option<TermId>, Stop> {
        while let Some(plane) = self.next_plane(limits)? {
            if self.planes.len() > self.rows.len() / ROWS_PER_PLANE {
                return Ok(None);
            }
            self.planes.push(plane);
        }
        let leaves: Vec<_> =
            self.planes.iter().map(|plane| rows_where(&self.rows, |row| lies_on(plane, row))).collect();
        let conditions = if leaves.len() > 1 { self.half_spaces(limits)? } else { Vec::new() };
        let leaves: Vec<&[u64]> = leaves.iter().map(Vec::as_slice).collect();
        let truths: Vec<&[u64]> = conditions.iter().map(|(_, truth)| truth.as_slice()).collect();
        let tree = tree::learn(&tree::all_rows(self.rows.len()), &leaves, &truths, self.rows.len(), limits)?;
        Ok(tree.map(|tree| self.term(terms, &tree, &conditions)))
    }

    /// The plane that has the most of the rows still open, less those that any plane could have.
    fn next_plane(&mut self, limits: &Limits) -> Result<Option<Plane>, Stop> {
        let open: Vec<&Vec<i64>> =
            self.rows.iter().filter(|row| !self.planes.iter().any(|own| lies_on(own, row))).collect();
        let (mut best, mut samples) = (None, SAMPLES);
        let mut drawn = 0;
        while drawn < samples && !open.is_empty() {
            limits.tick(open.len() * 4 + 200)?;
            let size = if drawn % 8 == 0 { 1 } else { self.parameters.len() + 1 };
            drawn += 1;
            let sample: Vec<&Vec<i64>> = (0..size).map(|_| open[self.rng.usize(..open.len())]).collect();
            let Some(plane) = plane_through(&sample) else { continue };
            let covered = open.iter().filter(|row| lies_on(&plane, row)).count();
            let slopes = &plane[..self.parameters.len()];
            let evidence = covered as i64 - slopes.iter().filter(|&&slope| slope != 0).count() as i64;
            let merit = (evidence, -slopes.iter().map(|slope| slope.abs()).sum::<i64>());
            if best.as_ref().is_none_or(|(known, _)| merit > *known) {
                // Enough draws that a better plane would very likely have shown up.
                let chance = (covered as f64 / open.len() as f64).powi(self.parameters.len() as i32 + 1);
                (best, samples) = (Some((merit, plane)), SAMPLES.min(16 + (8.0 / chance).min(1e6) as usize));
            }
        }
        Ok(best.map(|(_, plane)| plane))
    }

    /// Conditions `plane ≤ 0` with the rows where they hold, the simplest first.
    fn half_spaces(&self, limits: &Limits) -> Result<Vec<(Plane, Vec<u64>)>, Stop> {
        let mut slopes: Vec<Plane> = vec![vec![0; self.parameters.len()]];
        let mut next = 0;
        while next < slopes.len() && slopes.len() < MOST_SLOPES {
            limits.tick(slopes.len())?;
            for (at, change) in (0..self.parameters.len()).flat_map(|at| [(at, 1), (at, -1)]) {
                let mut slope = slopes[next].clone();
                slope[at] += change;
                if slope.iter().find(|&&own| own != 0).is_some_and(|&first| (1..=4).contains(&first))
                    && !slopes.contains(&slope)
                {
                    slopes.push(slope);
                }
            }
            next += 1;
        }
        slopes.retain(|slope| slope.iter().fold(0, |divisor: i64, own| divisor.gcd(own)) == 1);
        let mut conditions = Vec::new();
        for slope in slopes.iter().take(MOST_SLOPES * 64 / self.rows.len().max(64)) {
            limits.tick(self.rows.len() * 16)?;
            let mut heights: Vec<(i64, usize)> =
                self.rows.iter().enumerate().map(|(at, row)| (dot(slope, row) as i64, at)).collect();
            heights.sort_unstable();
            let mut truth = vec![0; self.rows.len().div_ceil(64)];
            for &[(low, row), (high, _)] in heights.array_windows() {
                truth[row / 64] |= 1 << (row % 64);
                if low < high {
                    conditions.push(([&slope[..], &[-0.clamp(low, high - 1)]].concat(), truth.clone()));
                }
            }
        }
        Ok(conditions)
    }

    fn form(&self, plane: &Plane) -> Linear {
        let coefficients = self.parameters.iter().copied().zip(plane.iter().copied()).filter(|&(_, own)| own != 0);
        Linear { coefficients: coefficients.collect(), constant: plane[self.parameters.len()] }
    }

    fn term(&self, terms: &mut Terms, tree: &Tree, conditions: &[(Plane, Vec<u64>)]) -> TermId {
        match tree {
            Tree::Leaf(plane) => self.form(&self.planes[*plane]).to_term(terms),
            Tree::Split { condition, then, otherwise } => {
                let test = Comparison::new(self.form(&conditions[*condition].0), Relation::AtMostZero).to_term(terms);
                let [then, otherwise] = [then, otherwise].map(|branch| self.term(terms, branch, conditions));
                terms.ite(test, then, otherwise)
            }
        }
    }
}

//! Small finite domains, row by row.

use super::{Column, Layout, Pool};
use crate::term::{Sort, Terms};

/// Every combination of values for some sorts, numbered with the first sort changing fastest.
pub struct Domain {
    pub rows: usize,
    factors: Vec<(Sort, Vec<u64>)>,
}

impl Domain {
    /// The domain of `sorts`, if it has at most `most_rows` rows.
    pub fn of(terms: &Terms, pool: &mut Pool, sorts: &[Sort], most_rows: usize) -> Option<Domain> {
        const MOST_VALUES: usize = 1 << 16;
        let bits = sorts.iter().fold(0u32, |bits, sort| bits.saturating_add(sort.bits().unwrap_or(0)));
        1usize.checked_shl(bits).filter(|&rows| rows <= most_rows)?;
        let mut domain = Domain { rows: 1, factors: Vec::new() };
        for &sort in sorts {
            let values = terms.all_values(sort, (most_rows / domain.rows).min(MOST_VALUES))?;
            domain.rows *= values.len();
            domain.factors.push((sort, values.iter().map(|value| pool.cell(value)).collect()));
        }
        Some(domain)
    }

    /// One column for each sort, over `rows` rows from `start` on.
    pub fn columns(&self, start: usize, rows: usize) -> Vec<Column> {
        let mut period = 1;
        let column = |(sort, cells): &(Sort, Vec<u64>)| {
            let column = Layout::of(*sort, rows).tabulate(|row| Some(cells[(start + row) / period % cells.len()]));
            period *= cells.len();
            column
        };
        self.factors.iter().map(column).collect()
    }
}

//! The affine equations that all points so far satisfy.

use num_integer::Integer;

use super::vocabulary::Form;

/// Each row is the coefficients, then the constant, of a sum that is zero.
#[derive(Clone, Debug)]
pub struct Equations {
    rows: Vec<Vec<i64>>,
}

impl Equations {
    /// Those of one point, on the coordinates at `positions`.
    pub fn of(point: &[Option<i64>], positions: &[usize]) -> Equations {
        let row = |&position: &usize| {
            let mut row: Vec<i64> = (0..point.len()).map(|at| i64::from(at == position)).collect();
            row.push(point[position]?.checked_neg()?);
            Some(row)
        };
        Equations { rows: positions.iter().filter_map(row).collect() }
    }

    /// Keeps the equations that `point` satisfies too. One that overflows, or needs an unknown value, is dropped.
    pub fn add(&mut self, point: &[Option<i64>]) {
        let mut broken = Vec::new();
        self.rows.retain(|row| match residue(row, point) {
            Some(0) => true,
            residue => {
                broken.extend(residue.map(|residue| (row.clone(), residue)));
                false
            }
        });
        let Some(least) = (0..broken.len()).min_by_key(|&at| broken[at].1.unsigned_abs()) else { return };
        let pivot = broken.remove(least);
        self.rows.extend(broken.iter().filter_map(|other| cancel(&pivot, other)));
    }

    /// Each as a form and a constant whose sum is zero.
    pub fn iter(&self) -> impl Iterator<Item = (Form, i64)> {
        let split = self.rows.iter().filter_map(|row| row.split_last());
        split.map(|(&constant, coefficients)| (coefficients.iter().copied().enumerate().collect(), constant))
    }
}

fn residue(row: &[i64], point: &[Option<i64>]) -> Option<i64> {
    let mut products = row.iter().zip(point).filter(|(coefficient, _)| **coefficient != 0);
    products
        .try_fold(row[point.len()], |sum, (coefficient, value)| sum.checked_add(coefficient.checked_mul((*value)?)?))
}

/// The combination of two rows in which their residues cancel.
fn cancel((first, first_residue): &(Vec<i64>, i64), (second, second_residue): &(Vec<i64>, i64)) -> Option<Vec<i64>> {
    let product = |left: i64, right: i64| i128::from(left) * i128::from(right);
    let entry = |(&one, &other)| product(other, *first_residue).checked_sub(product(one, *second_residue));
    let row: Vec<i128> = first.iter().zip(second).map(entry).collect::<Option<_>>()?;
    let divisor = row.iter().fold(0, |divisor, entry| entry.gcd(&divisor));
    row.iter().map(|entry| i64::try_from(entry.checked_div(divisor)?).ok().filter(|&it| it != i64::MIN)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_exactly_the_equations_of_all_points() {
        let point = |x: i64, y: i64| [Some(x), Some(y), Some(2 * x - 3 * y + 5)];
        let mut equations = Equations::of(&point(0, 0), &[0, 1, 2]);
        [point(1, 4), point(2, 8), point(7, -1)].iter().for_each(|point| equations.add(point));
        let [row] = &equations.rows[..] else { panic!("{equations:?}") };
        assert_eq!(row.iter().map(|entry| entry * row[0].signum()).collect::<Vec<_>>(), [2, -3, -1, 5]);
        equations.add(&[Some(0), Some(0), None]);
        assert!(equations.rows.is_empty());
    }
}

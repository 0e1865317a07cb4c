//! Judging one whole candidate by the instances, for solvers that do not fit all of them at once.

use super::{Cegis, Instance, Site};
use crate::eval::{Column, Layout, Program};
use crate::limits::{Limits, Stop};
use crate::term::{TermId, Terms};

impl Cegis {
    /// The oldest instance that `bodies` fail. A candidate that fails none is worth submitting.
    pub fn violated(
        &mut self,
        terms: &mut Terms,
        bodies: &[TermId],
        limits: &Limits,
    ) -> Result<Option<&Instance>, Stop> {
        let mut outputs: Vec<(Layout, Column)> = Vec::new();
        for (function, &body) in bodies.iter().enumerate() {
            let (inputs, body) = (self.inputs(terms, function), terms.lower(body));
            let named: Vec<_> =
                inputs.parameters.iter().copied().zip(inputs.columns.iter().map(Vec::as_slice)).collect();
            let columns = Program::columns(terms, &mut self.pool, &[body], inputs.rows, &named);
            outputs.push((Layout::of(terms.sort(body), inputs.rows), columns.concat()));
        }
        let output = |site: Site, _| outputs[site.function].0.get(&outputs[site.function].1, site.row);
        for instance in &mut self.instances {
            limits.tick(8 * instance.steps())?;
            let mut candidates = vec![0];
            instance.retain(terms, &mut self.pool, &mut candidates, output);
            if candidates.is_empty() {
                return Ok(Some(instance));
            }
        }
        Ok(None)
    }
}

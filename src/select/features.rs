//! A query as the selector sees it: a vector of numbers.

use super::{Class, Error};

/// The longest feature vector.
pub const MAX_FEATURES: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    pub(super) values: Box<[f32]>,
    /// The problem's class of structure, which the prior is keyed by. The host's own vectors have none.
    pub(super) class: Option<Class>,
}

impl Features {
    /// The host's own vector. All the vectors of one history must have the same length.
    pub fn new(values: &[f64]) -> Result<Self, Error> {
        if values.len() > MAX_FEATURES {
            return Err(Error::PastLimit(format!(
                "{} features are more than the limit of {MAX_FEATURES}",
                values.len()
            )));
        }
        if let Some(index) = values.iter().position(|value| !value.is_finite()) {
            return Err(Error::Misuse(format!("feature {index} must be finite, but is {}", values[index])));
        }
        Ok(Self { values: values.iter().map(|&value| narrow(value)).collect(), class: None })
    }

    /// The same vector, known to be that of a problem of this class.
    pub fn in_class(self, class: Class) -> Self {
        Self { class: Some(class), ..self }
    }

    pub fn class(&self) -> Option<Class> {
        self.class
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }
}

/// The nearest finite `f32`.
pub(super) fn narrow(value: f64) -> f32 {
    (value as f32).clamp(f32::MIN, f32::MAX)
}

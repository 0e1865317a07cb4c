//! Why the selector refused something. A refusal changes nothing.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// A bad value from the caller.
    Misuse(String),
    /// A value past a stated limit.
    PastLimit(String),
    /// State bytes that are damaged, or in a newer format.
    BadState(String),
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Misuse(message) | Self::PastLimit(message) | Self::BadState(message)) = self;
        formatter.write_str(message)
    }
}

impl std::error::Error for Error {}

/// Refuses a time, cost or reward that is negative, infinite or NaN.
pub(crate) fn check_amount(what: &str, value: f64) -> Result<(), Error> {
    if value.is_finite() && value >= 0.0 {
        return Ok(());
    }
    Err(Error::Misuse(format!("{what} must be a finite number that is not negative, but is {value}")))
}

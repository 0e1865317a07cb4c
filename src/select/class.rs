//! The coarse structure of a problem, which the prior is keyed by. It is written like `examples/strings/grammar/small`.

use std::fmt;
use std::str::FromStr;

use super::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Examples,
    Horn,
    SingleInvocation,
    General,
}

/// A problem that mixes theories belongs to the last of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Theory {
    Bool,
    Arithmetic,
    BitVectors,
    Strings,
    Other,
}

impl Theory {
    pub const ALL: [Self; 5] = [Self::Bool, Self::Arithmetic, Self::BitVectors, Self::Strings, Self::Other];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class {
    pub(super) kind: Kind,
    pub(super) theory: Theory,
    pub(super) has_grammar: bool,
    pub(super) is_large: bool,
}

impl Class {
    /// The number that the state format stores.
    pub(super) fn code(self) -> u8 {
        u8::from(self.is_large) << 6 | (self.kind as u8) << 4 | (self.theory as u8) << 1 | u8::from(self.has_grammar)
    }

    pub(super) fn from_code(code: u8) -> Option<Self> {
        let kinds = [Kind::Examples, Kind::Horn, Kind::SingleInvocation, Kind::General];
        let (kind, theory) =
            (*kinds.get(usize::from((code & !(1 << 6)) >> 4))?, *Theory::ALL.get(usize::from(code >> 1 & 7))?);
        Some(Self { kind, theory, has_grammar: code & 1 == 1, is_large: code >> 6 == 1 })
    }

    pub(super) fn of_other_size(self) -> Self {
        Self { is_large: !self.is_large, ..self }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = ["examples", "horn", "single-invocation", "general"][self.kind as usize];
        let theory = ["bool", "arithmetic", "bit-vectors", "strings", "other"][self.theory as usize];
        let grammar = if self.has_grammar { "grammar" } else { "free" };
        write!(formatter, "{kind}/{theory}/{grammar}/{}", if self.is_large { "large" } else { "small" })
    }
}

impl FromStr for Class {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = (0..=u8::MAX).filter_map(Self::from_code).find(|class| class.to_string() == name);
        found.ok_or_else(|| Error::Misuse(format!("`{name}` is not a class of problem")))
    }
}

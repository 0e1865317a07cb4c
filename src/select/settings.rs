//! The choices that shape a policy. Each enum parses from the word that names it in the options.

use std::fmt;
use std::str::FromStr;

use super::Error;

macro_rules! named_choices {
    ($(#[$doc:meta])* $choice:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $choice { $($(#[$variant_doc])* $variant,)+ }

        impl $choice {
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl FromStr for $choice {
            type Err = Error;

            fn from_str(word: &str) -> Result<Self, Error> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(Error::Misuse(format!("expected one of {}, but found `{word}`", [$($word),+].join(", ")))),
                }
            }
        }

        impl fmt::Display for $choice {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.pad(match self { $(Self::$variant => $word,)+ })
            }
        }
    };
}

named_choices! {
    /// How solvers are chosen.
    Policy {
        /// A schedule, from how solvers fared on similar queries.
        Default = "default",
        /// The paper's single k-NN.
        Knn = "knn",
        /// The paper's two layers: a model, then that model's prompt.
        KnnDouble = "knn-double",
    }
}

named_choices! {
    /// How the paper's policies divide the budgets.
    Budgets {
        /// From an exponential distribution fitted to each solver's nearest samples.
        Fitted = "fitted",
        /// In equal shares.
        Linear = "linear",
    }
}

named_choices! {
    /// What an answer is worth.
    Reward {
        Time = "time",
        Cost = "cost",
        Binary = "binary",
    }
}

impl Reward {
    /// The paper's reward for an answer that took `seconds` of `time_limit` and `cost` of `cost_limit`.
    pub fn of_answer(self, seconds: f64, time_limit: f64, cost: f64, cost_limit: f64) -> f64 {
        let unspent = |used: f64, limit: f64| if used == 0.0 { 1.0 } else { (1.0 - used / limit).max(0.0) };
        match self {
            Self::Time => unspent(seconds, time_limit).powi(4),
            Self::Cost => unspent(cost, cost_limit).powi(4),
            Self::Binary => 1.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub policy: Policy,
    pub budgets: Budgets,
    pub reward: Reward,
    /// The number of neighbours, at least 1.
    pub k: usize,
    /// The chance, above 0 and below 1, that a fitted budget may cut off an answer.
    pub delta: f64,
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { policy: Policy::Default, budgets: Budgets::Fitted, reward: Reward::Time, k: 15, delta: 0.05, seed: 0 }
    }
}

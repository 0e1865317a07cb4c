//! What terms mean: operators on exact values, lifted to columns of many rows.
//!
//! Each operator is written once, generically over machine words and big numbers (`bits`, `number`, `text`,
//! `regex`, `exact`). A [`Program`] runs a term over whole columns, and [`value_at`] gives one exact value. Where the
//! standard fixes no value, as for `(div x 0)`, the result is unknown, and nothing may be concluded from it.

mod bits;
mod column;
mod domain;
mod exact;
mod fold;
mod interpret;
mod kernel;
mod number;
mod pool;
mod program;
mod regex;
mod sample;
mod step;
pub mod text;
mod vectors;

pub use column::{Cell, Column, Layout, set_rows};
pub use domain::Domain;
pub use fold::{fold, unroll};
pub use interpret::{Assignment, closed_value, value_at, values_at};
pub use kernel::Kernel;
pub use pool::Pool;
pub use program::Program;
pub use sample::Sampler;
pub use step::Step;
pub use vectors::Vectors;

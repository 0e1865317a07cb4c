//! Terms, declarations, problems and responses as text.

mod declarations;
mod literals;
mod names;
mod outline;
mod print;
mod problem_text;
mod response;
mod sharing;

pub use declarations::{Declared, declarations};
pub use outline::outline_text;
pub use print::{Naming, Printer};
pub use problem_text::problem_text;
pub use response::{body_text, definition_text, fail_word, infeasible_word, response};

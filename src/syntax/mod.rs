//! Text to problem and back: SyGuS-IF 1 and 2.1, SMT-LIB Horn files, answers and values.

mod declarations;
mod literals;
mod names;
mod operators;
mod print;
mod problem_text;
mod response;
mod sharing;

pub use declarations::{Declared, declarations};
pub use print::{Naming, Printer};
pub use problem_text::problem_text;
pub use response::{body_text, definition_text, fail_word, infeasible_word, response};

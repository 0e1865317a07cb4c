//! Text to problem and back: SyGuS-IF 1 and 2.1, SMT-LIB Horn files, answers and values.

mod lexer;
mod operators;
mod read;
mod refutation;
mod script;
mod values;
mod write;

pub use read::{parse_answer, parse_child_answer};
pub use refutation::parse_refutation;
pub use script::{MAX_TEXT_BYTES, Parsed, Script, parse};
pub use values::parse_values;
pub use write::*;

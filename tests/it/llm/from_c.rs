//! A model behind the C API's callback.

use std::process::Command;

use crate::c_api::build;
use crate::support::run;

#[test]
fn the_example_repairs_an_answer_and_is_charged_what_its_callback_counts() {
    let output = run(&mut Command::new(build("c-examples/model_callback.c".as_ref())), "").output();
    assert_eq!(output, "(\n(define-fun f ((x Int)) Int (* 2 x))\n)\n2 calls, cost 420\n");
}

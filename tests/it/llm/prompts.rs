//! What is sent: each style's recorded conversation, and the examples that prompts draw on.

use cyanea::{Budget, Cancel, Observation, Outcome, Query, Selector};

use super::{DOUBLE, DOUBLE_ANSWER, MAX, MAX_ANSWER, Scripted, solve_on};
use crate::support::{config, files, scratch};

const CLAMP: &str = "(set-logic LIA)
    (synth-fun clamp ((x Int) (top Int)) Int ((I Int) (B Bool)) ((I Int (x top 0 (ite B I I))) (B Bool ((<= I I)))))
    (declare-var x Int) (declare-var top Int)
    (constraint (=> (<= x top) (= (clamp x top) x)))
    (define-fun fits ((a Int) (b Int)) Bool (<= a b))
    (constraint (or (fits x top) (= (clamp x top) top)))
    (constraint (= (clamp 9 (- 1)) (- 1)))";

#[test]
fn each_style_says_what_is_recorded() {
    let folder = scratch("llm-prompts");
    let mut changed = Vec::new();
    for style in 1..=6 {
        let replies = [
            "(defun clamp (x top) (min x top))",
            "(define-fun clamp ((x Int) (top Int)) Int (min x top))",
            "(define-fun clamp ((x Int) (top Int)) Int (ite (<= x top) x top))",
        ];
        let model = Scripted::saying(&[("solvers", &format!("m-p{style}"))], &replies[usize::from(style == 4)..]);
        assert_eq!(model.solve(CLAMP).outcome, Outcome::Solved);
        let messages = model.asked.all().pop().unwrap().messages;
        let text: String =
            messages.iter().flat_map(|it| [format!("=== {:?}\n", it.role), it.text.clone(), "\n".into()]).collect();
        let name = format!("p{style}.txt");
        std::fs::write(folder.join(&name), &text).unwrap();
        if std::fs::read_to_string(format!("tests/it/llm/prompts/{name}")).ok() != Some(text) {
            changed.push(name);
        }
    }
    assert!(changed.is_empty(), "{changed:?} changed; if that is meant, copy them from {}", folder.display());
}

#[test]
fn every_kind_of_problem_is_put_to_a_model_in_both_forms() {
    let mut served = 0;
    for path in files("tests/cases", "sl") {
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        let Ok(query) = Query::parse(&text) else { continue };
        if query.problem().unwrap().1.functions.is_empty() {
            continue;
        }
        for solver in ["m-p2", "m-p4"] {
            let model = Scripted::saying(&[("solvers", solver)], &["No."]);
            let response = model.solve(&text);
            assert!(response.detail.contains("repeated"), "{}: {}", path.display(), response.detail);
            assert!(model.asked.all()[0].last().contains("(synth-fun "));
        }
        served += 1;
    }
    assert!(served >= 10);
}

fn shift(name: &str, amount: u32) -> (String, String) {
    let problem = format!(
        "(set-logic BV) (synth-fun {name} ((w (_ BitVec 8))) (_ BitVec 8)) (constraint (= ({name} #x00) #x0{amount}))"
    );
    (problem, format!("(define-fun {name} ((w (_ BitVec 8))) (_ BitVec 8) (bvadd w #x0{amount}))"))
}

#[test]
fn the_three_nearest_solved_problems_are_shown_with_their_translations() {
    let near = ["near1", "near2", "near3", "asked"].map(|name| shift(name, 1));
    let everything = near.iter().fold(MAX_ANSWER.to_owned(), |all, (_, answer)| all + answer);
    for place in ["memory", "state"] {
        let model = Scripted::saying(&[("solvers", "m-p2"), ("llm.examples", place)], &[&everything]);
        for problem in [&near[0].0, &near[1].0, &near[2].0, &near[2].0, MAX, &near[3].0] {
            assert_eq!(model.solve(problem).outcome, Outcome::Solved);
        }
        let messages = model.asked.all().pop().unwrap().messages;
        assert_eq!(messages[0].text.matches("A solved example").count(), 3);
        for (name, (_, answer)) in ["near1", "near2", "near3"].iter().zip(&near) {
            assert!(messages[0].text.contains(answer), "{}", messages[0].text);
            assert!(messages[2].text.contains(&format!("Lisp: (defun {name} (w) (+ w #x01))\nSMT-LIB: {answer}")));
        }
    }
}

#[test]
fn examples_enter_and_leave_saved_state_only_on_request() {
    let secret = DOUBLE.replace("f ", "secret ");
    let replies = format!("{DOUBLE_ANSWER} {}", DOUBLE_ANSWER.replace(" f ", " secret "));
    let with_model = |place| Scripted::saying(&[("solvers", "m-p2"), ("llm.examples", place)], &[&replies]);
    let tells = |model: &Scripted| {
        assert_eq!(model.solve(DOUBLE).outcome, Outcome::Solved);
        model.asked.all().last().unwrap().messages[0].text.contains("secret")
    };
    let holds = |state: &[u8]| String::from_utf8_lossy(state).contains("secret");
    for (place, is_told, is_saved) in [("off", false, false), ("memory", true, false), ("state", true, true)] {
        let model = with_model(place);
        assert_eq!(model.solve(&secret).outcome, Outcome::Solved);
        let state = model.selector.save().unwrap();
        assert_eq!((tells(&model), holds(&state)), (is_told, is_saved), "{place}");
        for later_place in ["memory", "state"] {
            let later = with_model(later_place);
            later.selector.load(&state).unwrap();
            assert_eq!(tells(&later), is_saved && later_place == "state");
        }
    }
    let no_model = Selector::new(&config(&[("solvers", "astar"), ("llm.examples", "state")])).unwrap();
    assert_eq!(solve_on(&no_model, &secret).outcome, Outcome::Solved);
    assert!(!holds(&no_model.save().unwrap()));
}

#[test]
fn a_plan_keeps_its_example_only_once_the_host_reports_a_solution() {
    let model = Scripted::saying(&[("llm.examples", "state")], &[DOUBLE_ANSWER]);
    for (outcome, is_kept) in [(Outcome::GaveUp, false), (Outcome::Solved, true)] {
        let plan = model.selector.plan(&Query::parse(DOUBLE).unwrap(), Budget::default()).unwrap();
        assert_eq!(plan.run(0, &Cancel::new()).unwrap().outcome, Outcome::Solved);
        plan.report(0, Observation::new(outcome, 1.0, 100.0)).unwrap();
        assert_eq!(String::from_utf8_lossy(&model.selector.save().unwrap()).contains("synth-fun"), is_kept);
    }
}

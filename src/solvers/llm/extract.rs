//! Finds the definitions in a reply, among prose, code fences, drafts and thinking. It takes linear time.

use super::shorten;

/// No answer that a model writes is longer, and this much parses in about a millisecond.
const LONGEST_DEFINITION: usize = 32 << 10;
/// Only the last few definitions of a reply can be its answer.
const MOST_DEFINITIONS: usize = 64;
/// How many of the last definitions may turn out to be remarks, such as `(define-fun f ...)`.
const MOST_REMARKS: usize = 3;
/// How much of a reply with no definition is quoted back to the model.
const LONGEST_PROSE: usize = 600;

/// A parenthesised form, which may lack its end.
#[derive(Clone, Copy)]
struct Form<'a> {
    name: &'a str,
    text: &'a str,
}

/// The reply without its thinking. Either tag may be missing.
fn visible(reply: &str) -> &str {
    let after = reply.rsplit("</think>").next().unwrap_or(reply);
    after.split("<think>").next().unwrap_or(after).trim()
}

/// Texts that may be the answer, the likeliest first: all the definitions, then without the last, and so on.
pub(super) fn answers(reply: &str) -> Vec<String> {
    let found = spoken_or_thought(reply, "(define-fun");
    (1..=found.len()).rev().take(1 + MOST_REMARKS).map(|end| latest(&found[..end])).collect()
}

/// What to quote as the model's Lisp program: its definitions, or else the start of whatever it said.
pub(super) fn lisp(reply: &str) -> Option<String> {
    Some(latest(&spoken_or_thought(reply, "(def"))).filter(|text| !text.is_empty()).or_else(|| prose(reply))
}

/// Thinking counts only when nothing else has a definition.
fn spoken_or_thought<'a>(reply: &'a str, head: &str) -> Vec<Form<'a>> {
    Some(forms(visible(reply), head)).filter(|found| !found.is_empty()).unwrap_or_else(|| forms(reply, head))
}

/// The last form of each name, as many as are not too long together.
fn latest(forms: &[Form]) -> String {
    let (mut kept, mut length) = (Vec::<Form>::new(), 0);
    for &form in forms.iter().rev() {
        if kept.iter().all(|later| later.name != form.name) && length + form.text.len() <= LONGEST_DEFINITION {
            length += form.text.len();
            kept.push(form);
        }
    }
    kept.iter().rev().map(|form| form.text).collect::<Vec<_>>().join("\n")
}

/// The start of what the model said aloud, if it said anything.
pub(super) fn prose(reply: &str) -> Option<String> {
    Some(shorten(visible(reply), LONGEST_PROSE)).filter(|prose| !prose.is_empty())
}

/// The last forms that begin with `head`. One that is never closed ends at a fence, or where the next begins.
fn forms<'a>(text: &'a str, head: &str) -> Vec<Form<'a>> {
    let mut forms = Vec::new();
    let mut end = text.len();
    for (start, _) in text.rmatch_indices(head).take(MOST_DEFINITIONS) {
        let stretch = &text[start..std::mem::replace(&mut end, start)];
        let most = (0..=stretch.len().min(LONGEST_DEFINITION)).rfind(|&at| stretch.is_char_boundary(at));
        let stretch = &stretch[..most.unwrap_or(0)];
        let unclosed = || stretch.split("```").next().unwrap_or(stretch).trim_end();
        let text = closed_length(stretch).map_or_else(unclosed, |length| &stretch[..length]);
        forms.extend(defined_name(text).map(|name| Form { name, text }));
    }
    forms.reverse();
    forms
}

fn defined_name(form: &str) -> Option<&str> {
    // Prose that only mentions the keyword has punctuation after it.
    let rest = form.strip_prefix('(')?.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '-');
    let rest = rest.strip_prefix(char::is_whitespace)?.trim_start();
    match rest.strip_prefix('|') {
        Some(quoted) => quoted.split('|').next(),
        None => rest.split(|c: char| c.is_whitespace() || c == '(' || c == ')').find(|name| !name.is_empty()),
    }
}

/// Where the form at the start of `text` closes. Parentheses in strings, quoted symbols and comments do not count.
fn closed_length(text: &str) -> Option<usize> {
    let (mut depth, mut closer) = (0_usize, None);
    for (at, byte) in text.bytes().enumerate() {
        match (closer, byte) {
            (Some(awaited), _) if byte == awaited => closer = None,
            (Some(_), _) => {}
            (None, b'"' | b'|') => closer = Some(byte),
            (None, b';') => closer = Some(b'\n'),
            (None, b'`') => return None,
            (None, b'(') => depth += 1,
            (None, b')') if depth <= 1 => return Some(at + 1),
            (None, b')') => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const F: &str = "(define-fun f ((x Int)) Int (+ x 1))";
    const DRAFT: &str = "(define-fun f ((x Int)) Int 0)";

    fn first(reply: &str) -> Option<String> {
        answers(reply).into_iter().next()
    }

    #[test]
    fn the_last_definition_said_aloud_is_the_answer() {
        for reply in [
            format!("Sure :) here it is:\n```smt2\n{F}\n```\nIt adds (one)."),
            format!("(\n{F}\n)"),
            format!("First {DRAFT}, but better: `{F}`"),
            format!("<think>{DRAFT}</think>{F}"),
            format!("{DRAFT}</think>{F}"),
            format!("{F}<think>or {DRAFT}"),
            format!("<think>{DRAFT} no, {F} and so"),
            format!("<think>{F}</think>Done."),
            format!("Start with `(define-fun`, so: {F}"),
        ] {
            assert_eq!(first(&reply).as_deref(), Some(F), "{reply}");
        }
        assert_eq!(first("def f(x): return x + 1"), None);
    }

    #[test]
    fn parentheses_in_strings_symbols_and_comments_do_not_count() {
        let definition = "(define-fun |a b| ((|)| String)) String ; 1) why\n (str.++ |)| \")\"\"`\"))";
        assert_eq!(first(&format!("{definition}) more")).as_deref(), Some(definition));
    }

    #[test]
    fn helpers_come_along_and_remarks_are_passed_over() {
        let with_helper = "(define-fun g ((y Int)) Int y)\n(define-fun f ((x Int)) Int (g x))";
        assert_eq!(first(with_helper).as_deref(), Some(with_helper));
        let remark = "(define-fun f ...)";
        assert_eq!(answers(&format!("{F} has the form {remark}")), [remark, F]);
    }

    #[test]
    fn an_unclosed_definition_ends_at_its_fence() {
        let open = &F[..F.len() - 1];
        assert_eq!(first(&format!("```\n{open}\n```\n1) it adds")).as_deref(), Some(open));
    }

    #[test]
    fn lisp_is_quoted_without_its_prose() {
        let reply = "<think>(defun f (x) 0)</think>Try (defun f (x) 1), or:\n```lisp\n(defun f (x) (1+ x))\n```";
        assert_eq!(lisp(reply).as_deref(), Some("(defun f (x) (1+ x))"));
        assert_eq!(lisp("x + 1").as_deref(), Some("x + 1"));
        assert_eq!(lisp("<think>hmm"), None);
    }
}

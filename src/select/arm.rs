//! What the selector is told about a solver.

/// What the paper charges for a run of a solver that is not a model.
pub const SYMBOLIC_COST: f64 = 0.4;

/// Whether a solver spends tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spending {
    Free,
    Tokens,
    /// The host's own solver: it gets a share of the cost budget, and its reports show whether it needs one.
    Unknown,
}

/// A solver that a plan may name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arm {
    pub name: String,
    /// Whether a later step goes on where the last one stopped. If not, each step is a fresh start.
    pub resumes: bool,
    pub spending: Spending,
    /// Whether it must start a process, so that a very short step is wasted on it.
    pub is_child: bool,
}

impl Arm {
    /// A free solver that keeps its search between steps.
    pub fn native(name: &str) -> Self {
        Self { name: name.to_owned(), resumes: true, spending: Spending::Free, is_child: false }
    }

    /// A free solver that starts a child process afresh at each step.
    pub fn child(name: &str) -> Self {
        Self { resumes: false, is_child: true, ..Self::native(name) }
    }

    /// A solver of the host's, which starts afresh at each step.
    pub fn host(name: &str) -> Self {
        Self { spending: Spending::Unknown, resumes: false, ..Self::native(name) }
    }

    /// A model with one prompt style, named `MODEL-p1` to `MODEL-p6`. A later step goes on with its conversation.
    pub fn prompt(name: &str) -> Self {
        Self { spending: Spending::Tokens, ..Self::native(name) }
    }

    /// The model that this solver belongs to: `NAME` for `NAME-p1` to `NAME-p6`, and else the solver's own name.
    pub fn model(&self) -> &str {
        match self.name.rsplit_once("-p") {
            Some((model, "1" | "2" | "3" | "4" | "5" | "6")) => model,
            _ => &self.name,
        }
    }
}

/// The chosen indices into `arms`, grouped by model.
pub(super) fn by_model(arms: &[Arm], chosen: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut groups: Vec<(&str, Vec<usize>)> = Vec::new();
    for index in chosen {
        let model = arms[index].model();
        match groups.iter_mut().find(|(known, _)| *known == model) {
            Some((_, group)) => group.push(index),
            None => groups.push((model, vec![index])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

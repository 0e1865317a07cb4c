//! Grammars. A rule is a term with numbered holes, and a nonterminal for each hole.

use super::{Has, Op, Sort, TermId, Terms};

/// The first nonterminal is the start symbol.
#[derive(Clone, Debug)]
pub struct Grammar {
    pub nonterminals: Vec<Nonterminal>,
}

#[derive(Clone, Debug)]
pub struct Nonterminal {
    pub name: super::Name,
    pub sort: Sort,
    /// `(Variable T)` appears here as one rule for each parameter of that sort.
    pub rules: Vec<Rule>,
    /// Whether it has the rule `(Constant T)`.
    pub any_constant: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    /// As written, with `Op::Hole(i, _)` for the ith nonterminal. A hole occurs twice only through a `let`.
    pub template: TermId,
    /// The index of each hole's nonterminal.
    pub holes: Vec<usize>,
}

impl Rule {
    /// The nonterminal that this rule consists of, if it has nothing else.
    pub fn alias(&self, terms: &Terms) -> Option<usize> {
        if let Op::Hole(at, _) = terms.op(self.template) { Some(self.holes[at as usize]) } else { None }
    }

    /// The template with `fillers` in its holes.
    pub fn fill(&self, terms: &mut Terms, fillers: &[TermId]) -> TermId {
        terms.fill_holes(self.template, fillers)
    }
}

impl Terms {
    /// `template` with `fillers[i]` in place of hole i.
    pub fn fill_holes(&mut self, template: TermId, fillers: &[TermId]) -> TermId {
        let rebuild = |terms: &mut Terms, term, arguments: &[TermId]| match terms.op(term) {
            Op::Hole(at, _) => fillers[at as usize],
            _ => terms.with_arguments(term, arguments),
        };
        self.transform(&[template], |terms, term| terms.has(term, Has::Hole), rebuild)[0]
    }
}

impl Grammar {
    /// `nonterminal`, and those that it reaches through rules that are a nonterminal alone.
    pub fn aliases(&self, terms: &Terms, nonterminal: usize) -> Vec<usize> {
        self.closure(nonterminal, |rule| rule.alias(terms).is_some())
    }

    /// The nonterminals that the start symbol can lead to.
    pub fn reachable(&self) -> Vec<usize> {
        self.closure(0, |_| true)
    }

    fn closure(&self, from: usize, follow: impl Fn(&Rule) -> bool) -> Vec<usize> {
        let mut seen = vec![false; self.nonterminals.len()];
        seen[from] = true;
        let mut reached = vec![from];
        let mut next = 0;
        while let Some(&current) = reached.get(next) {
            let holes =
                self.nonterminals[current].rules.iter().filter(|rule| follow(rule)).flat_map(|rule| &rule.holes);
            reached.extend(holes.filter(|&&hole| !std::mem::replace(&mut seen[hole], true)));
            next += 1;
        }
        reached
    }

    /// The rules that `nonterminal` has itself or through aliases, less the aliases.
    pub fn productions(&self, terms: &Terms, nonterminal: usize) -> Vec<&Rule> {
        let rules = self.aliases(terms, nonterminal).into_iter().flat_map(|alias| &self.nonterminals[alias].rules);
        rules.filter(|rule| rule.alias(terms).is_none()).collect()
    }

    /// Whether `nonterminal` derives every literal of its sort.
    pub fn allows_any_constant(&self, terms: &Terms, nonterminal: usize) -> bool {
        self.aliases(terms, nonterminal).into_iter().any(|alias| self.nonterminals[alias].any_constant)
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.nonterminals.iter().flat_map(|nonterminal| &nonterminal.rules)
    }

    /// An equal grammar with no aliases, no rule that derives nothing and no rule out of reach.
    ///
    /// Nonterminals keep their indices, so those that no longer matter are left with no rules.
    pub fn normalised(&self, terms: &Terms) -> Grammar {
        let productive = self.productive();
        let mut normal = self.clone();
        for (index, nonterminal) in normal.nonterminals.iter_mut().enumerate() {
            let mut seen = rustc_hash::FxHashSet::default();
            let useful = |rule: &&Rule| rule.holes.iter().all(|&hole| productive[hole]);
            let rules = self.productions(terms, index).into_iter().filter(useful);
            nonterminal.rules = rules.filter(|&rule| seen.insert(rule)).cloned().collect();
            nonterminal.any_constant = self.allows_any_constant(terms, index);
        }
        normal.pruned_to(0)
    }

    /// The grammar with no rules for the nonterminals that `start` cannot lead to.
    pub fn pruned_to(&self, start: usize) -> Grammar {
        let mut normal = self.clone();
        let mut reached = vec![false; normal.nonterminals.len()];
        self.closure(start, |_| true).into_iter().for_each(|index| reached[index] = true);
        for (nonterminal, _) in normal.nonterminals.iter_mut().zip(reached).filter(|(_, reached)| !reached) {
            nonterminal.rules.clear();
            nonterminal.any_constant = false;
        }
        normal
    }

    /// For each nonterminal, whether it derives any term.
    pub fn productive(&self) -> Vec<bool> {
        let mut productive: Vec<bool> = self.nonterminals.iter().map(|nonterminal| nonterminal.any_constant).collect();
        loop {
            let mut changed = false;
            for (index, nonterminal) in self.nonterminals.iter().enumerate().rev() {
                if !productive[index]
                    && nonterminal.rules.iter().any(|rule| rule.holes.iter().all(|&hole| productive[hole]))
                {
                    (productive[index], changed) = (true, true);
                }
            }
            if !changed {
                return productive;
            }
        }
    }
}

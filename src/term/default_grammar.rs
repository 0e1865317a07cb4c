//! The grammar to search when a function has none: the operators of the logic, over the sorts in use.

use std::sync::Arc;

use super::{FunctionId, Grammar, Nonterminal, Op, Problem, Rule, Sort, TermId, Terms};

impl Problem {
    /// The grammar that `function` was given, or else the default one. It leaves out `=>`, which Synduce cannot read.
    pub fn grammar(&self, terms: &mut Terms, function: FunctionId) -> Arc<Grammar> {
        if let Some(given) = &terms[function].grammar {
            return given.clone();
        }
        let mut used: Vec<Op> = terms.postorder(&self.clauses).into_iter().map(|term| terms.op(term)).collect();
        used.sort_unstable();
        used.dedup();
        let parameters = terms[function].parameters.clone();
        let sort = terms[function].sort;
        let nonlinear = self.allows_nonlinear(terms);
        let mut builder = Builder { terms, nonterminals: Vec::new(), parameters, used, nonlinear };
        builder.nonterminal(sort);
        for at in 0..builder.parameters.len() {
            builder.nonterminal(builder.terms.sort(builder.parameters[at]));
        }
        let mut next = 0;
        while let Some(nonterminal) = builder.nonterminals.get(next) {
            if !nonterminal.any_constant {
                builder.add_rules(nonterminal.sort);
            }
            next += 1;
        }
        Arc::new(Grammar { nonterminals: builder.nonterminals })
    }
}

struct Builder<'a> {
    terms: &'a mut Terms,
    nonterminals: Vec<Nonterminal>,
    parameters: Vec<TermId>,
    /// The operators in the constraints. The rarer ones join the grammar only if they are here.
    used: Vec<Op>,
    nonlinear: bool,
}

impl Builder<'_> {
    fn find_or_add(&mut self, name: &str, sort: Sort) -> usize {
        let known = self.nonterminals.iter().position(|known| known.sort == sort && &*known.name == name);
        known.unwrap_or_else(|| {
            let any_constant = name == "Literal";
            self.nonterminals.push(Nonterminal { name: name.into(), sort, rules: Vec::new(), any_constant });
            self.nonterminals.len() - 1
        })
    }

    fn nonterminal(&mut self, sort: Sort) -> usize {
        self.find_or_add("Term", sort)
    }

    fn add(&mut self, template: TermId, holes: Vec<usize>) {
        let owner = self.nonterminal(self.terms.sort(template));
        self.nonterminals[owner].rules.push(Rule { template, holes });
    }

    fn add_over(&mut self, op: Op, holes: Vec<usize>) {
        let hole =
            |(at, &hole): (usize, &usize)| self.terms.apply(Op::Hole(at as u32, self.nonterminals[hole].sort), &[]);
        let arguments: Vec<TermId> = holes.iter().enumerate().map(hole).collect();
        let template = self.terms.apply(op, &arguments);
        self.add(template, holes);
    }

    fn add_ops(&mut self, ops: &[Op], sorts: &[Sort]) {
        for &op in ops {
            let holes = sorts.iter().map(|&sort| self.nonterminal(sort)).collect();
            self.add_over(op, holes);
        }
    }

    fn add_if_used(&mut self, ops: &[Op], sorts: &[Sort]) {
        let used: Vec<Op> = ops.iter().copied().filter(|op| self.used.contains(op)).collect();
        self.add_ops(&used, sorts);
    }

    fn add_rules(&mut self, sort: Sort) {
        for parameter in self.parameters.clone() {
            if self.terms.sort(parameter) == sort {
                self.add(parameter, Vec::new());
            }
        }
        if matches!(sort, Sort::Bool | Sort::Int | Sort::Real | Sort::BitVec(_) | Sort::String) {
            let literals = self.find_or_add("Literal", sort);
            let template = self.terms.apply(Op::Hole(0, sort), &[]);
            self.add(template, vec![literals]);
        }
        match sort {
            Sort::Bool => {
                self.add_ops(&[Op::Not], &[sort]);
                self.add_ops(&[Op::And, Op::Or], &[sort; 2]);
                self.add_if_used(&[Op::Xor], &[sort; 2]);
            }
            Sort::Int | Sort::Real => self.add_arithmetic(sort),
            Sort::BitVec(width) => self.add_bit_vectors(width),
            Sort::String | Sort::Seq(_) => self.add_sequences(sort),
            Sort::Array(index, element) => {
                self.add_ops(&[Op::Select], &[sort, self.terms[index]]);
                self.add_ops(&[Op::Store], &[sort, self.terms[index], self.terms[element]]);
            }
            Sort::Datatype(datatype) => {
                let constructors = self.terms[datatype].constructors.clone();
                for &constructor in &constructors {
                    let fields: Vec<Sort> = self.terms[constructor].fields.iter().map(|field| field.1).collect();
                    self.add_ops(&[Op::Construct(constructor)], &fields);
                    (0..fields.len()).for_each(|at| self.add_ops(&[Op::Field(constructor, at as u32)], &[sort]));
                    if constructors.len() > 1 {
                        self.add_ops(&[Op::Is(constructor)], &[sort]);
                    }
                }
            }
            Sort::Regex => return self.add_ops(&[Op::StrToRe], &[Sort::String]),
            Sort::Opaque(_) => {}
        }
        self.add_ops(&[Op::Eq], &[sort; 2]);
        self.add_ops(&[Op::Ite], &[Sort::Bool, sort, sort]);
    }

    fn add_arithmetic(&mut self, sort: Sort) {
        self.add_ops(&[Op::Add, Op::Sub, Op::Le, Op::Lt], &[sort; 2]);
        let (term, literal) = (self.nonterminal(sort), self.find_or_add("Literal", sort));
        let factor = if self.nonlinear { term } else { literal };
        self.add_over(Op::Mul, vec![factor, term]);
        if sort == Sort::Int && (self.used.contains(&Op::Div) || self.used.contains(&Op::Mod)) {
            self.add_over(Op::Div, vec![term, factor]);
            self.add_over(Op::Mod, vec![term, factor]);
        }
        if sort == Sort::Real {
            self.add_over(Op::RealDiv, vec![term, factor]);
            self.add_if_used(&[Op::ToReal], &[Sort::Int]);
            self.add_if_used(&[Op::ToInt], &[sort]);
        }
    }

    fn add_bit_vectors(&mut self, width: u32) {
        use Op::*;
        let sort = Sort::BitVec(width);
        self.add_ops(&[BvNot, BvNeg], &[sort]);
        self.add_ops(&[BvAdd, BvSub, BvAnd, BvOr, BvXor, BvShl, BvLshr, BvMul, BvUlt, BvSlt], &[sort; 2]);
        self.add_if_used(&[BvAshr, BvUdiv, BvUrem, BvSdiv, BvSrem, BvSmod], &[sort; 2]);
        // Conversions lead only to sorts that are there already, or the grammar would never close.
        let others: Vec<Sort> =
            self.nonterminals.iter().filter(|other| !other.any_constant).map(|other| other.sort).collect();
        for other in others {
            match other {
                Sort::BitVec(wider) if wider > width => {
                    self.add_ops(&[ZeroExtend(wider - width), SignExtend(wider - width)], &[sort]);
                    let is_slice = |op: &Op| matches!(*op, Extract(high, low) if high < wider && low > 0 && high - low + 1 == width);
                    let slices: Vec<Op> =
                        self.used.iter().copied().filter(is_slice).chain([Extract(width - 1, 0)]).collect();
                    self.add_ops(&slices, &[other]);
                    if wider == 2 * width {
                        self.add_ops(&[BvConcat], &[sort; 2]);
                    }
                }
                Sort::Int => {
                    self.add_ops(&[BvToNat], &[sort]);
                    self.add_ops(&[IntToBv(width)], &[other]);
                }
                _ => {}
            }
        }
    }

    fn add_sequences(&mut self, sort: Sort) {
        self.add_ops(&[Op::StrLen], &[sort]);
        self.add_ops(&[Op::StrConcat, Op::StrPrefix, Op::StrSuffix, Op::StrContains], &[sort; 2]);
        self.add_ops(&[Op::StrAt], &[sort, Sort::Int]);
        self.add_ops(&[Op::StrSubstr], &[sort, Sort::Int, Sort::Int]);
        self.add_ops(&[Op::StrIndexOf], &[sort, sort, Sort::Int]);
        self.add_ops(&[Op::StrReplace], &[sort; 3]);
        if let Sort::Seq(element) = sort {
            let empty = self.terms.constant(super::Value::Seq(Arc::new([])), sort);
            self.add(empty, Vec::new());
            self.add_ops(&[Op::SeqUnit], &[self.terms[element]]);
            self.add_ops(&[Op::SeqNth], &[sort, Sort::Int]);
        } else {
            self.add_ops(&[Op::StrToInt], &[sort]);
            self.add_ops(&[Op::StrFromInt], &[Sort::Int]);
        }
    }
}

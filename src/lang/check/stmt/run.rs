//! Lowers `run`, and the ways that one can end.

use super::assign::Place;
use super::part::{Part, Target};
use crate::ir::{Key, Run, Stmt, Until};
use crate::lang::check::prelude::*;
use crate::lang::check::series::form::Form;
use crate::lang::resolve::builtin::{Builtin, Word};
use crate::lang::syntax::{self, Expr};

impl<'a> Checker<'a> {
    pub fn run(&mut self, run: &'a syntax::Run, span: Span) -> Lowered<()> {
        self.in_script("run", span)?;
        self.unmasked("`run` is not allowed", span)?;
        self.script.has_begun = true;
        let expansion = self.name(&run.rule).and_then(|rule| match rule {
            Value::Rule(id) => self.rule(id, run.rule.span),
            other => Err(self.mismatch("a rule", &other, run.rule.span)),
        });
        let until = match &run.until {
            syntax::Until::Once => Until::Times(NodeId::TRUE),
            syntax::Until::Goal(word) if self.names.is(word, Builtin::Word(Word::Stable)) => {
                let rule = expansion?.rule.index();
                let body = std::mem::take(&mut self.out.rules[rule].body);
                self.watch_loop(&body, 0, "until stable", span);
                self.out.rules[rule].body = body;
                Until::Stable
            }
            syntax::Until::Goal(word) if self.names.is(word, Builtin::Word(Word::Repeat)) => {
                if expansion?.reads_time {
                    let message =
                        format!("{} reads `step` or chance, so it has no repeat", quote(&run.rule.text));
                    let hint = "keep a phase in a `var`, or run it a number of `times`";
                    return Err(self.advise(span, message, hint));
                }
                Until::Repeat
            }
            syntax::Until::Times(count) => Until::Times(self.times(count)?),
            syntax::Until::RepeatOf(key) => Until::RepeatOf(self.repeat_key(key)?),
            syntax::Until::Skipping { count, key, gains } => {
                let gains =
                    gains.iter().map(|gain| self.gaining(gain)).collect::<Lowered<Vec<_>>>()?.concat();
                Until::Skipping { count: self.times(count)?, key: self.repeat_key(key)?, gains }
            }
            syntax::Until::Goal(test) => {
                let (prelude, goal) = self.nested(|this| {
                    let goal = this.head(test)?;
                    let goal = this.as_condition(&goal, test.span)?;
                    this.flush(false);
                    this.scalar(Term::bool(goal), "`until`", test.span)
                })?;
                Until::Goal { prelude, goal }
            }
        };
        let otherwise = run.otherwise.as_ref().map(|text| self.copied(&text.value));
        self.flush(false);
        self.out.push(Stmt::Run(Run { rule: expansion?.rule, until, otherwise, span }));
        Ok(())
    }

    fn times(&mut self, count: &'a Expr) -> Lowered<NodeId> {
        let times = self.head(count)?;
        let times = self.as_type(&times, Ty::Int, count.span)?;
        let times = self.scalar(times, "a number of steps", count.span)?;
        let is_negative = self.nodes.binary(Op::Lt, times, NodeId::FALSE);
        self.forbid(is_negative, count.span, "the number of steps is negative");
        Ok(times)
    }

    fn repeat_key(&mut self, parts: &'a [Expr]) -> Lowered<Key> {
        let mut key = Key::default();
        for part in parts {
            let (block, is_field) = self.nested(|this| {
                let is_field = this.key_part(part, &mut key)?;
                this.flush(false);
                Ok(is_field)
            })?;
            if is_field { &mut key.before_fields } else { &mut key.prelude }.extend(block);
        }
        Ok(key)
    }

    /// Adds a value to a key, and says whether it is a field.
    fn key_part(&mut self, part: &'a Expr, key: &mut Key) -> Lowered<bool> {
        let (value, span) = (self.head(part)?, part.span);
        if value.is_term() {
            let term = self.as_term(&value, "", span)?;
            let nodes = [self.nodes.select(term.known, term.node, NodeId::FALSE), self.nodes.not(term.known)];
            let is_field = nodes.iter().any(|&node| self.nodes.is_field(node));
            let varying = nodes.into_iter().filter(|&node| self.nodes.value(node).is_none());
            if is_field { &mut key.fields } else { &mut key.scalars }.extend(varying);
            return Ok(is_field);
        } else if value.is_sequence() {
            key.lists.extend(self.copy_of("key", Role::Scratch, &[(&value, span)])?.table.lists());
        } else {
            let form = self.form_of(&value, span)?;
            key.scalars.extend(self.flatten(&value, &form, "a point in a key", span)?);
        }
        Ok(false)
    }

    /// The variables of a number or a point that is named after `gaining`.
    fn gaining(&mut self, gain: &'a Expr) -> Lowered<Vec<VarId>> {
        let var = |part: &Part| if let Part::Var(var) = *part { Some(var) } else { None };
        let vars = match self.target(gain)? {
            Target::Whole(Place::Var(var, Term { ty: Ty::Int, .. })) => Some(vec![var]),
            Target::Parts(parts, Form::Point(_) | Form::Term(Ty::Int), _) => parts.iter().map(var).collect(),
            _ => None,
        };
        vars.ok_or_else(|| self.fail(gain.span, "only a `var` that holds a number or a point can gain"))
    }
}

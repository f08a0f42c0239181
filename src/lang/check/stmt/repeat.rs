//! `for`, `while`, `settle` and `break`.

use crate::ir::Stmt;
use crate::lang::check::emit::store::Storing;
use crate::lang::check::prelude::*;
use crate::lang::syntax::{Binder, Block, Expr};

/// A longer list of constants is tried as a loop of the run, unless its body works on whole fields, which fuse when
/// they are spelt out; and one longer than the second whatever its body.
pub const UNROLLED: [u128; 2] = [32, 256];

type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Checker<'a>) -> Lowered<()>;

impl<'a> Checker<'a> {
    pub fn for_block(&mut self, binders: &'a [Binder], body: &'a Block, span: Span) -> Lowered<()> {
        self.breakable(span, |this| this.for_each(binders, &mut |this| this.block(body)))
    }

    /// Writes what `visit` lowers for each combination of the binders' items, one after another.
    pub fn for_each(&mut self, binders: &'a [Binder], visit: Visit<'_, 'a>) -> Lowered<()> {
        let [binder, rest @ ..] = binders else { return visit(self) };
        let span = binder.list.span;
        let mut pass = |this: &mut Self| {
            // The body may rotate an order, so what the list assumed ends here.
            let rotations = std::mem::take(&mut this.context.rotations);
            let result = this.for_each(rest, visit);
            this.context.rotations = rotations;
            result
        };
        self.in_each_rotation(span, &mut |this| {
            let Some(list) = tolerate(this.expr(&binder.list))? else { return pass(this) };
            let mut as_loop = |this: &mut Self| {
                let list = this.stable(&list, span)?;
                let passes = this.passes(&list, span)?;
                this.each_item(&passes, span, |this, item, _| this.with_item(&binder.name, item, &mut pass))
            };
            if this.needs_loop(&list, span)? {
                return as_loop(this);
            }
            let (length, batches) = (this.length(&list, span)?, this.out.batches.len());
            if length > UNROLLED[0] && this.is_constant(&list) && this.context.masks.is_empty() {
                this.flush(false);
                let suits = |this: &Self, _: &()| {
                    length > UNROLLED[1] || this.script.is_stepwise || this.out.batches.len() == batches
                };
                if let Some((block, ())) = this.instead_of_unrolling(as_loop, suits) {
                    this.out.block.extend(block);
                    return Ok(());
                }
            }
            let items = this.items(&list, span)?;
            this.scope(|this| {
                let list = this.list(items, span)?;
                let list = this.store(&list, Storing::scratch(&binder.name.text, span))?;
                this.items(&list, span)?
                    .into_iter()
                    .try_for_each(|item: Value| this.with_item(&binder.name, item, &mut pass))
            })
        })
    }

    pub fn while_block(&mut self, test: &'a Expr, body: &'a Block, span: Span) -> Lowered<()> {
        let endless = self.nodes.constant(i64::MAX);
        let (each, ()) = self.looped(endless, span, |this, pass, _| {
            let outer = this.context.exit.replace(Some(pass));
            let block = this.controlled(|this| {
                if let Some(holds) = tolerate(this.head_condition(test))? {
                    let holds = tolerate(this.scalar(Term::bool(holds), "`while`", test.span))?;
                    let condition = this.nodes.not(holds.unwrap_or(NodeId::TRUE));
                    this.trace_statement(test.span, crate::ir::note::Event::Test("while"));
                    this.flush(false);
                    this.out.push(Stmt::If {
                        condition,
                        then: vec![Stmt::Break(pass)],
                        otherwise: Vec::new(),
                    });
                }
                this.block(body)
            });
            this.context.exit = outer;
            Ok((block?, ()))
        })?;
        self.script.is_stepwise = true;
        self.out.push(Stmt::Loop(each));
        Ok(())
    }

    pub fn settle(&mut self, body: &'a Block, span: Span) -> Lowered<()> {
        self.breakable(span, |this| {
            let (pass, read) = this.var("pass".into(), Role::Scratch, Ty::Int, Interval::new(0, i64::MAX));
            this.draws.passes.push(read);
            let body = this.controlled(|this| this.block(body));
            this.draws.passes.pop();
            let body = body?;
            this.watch_loop(&body, pass.index(), "settle", span);
            this.out.push(Stmt::Settle { body, pass, span });
            Ok(())
        })
    }

    pub fn break_statement(&mut self, span: Span) -> Lowered<()> {
        self.unmasked("`break` is not allowed", span)?;
        let Some(exit) = self.exit() else {
            return Err(self.advise(
                span,
                "`break` has no loop to leave",
                "it stands within a `for`, a `while` or a `settle` of the same def, rule or trial",
            ));
        };
        self.out.push(exit);
        Ok(())
    }
}

//! Builds statements and declarations from the grammar's pairs.

use super::expression::operator;
use super::*;

impl Builder<'_, '_> {
    /// Builds the statements that are sound, and reports the others.
    pub(super) fn statements<'p>(&mut self, pairs: impl Iterator<Item = Pair<'p>>) -> Vec<Stmt> {
        let mut statements = Vec::new();
        for pair in pairs {
            let (text, span, height) = (pair.as_str(), self.span(&pair), self.height);
            if self.faults.is_halted {
                break;
            } else if mistake::is_broken(pair.clone()) {
                self.report_mistakes(pair);
            } else {
                match self.statement(Parts::of(pair).take()) {
                    Ok(statement) => {
                        statements.push(statement);
                        continue;
                    }
                    Err(error) => self.faults.push(span, *error),
                }
            }
            self.height = height;
            let heads = text.split(['\n', ';']).filter_map(|line| line.split('=').next());
            self.file.maybe_declared.extend(heads.flat_map(token::split).map(|word| word.text.to_owned()));
        }
        statements
    }

    pub(super) fn block(&mut self, pair: Pair) -> Built<Block> {
        let span = self.span(&pair);
        let (statements, height) = self.measure(|this| Ok(this.statements(pair.into_inner())))?;
        self.reach(height + 1, span)?;
        Ok(Block { statements, span })
    }

    fn optional_block(&mut self, parts: &mut Parts) -> Built<Option<Block>> {
        parts.optional(Rule::block).map(|pair| self.block(pair)).transpose()
    }

    fn optional_text(&self, parts: &mut Parts) -> Option<Text> {
        parts.optional(Rule::string).map(|pair| self.text(pair))
    }

    pub(super) fn names(&mut self, pair: Pair) -> Vec<Name> {
        pair.into_inner().map(|name| self.name(name)).collect()
    }

    fn statement(&mut self, pair: Pair) -> Built<Stmt> {
        let (span, rule, mut parts) = (self.span(&pair), pair.as_rule(), Parts::of(pair));
        let kind = match rule {
            Rule::let_ => StmtKind::Let(self.name(parts.take()), self.expr(parts.take())?),
            Rule::var => StmtKind::Var(self.name(parts.take()), self.expr(parts.take())?),
            Rule::param => StmtKind::Param(self.name(parts.take()), self.expr(parts.take())?),
            Rule::order => StmtKind::Order(self.name(parts.take()), self.expr(parts.take())?),
            Rule::rule_ => StmtKind::Rule(self.name(parts.take()), self.block(parts.take())?),
            Rule::def => StmtKind::Def(self.def(parts)?),
            Rule::measure => StmtKind::Measure(self.def(parts)?),
            Rule::for_ => StmtKind::For(self.each(&mut parts)?, self.block(parts.take())?),
            Rule::where_ => StmtKind::Where(
                self.expr(parts.take())?,
                self.block(parts.take())?,
                self.optional_block(&mut parts)?,
            ),
            Rule::while_ => StmtKind::While(self.expr(parts.take())?, self.block(parts.take())?),
            Rule::read => StmtKind::Read(Box::new(self.read(parts))),
            Rule::words => StmtKind::Words(Words {
                name: self.name(parts.take()),
                entries: std::iter::from_fn(|| Some((parts.0.next()?, parts.take())))
                    .map(|(word, value)| Ok((self.text(word), self.expr(value)?)))
                    .collect::<Built<_>>()?,
            }),
            Rule::settle => StmtKind::Settle(self.block(parts.take())?),
            Rule::if_ => self.branches(parts, span)?,
            Rule::rotate => StmtKind::Rotate(self.expr(parts.take())?),
            Rule::show => StmtKind::Show,
            Rule::report => StmtKind::Report(Box::new(self.report(parts)?)),
            Rule::require => StmtKind::Require(Box::new(Require {
                condition: self.expr(parts.take())?,
                filter: self.clause(&mut parts, Rule::filter)?,
                message: self.optional_text(&mut parts),
            })),
            Rule::run => self.run(parts)?,
            Rule::move_ => self.movement(parts)?,
            Rule::rewrite => StmtKind::Rewrite(Box::new(self.rewrite(parts)?)),
            Rule::graph => StmtKind::Graph(Box::new(Graph {
                name: self.name(parts.take()),
                index: std::iter::from_fn(|| parts.optional(Rule::binder))
                    .map(|pair| self.binder(pair))
                    .collect::<Built<_>>()?,
                body: self.block(parts.take())?,
            })),
            Rule::edge => StmtKind::Edge(Box::new(Edge {
                step: self.expr(parts.take())?,
                to: self.clauses(&mut parts, Rule::to)?,
                filter: self.clause(&mut parts, Rule::filter)?,
                cost: self.clause(&mut parts, Rule::cost)?,
            })),
            Rule::grid => StmtKind::Grid(Box::new(Grid {
                kind: self.name(parts.take()),
                sizes: self.clauses(&mut parts, Rule::group)?,
                options: parts.0.map(|pair| self.grid_option(pair)).collect::<Built<_>>()?,
            })),
            Rule::layer => StmtKind::Layer(parts.0.map(|pair| self.layer(pair)).collect::<Built<_>>()?),
            Rule::legend => StmtKind::Legend(parts.0.map(|pair| self.symbol(pair)).collect::<Built<_>>()?),
            Rule::draw => StmtKind::Draw(parts.0.map(|pair| self.drawn(pair)).collect::<Built<_>>()?),
            Rule::input => StmtKind::Input(self.picture(parts.take())),
            Rule::known => StmtKind::KnownAs(parts.0.map(|pair| self.text(pair)).collect()),
            Rule::example => StmtKind::Example(Example {
                title: self.optional_text(&mut parts),
                entries: parts.0.map(|pair| self.example_entry(pair)).collect::<Built<_>>()?,
            }),
            _ => self.plain(parts, span)?,
        };
        Ok(Stmt { kind, span })
    }

    fn plain(&mut self, mut parts: Parts, place: Span) -> Built<StmtKind> {
        let targets = self.exprs(&mut parts)?;
        let Some(sign) = parts.optional(Rule::assign) else {
            let [value] = <[Expr; 1]>::try_from(targets)
                .map_err(|_| self.error(place, "expected `=` and a value for each of these".into(), ""))?;
            return Ok(StmtKind::Expr(value));
        };
        Ok(StmtKind::Assign(Box::new(Assign {
            targets,
            operator: (sign.as_str() != "=").then(|| operator(&sign.as_str()[..1]).0),
            values: self.exprs(&mut parts)?,
            each: self.each(&mut parts)?,
            filter: self.clause(&mut parts, Rule::filter)?,
        })))
    }

    fn read(&mut self, mut parts: Parts) -> Read {
        let Some(name) = parts.optional(Rule::name).map(|name| self.name(name)) else { return Read::Grid };
        let is_lines = parts.optional(Rule::lines).is_some();
        match self.optional_text(&mut parts) {
            Some(template) => Read::Text { name, template, is_lines },
            None => Read::Grids(name),
        }
    }

    fn def(&mut self, mut parts: Parts) -> Built<Box<Def>> {
        let name = self.name(parts.take());
        let parameters = parts.optional(Rule::parameters).map_or(Vec::new(), |pair| self.names(pair));
        let body = match self.optional_block(&mut parts)? {
            Some(block) => DefBody::Block(block),
            None => DefBody::Formula(self.expr(parts.take())?),
        };
        Ok(Box::new(Def { name, parameters, body }))
    }

    /// A statement that starts with `if` is a choice of blocks, or else an expression.
    fn branches(&mut self, mut parts: Parts, span: Span) -> Built<StmtKind> {
        let mut arms = Vec::new();
        while let Some(condition) = parts.optional(Rule::expr) {
            let condition = self.expr(condition)?;
            let Some(block) = self.optional_block(&mut parts)? else {
                let all = [condition, self.expr(parts.take())?, self.expr(parts.take())?];
                return Ok(StmtKind::Expr(Expr { kind: ExprKind::If(Box::new(all)), span }));
            };
            self.reach(arms.len() + 1, condition.span)?;
            arms.push((condition, block));
        }
        Ok(StmtKind::If(arms, self.optional_block(&mut parts)?))
    }

    fn report(&mut self, mut parts: Parts) -> Built<Report> {
        let name = self.name(parts.take());
        Ok(Report { name, index: self.clauses(&mut parts, Rule::index)?, value: self.expr(parts.take())? })
    }

    fn run(&mut self, mut parts: Parts) -> Built<StmtKind> {
        let rule = self.name(parts.take());
        let until = match parts.0.next() {
            None => Until::Once,
            Some(pair) if pair.as_rule() == Rule::until => Until::Goal(self.expr(Parts::of(pair).take())?),
            Some(pair) if pair.as_rule() == Rule::key => Until::RepeatOf(self.exprs(&mut Parts::of(pair))?),
            Some(pair) => match (self.expr(pair)?, self.clauses(&mut parts, Rule::skipping)?) {
                (count, key) if key.is_empty() => Until::Times(count),
                (count, key) => {
                    Until::Skipping { count, key, gains: self.clauses(&mut parts, Rule::gaining)? }
                }
            },
        };
        Ok(StmtKind::Run(Box::new(Run { rule, until, otherwise: self.optional_text(&mut parts) })))
    }

    fn movement(&mut self, mut parts: Parts) -> Built<StmtKind> {
        Ok(StmtKind::Move(Box::new(Move {
            layer: self.expr(parts.take())?,
            filter: self.clause(&mut parts, Rule::filter)?,
            by: match parts.optional(Rule::pick).map(Parts::of) {
                Some(mut pick) => Direction::Picked {
                    is_random: pick.take().as_str() == "random",
                    binder: self.binder(pick.take())?,
                    with: self.exprs(&mut pick)?.pop(),
                },
                None => Direction::Given(self.expr(parts.take())?),
            },
            into: self.clause(&mut parts, Rule::into)?,
            wrapping: self.clause(&mut parts, Rule::wrapping)?,
            carrying: self.clauses(&mut parts, Rule::carrying)?,
            swapping: self.clauses(&mut parts, Rule::swapping)?,
            leaving: parts.optional(Rule::leaving).map(|pair| self.span(&pair)),
            collision: parts.optional(Rule::collision).and_then(|pair| self.names(pair).pop()),
        })))
    }

    fn grid_option(&mut self, pair: Pair) -> Built<(GridOption, Span)> {
        let span = self.span(&pair);
        let option = match pair.as_rule() {
            Rule::wraps => GridOption::Wrapping(self.names(pair)),
            Rule::dimensions => GridOption::Dimensions((pair.as_str().as_bytes()["in ".len()] - b'0').into()),
            rule => {
                let mut parts = Parts::of(pair);
                let axis = self.name(parts.take());
                match rule {
                    Rule::shifting => GridOption::Shifting(axis, self.expr(parts.take())?),
                    _ => GridOption::Flipping { axis, shifted: parts.optional(Rule::shifted).is_some() },
                }
            }
        };
        Ok((option, span))
    }

    fn layer(&mut self, pair: Pair) -> Built<Layer> {
        let mut parts = Parts::of(pair);
        let (name, index) = (self.name(parts.take()), self.clauses(&mut parts, Rule::index)?);
        let values = match parts.0.next() {
            None => LayerValues::Unstated,
            Some(pair) if pair.as_rule() == Rule::variants => LayerValues::Enum(self.names(pair)),
            Some(pair) => LayerValues::Range(self.expr(pair)?),
        };
        Ok(Layer { name, index, values })
    }

    fn symbol(&mut self, pair: Pair) -> Built<Symbol> {
        let (span, mut parts) = (self.span(&pair), Parts::of(pair));
        let first = self.text(parts.take());
        let last = parts.optional(Rule::last).map(|pair| self.text(pair));
        let (mut meanings, mut colours) = (Vec::new(), Vec::new());
        for part in parts.0 {
            if part.as_rule() == Rule::string {
                colours.push(self.text(part));
            } else {
                let mut meaning = Parts::of(part);
                let (layer, _) = self.measure(|this| this.operand(meaning.take(), &mut meaning))?;
                meanings.push((layer, self.exprs(&mut meaning)?.pop()));
            }
        }
        Ok(Symbol { first, last, meanings, colours, span })
    }

    fn drawn(&mut self, pair: Pair) -> Built<Drawn> {
        let (span, mut parts) = (self.span(&pair), Parts::of(pair));
        Ok(Drawn {
            value: self.expr(parts.take())?,
            colours: std::iter::from_fn(|| self.optional_text(&mut parts)).collect(),
            each: self.each(&mut parts)?,
            filter: self.clause(&mut parts, Rule::filter)?,
            span,
        })
    }

    fn picture(&self, pair: Pair) -> Picture {
        Picture { span: self.span(&pair), rows: pair.into_inner().map(|row| self.text(row)).collect() }
    }

    fn example_entry(&mut self, pair: Pair) -> Built<(ExampleEntry, Span)> {
        let (span, rule, mut parts) = (self.span(&pair), pair.as_rule(), Parts::of(pair));
        let entry = match rule {
            Rule::set => ExampleEntry::Set(self.name(parts.take()), self.expr(parts.take())?),
            Rule::seed => ExampleEntry::Seed(self.whole(&parts.take(), u64::MAX)?),
            Rule::input => ExampleEntry::Input(self.picture(parts.take())),
            Rule::step => {
                ExampleEntry::Step(self.whole(&parts.take(), u64::MAX)?, self.picture(parts.take()))
            }
            _ => ExampleEntry::Report(self.report(parts)?),
        };
        Ok((entry, span))
    }
}

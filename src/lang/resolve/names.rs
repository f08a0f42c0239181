//! The table of what each name in the tree stands for. [`super::walk`] fills it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builtin::Builtin;
use crate::lang::syntax::{Block, Def, Expr, ExprKind, Graph, Layer, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// An error has been reported.
    Unknown,
    Builtin(Builtin),
    /// A position in [`Names::declarations`].
    Declared(usize),
}

#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub name: &'a Name,
    pub kind: Kind<'a>,
    pub is_global: bool,
    pub is_used: bool,
    /// Whether the body of a def, a rule or a graph has been lowered.
    pub was_expanded: bool,
    /// The name means this only from here on.
    pub visible_from: u32,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Layer(&'a Layer),
    /// A value of one or more enums.
    Variant,
    Param(&'a Expr),
    Order(&'a Expr),
    Def(&'a Def),
    Measure(&'a Def),
    Rule(&'a Block),
    Graph(&'a Graph),
    Read,
    Let,
    Var,
    Argument,
    Loop,
}

impl Kind<'_> {
    /// Whether its body is lowered only where it is used.
    pub fn is_expanded(self) -> bool {
        matches!(self, Self::Def(_) | Self::Graph(_))
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Layer(_) => "a layer",
            Self::Variant => "a value of an enum",
            Self::Param(_) => "a param",
            Self::Order(_) => "an order",
            Self::Def(_) => "a def",
            Self::Measure(_) => "a measure",
            Self::Rule(_) => "a rule",
            Self::Graph(_) => "a graph",
            Self::Read => "part of the input",
            Self::Let => "a `let`",
            Self::Var => "a `var`",
            Self::Argument => "an argument",
            Self::Loop => "a loop's variable",
        }
    }
}

#[derive(Default)]
pub struct Names<'a> {
    /// By [`Name::id`].
    pub targets: Vec<Target>,
    pub declarations: Vec<Declaration<'a>>,
    pub scope: FxHashMap<&'a str, usize>,
    /// Apart from the rest, so that a rule may share its name with a layer.
    pub rules: FxHashMap<&'a str, usize>,
    /// Likewise, so that a measure may share its name with what it counts.
    pub measures: FxHashMap<&'a str, usize>,
    /// Names that are not reported as unknown, since a statement with a syntax error may have declared them.
    pub maybe_declared: FxHashSet<&'a str>,
    /// What each local name hides.
    pub hidden: Vec<(&'a str, Option<usize>)>,
    /// Each def or graph that is named, after the def or graph that names it, if any does.
    pub mentions: Vec<(Option<usize>, usize)>,
}

impl<'a> Names<'a> {
    /// The defs and graphs that no statement or rule leads to, starting with those that nothing names.
    pub fn unreached(&mut self) -> Vec<usize> {
        self.mentions.sort_unstable();
        let (mut is_reached, mut owners) = (vec![false; self.declarations.len()], vec![None]);
        while let Some(owner) = owners.pop() {
            let mentions = &self.mentions[self.mentions.partition_point(|mention| mention.0 < owner)..];
            for &(_, id) in mentions.iter().take_while(|mention| mention.0 == owner) {
                owners.extend((!std::mem::replace(&mut is_reached[id], true)).then_some(Some(id)));
            }
        }
        let is_unreached = |&id: &usize| !is_reached[id] && self.declarations[id].kind.is_expanded();
        let (named, unnamed): (Vec<usize>, Vec<usize>) =
            (0..is_reached.len()).filter(is_unreached).partition(|&id| self.declarations[id].is_used);
        [unnamed, named].concat()
    }

    pub fn target(&self, name: &Name) -> Target {
        self.targets[name.id as usize]
    }

    /// Whether an expression is just this built-in name.
    pub fn is(&self, expr: &Expr, builtin: Builtin) -> bool {
        matches!(&expr.kind, ExprKind::Name(name) if self.target(name) == Target::Builtin(builtin))
    }

    /// What an expression names, if it is just a declared name.
    pub fn declared(&self, expr: &Expr) -> Option<usize> {
        match &expr.kind {
            ExprKind::Name(name) => self.declaration(name),
            _ => None,
        }
    }

    pub fn declaration(&self, name: &Name) -> Option<usize> {
        if let Target::Declared(id) = self.target(name) { Some(id) } else { None }
    }
}

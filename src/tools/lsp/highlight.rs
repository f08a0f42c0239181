//! The colour of each token. Few words are reserved, so a name's meaning comes before its spelling.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::document::Document;
use crate::base::Span;
use crate::lang::resolve::builtin::{self, Builtin};
use crate::lang::resolve::names::{Kind, Names, Target};
use crate::lang::syntax::{self, token};

/// With the protocol's names.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Class {
    Keyword,
    Comment,
    String,
    Number,
    /// A layer.
    Property,
    Function,
    Parameter,
    /// A value of an enum, or one that is built in.
    EnumMember,
}

impl Class {
    /// In the order of their numbers.
    pub const ALL: [Self; 8] = {
        use Class::*;
        [Keyword, Comment, String, Number, Property, Function, Parameter, EnumMember]
    };

    fn of(target: Target, names: &Names) -> Option<Self> {
        match target {
            Target::Unknown => None,
            Target::Builtin(Builtin::Reduce(_) | Builtin::Query(_) | Builtin::Function(_)) => {
                Some(Self::Function)
            }
            Target::Builtin(_) => Some(Self::EnumMember),
            Target::Declared(id) => match names.declarations[id].kind {
                Kind::Layer(_) => Some(Self::Property),
                Kind::Def(_) | Kind::Rule(_) | Kind::Graph(_) => Some(Self::Function),
                Kind::Param(_) => Some(Self::Parameter),
                Kind::Variant => Some(Self::EnumMember),
                _ => None,
            },
        }
    }
}

impl Document {
    /// The tokens that are not plain, in order.
    pub fn highlights(&self) -> Vec<(Span, Class)> {
        let (names, keywords) = (self.names(), syntax::keywords().collect::<FxHashSet<_>>());
        let mut meanings: FxHashMap<Span, Target> = self.mentions(&names).into_iter().collect();
        meanings.retain(|_, target| *target != Target::Unknown);
        let highlight = |token: token::Token| {
            let (word, span) = (token.text, Span::new(token.start..token.start + token.text.len()));
            let class = match (word.as_bytes().first()?, meanings.get(&span)) {
                (b'#', _) => Class::Comment,
                (b'"', _) => Class::String,
                (b'0'..=b'9', _) => Class::Number,
                (_, Some(&target)) => Class::of(target, &names)?,
                _ if keywords.contains(word) => Class::Keyword,
                // Its statement does not parse, or takes it as a mere word.
                _ => {
                    let global = names.scope.get(word).map(|&id| Target::Declared(id));
                    Class::of(global.or_else(|| builtin::named(word).map(Target::Builtin))?, &names)?
                }
            };
            Some((span, class))
        };
        token::split(&self.source.text).filter_map(highlight).collect()
    }
}

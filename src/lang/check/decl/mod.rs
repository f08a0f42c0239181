//! Layers, params and orders. Each is settled before any statement, or earlier if another declaration needs it.

mod colour;
pub mod declared;
mod draw;
pub mod grid;
mod legend;
mod measure;
mod read;
pub mod regrid;

use std::rc::Rc;
use std::sync::Arc;

use super::prelude::*;
use super::scope::{Binding, Context, Within};
use super::value::{Family, Key, Keys};
use crate::base::diagnostic::{Code, Source};
use crate::ir::Decimal;
use crate::lang::faults::Faults;
use crate::lang::resolve::builtin::{Builtin, Word};
use crate::lang::resolve::names::Kind;
use crate::lang::syntax::{self, Expr, Layer, LayerValues, Name, StmtKind};
use declared::Order;

/// One `--set NAME=VALUE`.
pub struct Setting<'a> {
    name: &'a str,
    text: &'a str,
    /// The text as an expression, if it is one.
    value: Option<Expr>,
}

impl<'a> Setting<'a> {
    /// Parses the value, numbering its names from `names` on.
    pub fn parse((name, text): &'a (String, String), names: &mut u32) -> Self {
        let file = syntax::parse_after(&Source { name: String::new(), text: text.clone() }, *names).ok();
        let value = file.and_then(|file| {
            *names = file.names;
            let [statement] = <[_; 1]>::try_from(file.statements).ok()?;
            if let StmtKind::Expr(value) = statement.kind { Some(value) } else { None }
        });
        Self { name, text, value }
    }
}

impl<'a> Checker<'a> {
    /// Lowers part of a declaration.
    pub fn declaring<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let context = Context { within: Within::Declaration, ..Context::default() };
        self.in_context(context, |this| this.now(span, lower))
    }

    /// Gives a layer, a param or an order its value. Other declarations get theirs from a statement.
    pub fn declare(&mut self, id: usize) {
        let (name, kind) = (self.names.declarations[id].name, self.names.declarations[id].kind);
        if !matches!(
            (kind, &self.bindings.states[id]),
            (Kind::Layer(_) | Kind::Param(_) | Kind::Order(_), Binding::Unset)
        ) {
            return;
        }
        self.bindings.states[id] = Binding::Busy;
        let outer = std::mem::replace(&mut self.bindings.is_tunable, matches!(kind, Kind::Param(_)));
        let declared = self.declaring(name.span, |this| match kind {
            Kind::Layer(layer) => this.layer(layer),
            Kind::Param(default) => Ok((this.param(name, default)?, Home::Stored)),
            Kind::Order(list) => Ok((this.order(name, list)?, Home::Stored)),
            _ => Err(Stop::Failed),
        });
        let home = declared.as_ref().map_or(Home::Stored, |declared| declared.1);
        self.bind(name, declared.ok().map(|declared| declared.0), home);
        self.bindings.is_tunable = outer;
    }

    /// The type of an enum. Layers that list the same names in the same order share one.
    pub fn enum_type(&mut self, variants: &[Name]) -> Ty {
        let names: Arc<[String]> = variants.iter().map(|variant| variant.text.clone()).collect();
        let (id, is_new) = self.declared.enums.insert_full(names);
        let ty = Ty::Enum(id as u32);
        for (position, variant) in variants.iter().enumerate().filter(|_| is_new) {
            let Some(declaration) = self.names.declaration(variant) else { continue };
            let places = self.declared.variants.entry(declaration).or_default();
            match places.last() {
                Some(&(other, first)) if other == ty => {
                    self.clash(
                        format!("{} is declared twice", quote(&variant.text)),
                        variant.span,
                        variants[first as usize].span,
                    );
                }
                _ => places.push((ty, position as i64)),
            }
        }
        ty
    }

    fn layer(&mut self, layer: &'a Layer) -> Lowered<(Value, Home)> {
        let (ty, range) = self.layer_values(&layer.values)?;
        let keys = self.family_keys(layer)?;
        self.declared.layers += keys.len();
        self.within_or_halt(Limit::Layers, self.declared.layers, layer.name.span)?;
        let first = self.out.slots.len() as u32;
        let home = Home::Layer(SlotId(first));
        if matches!(ty, Ty::Enum(_)) {
            self.declared.holders.entry(ty).or_default().extend((first..).take(keys.len()).map(SlotId));
        }
        let member = |key: &Key| {
            let name = if key.is_empty() {
                layer.name.text.clone()
            } else {
                format!("{}[{}]", layer.name.text, self.declared.spell_key(key))
            };
            Term::new(self.slot(name, Role::Declared, ty, range).1, ty)
        };
        let members: Vec<Term> = keys.iter().map(member).collect();
        if layer.index.is_empty() {
            return Ok((members[0].into(), home));
        }
        Ok((Value::Family(Rc::new(Family { keys: Rc::new(keys), members, whole: None })), home))
    }

    fn layer_values(&mut self, values: &'a LayerValues) -> Lowered<(Ty, Interval)> {
        let ty = match values {
            LayerValues::Unstated => Ty::Bool,
            LayerValues::Enum(variants) => self.enum_type(variants),
            LayerValues::Range(word) if self.names.is(word, Builtin::Word(Word::Bool)) => Ty::Bool,
            LayerValues::Range(word) if self.names.is(word, Builtin::Word(Word::Int)) => Ty::Int,
            LayerValues::Range(values) => {
                let range = match self.expr(values)? {
                    Value::Range(low, high) => self.ends(low, high, values.span)?,
                    other => {
                        return Err(self.mismatch("a range, `int`, or names in `{ }`", &other, values.span));
                    }
                };
                if range.low > range.high {
                    return Err(
                        self.fail(values.span, format!("the range {}..{} is empty", range.low, range.high))
                    );
                }
                return Ok((Ty::Int, range));
            }
        };
        Ok((ty, self.declared.range_of(ty)))
    }

    /// Every combination of a layer's indices. A plain layer has one, which is empty.
    fn family_keys(&mut self, layer: &'a Layer) -> Lowered<Keys> {
        let mut keys = Keys::from_iter([Key::new()]);
        for index in &layer.index {
            let list = self.expr(index)?;
            let count = self.length(&list, index.span)?.saturating_mul(keys.len() as u128);
            self.within(Limit::Layers, count.saturating_add(self.declared.layers as u128), index.span)?;
            self.spend(count as usize * keys.first().map_or(0, Vec::len), Cost::Expression, index.span)?;
            let items = self.items(&list, index.span)?;
            for shorter in std::mem::take(&mut keys) {
                for item in &items {
                    let key = [shorter.clone(), vec![self.as_atom(item, index.span)?]].concat();
                    self.add_key(&mut keys, key, index.span)?;
                }
            }
        }
        Ok(keys)
    }

    pub fn settled(&mut self, expr: &'a Expr) -> Lowered<Value> {
        let value = self.now(expr.span, |this| this.expr(expr))?;
        if self.is_constant(&value) { Ok(value) } else { Err(self.not_constant(expr.span)) }
    }

    fn order(&mut self, name: &Name, list: &'a Expr) -> Lowered<Value> {
        let value = self.settled(list)?;
        let items = self.items(&value, list.span)?;
        if items.is_empty() {
            return Err(self.fail(list.span, "an order needs at least one entry"));
        }
        let (var, rotation) =
            self.var(name.text.clone(), Role::Declared, Ty::Int, Interval::new(0, items.len() as i64 - 1));
        self.declared.orders.push(Order { items, var, rotation });
        Ok(Value::Order(self.declared.orders.len() - 1))
    }

    fn param(&mut self, name: &Name, default: &'a Expr) -> Lowered<Value> {
        let mut value = self.settled(default)?;
        // A wide neighbourhood is spelt as it was written.
        let written =
            matches!(value, Value::Area(_)).then(|| self.faults.source.text[default.span.range()].to_owned());
        let Some(mut spelling) = written.or_else(|| self.literal(&value)) else {
            return Err(self.mismatch(
                "a number, a bool, a name, a direction, a string or a list",
                &value,
                default.span,
            ));
        };
        if let Some(setting) = self.settings.iter().rfind(|setting| setting.name == name.text) {
            let Some(set) = self.setting(setting, &value) else {
                let message = format!(
                    "{} takes {}, and {} is not one",
                    quote(&name.text),
                    self.noun(&value),
                    quote(setting.text)
                );
                let hint = match value {
                    Value::Term(Term { ty: Ty::Int, .. })
                        if setting.text.parse().is_ok_and(f64::is_finite) =>
                    {
                        format!(
                            "write a whole number in digits; a param takes decimals if it starts as one, such as `{spelling}.0`"
                        )
                    }
                    _ => format!("write it as a rule file would, such as {}", quote(&spelling)),
                };
                return Err(self.blame(
                    default.span,
                    Diagnostic::error(message).with_code(Code::Mismatch).with_hint(hint),
                ));
            };
            spelling = self.literal(&set).unwrap_or_else(|| setting.text.to_owned());
            value = set;
        }
        self.declared.params.push((name.span, name.text.clone(), spelling));
        Ok(value)
    }

    /// The value of a setting, if it is of the same kind as the default.
    fn setting(&mut self, setting: &'a Setting, default: &Value) -> Option<Value> {
        // The places in a setting are not the file's, so its own errors cannot be shown.
        let muted = Faults::new(self.faults.source);
        let faults = std::mem::replace(&mut self.faults, muted);
        let value = setting.value.as_ref().and_then(|value| {
            self.names.add(value, &mut self.faults);
            let value = self.settled(value).ok()?;
            match (default, &value) {
                (Value::Term(term), _)
                    if !matches!((term.ty, &value), (Ty::Int, Value::Term(Term { ty: Ty::Bool, .. }))) =>
                {
                    self.as_type(&value, term.ty, Span::default()).ok().map(Value::Term)
                }
                (Value::Variant(_), Value::Variant(_) | Value::Term(Term { ty: Ty::Enum(_), .. })) => {
                    Some(value)
                }
                (Value::Offset(_) | Value::Point(_), Value::Offset(_) | Value::Point(_))
                | (Value::Text(_), Value::Text(_)) => Some(value),
                _ => (default.is_list() && value.is_list()).then_some(value),
            }
        });
        self.faults = faults;
        value.or_else(|| match default {
            Value::Text(_) => Some(Value::Text(setting.text.into())),
            // Other programs also write `5.` and `+0.5`.
            _ if default.is_decimal() => {
                Some(self.decimal(Decimal::new(setting.text.trim().parse().ok()?)?).into())
            }
            _ => None,
        })
    }

    /// Reports each setting that names no param.
    pub fn unknown_settings(&mut self) {
        let is_param = |kind| matches!(kind, Kind::Param(_));
        let params = self
            .names
            .declarations
            .iter()
            .filter(|other| is_param(other.kind))
            .map(|param| param.name.text.as_str());
        for setting in
            self.settings.iter().filter(|setting| params.clone().all(|param| param != setting.name))
        {
            let hint = if params.clone().next().is_some() {
                suggest(setting.name, params.clone())
            } else {
                "it declares no `param`".into()
            };
            let message =
                format!("{} has no param named {}", quote(&self.faults.source.name), quote(setting.name));
            self.faults.push(Span::default(), Diagnostic::error(message).with_hint(hint));
        }
    }
}

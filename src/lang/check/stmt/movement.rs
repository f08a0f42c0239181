//! Lowers `move` to the core program's action of that name.

use super::assign::Place;
use crate::ir::{Action, Choice, Collision, LUCK_BITS, Move, Type};
use crate::lang::check::prelude::*;
use crate::lang::syntax::{self, Binder, Direction, Expr};

impl<'a> Checker<'a> {
    pub fn movement(&mut self, movement: &'a syntax::Move, span: Span) -> Lowered<()> {
        let mut moved = Vec::new();
        let layer = self.moved_layers(std::slice::from_ref(&movement.layer), &mut moved)?[0];
        let slot = &self.out.slots[layer.index()];
        let (blank, load) = (slot.blank(), self.nodes.load(layer, slot.range));
        let is_blank = self.nodes.with_constant(Op::Eq, load, blank);
        let (mut movers, mut passes) = (self.nodes.not(is_blank), NodeId::TRUE);
        if let Some(filter) = &movement.filter {
            let holds = self.guarded(movers, |this| this.condition(filter))?;
            self.observe(filter.span, holds, NodeId::TRUE);
            (movers, passes) = (self.nodes.and(movers, holds), holds);
        }
        let (choices, rotation) = self.guarded(movers, |this| this.choices(&movement.by))?;
        let mut whole = |mask: &'a Option<Expr>| {
            mask.as_ref().map(|mask| self.apart(|this| this.condition(mask))).transpose()
        };
        let (into, region) = (whole(&movement.into)?.unwrap_or(NodeId::TRUE), whole(&movement.wrapping)?);
        let carrying = self.moved_layers(&movement.carrying, &mut moved)?;
        let swapping = self.moved_layers(&movement.swapping, &mut moved)?;
        let collision = self.collision(movement, layer)?;
        self.shallow(choices.iter().map(|choice| choice.when), span)?;
        let mask = self.mask();
        let (movers, leaving) = (self.nodes.and(movers, mask), movement.leaving.is_some());
        if !choices.is_empty() {
            let action = Move {
                layer,
                movers,
                choices,
                rotation,
                into,
                region,
                carrying,
                swapping,
                leaving,
                collision,
                span,
            };
            self.watch_move(&action, passes, span);
            self.trace_move(movement, &action);
            self.flush(true);
            self.write(Action::Move(Box::new(action)));
        }
        self.flush(true);
        Ok(())
    }

    /// The layers that a clause names, a family standing for all its members. `moved` has those named so far.
    fn moved_layers(&mut self, layers: &'a [Expr], moved: &mut Vec<(SlotId, Span)>) -> Lowered<Vec<SlotId>> {
        let start = moved.len();
        for layer in layers {
            let slots = match self.place(layer)? {
                Place::Layer(slot, _) => slot.0..slot.0 + 1,
                Place::Family(first, ref family) if start > 0 => {
                    first.0..first.0 + family.members.len() as u32
                }
                Place::Family(_, family) => {
                    return Err(self.mismatch("one layer", &Value::Family(family), layer.span));
                }
                Place::Var(..) => {
                    return Err(self.fail(layer.span, "only a layer can move, and this is a `var`"));
                }
            };
            for slot in slots.map(SlotId) {
                self.spend(moved.len(), Cost::Byte, layer.span)?;
                if let Some(&(_, first)) = moved.iter().find(|other| other.0 == slot) {
                    let message =
                        format!("this move names {} twice", quote(&self.out.slots[slot.index()].name));
                    return Err(self.clash(message, layer.span, first));
                }
                moved.push((slot, layer.span));
            }
        }
        Ok(moved[start..].iter().map(|&(slot, _)| slot).collect())
    }

    /// A direction, or each one that the run may choose.
    pub fn steps(&mut self, direction: &Value, span: Span) -> Lowered<Vec<Choice>> {
        let direction = &self.directions(direction, span)?;
        match direction {
            Value::Cases(cases) => cases
                .iter()
                .map(|(when, case)| Ok(Choice { step: self.as_offset(case, span)?, when: *when }))
                .collect(),
            _ => Ok(vec![Choice { step: self.as_offset(direction, span)?, when: NodeId::TRUE }]),
        }
    }

    /// A move's choices, and the position of the first.
    fn choices(&mut self, by: &'a Direction) -> Lowered<(Vec<Choice>, NodeId)> {
        let (is_random, Binder { name, list }, with) = match by {
            Direction::Picked { is_random, binder, with } => (*is_random, binder, with),
            Direction::Given(step) => {
                let direction = self.expr(step)?;
                if direction.is_list() {
                    let hint = "pick one with `first d in …` or `random d in …`";
                    return Err(self.advise(step.span, "expected a direction, found a list", hint));
                }
                return Ok((self.steps(&direction, step.span)?, NodeId::FALSE));
            }
        };
        let (items, rotation) = match self.expr(list)? {
            Value::Order(order) if !is_random => {
                (self.declared.orders[order].items.clone(), self.declared.orders[order].rotation)
            }
            other => (self.items(&other, list.span)?, NodeId::FALSE),
        };
        let (mut choices, mut untaken) = (Vec::new(), NodeId::TRUE);
        for item in items {
            let (steps, mark) = (self.steps(&item, list.span)?, self.pending.len());
            let holds = with
                .as_ref()
                .map_or(Ok(NodeId::TRUE), |with| self.with_item(name, item, |this| this.condition(with)))?;
            if !is_random && rotation == NodeId::FALSE {
                self.guard(mark, untaken);
                untaken = self.nodes.and_not(untaken, holds);
            } else if steps.len() > 1 && !is_random {
                return Err(self.not_constant(list.span));
            }
            choices.extend(
                steps.into_iter().map(|choice| Choice { when: self.nodes.and(choice.when, holds), ..choice }),
            );
        }
        if is_random {
            self.pick_one(&mut choices);
        }
        Ok((choices, rotation))
    }

    /// Leaves one of the valid choices at each cell: the one with as many valid ones before it as a draw says.
    fn pick_one(&mut self, choices: &mut [Choice]) {
        let valid: Vec<NodeId> = choices.iter().map(|choice| choice.when).collect();
        let count = self.nodes.joined(Op::Add, &valid, NodeId::FALSE);
        let (picked, mut before) = (self.draw_below(count), NodeId::FALSE);
        for (choice, is_valid) in choices.iter_mut().zip(valid) {
            let is_picked = self.nodes.binary(Op::Eq, picked, before);
            choice.when = self.nodes.and(is_valid, is_picked);
            before = self.nodes.binary(Op::Add, before, is_valid);
        }
    }

    fn collision(&mut self, movement: &syntax::Move, layer: SlotId) -> Lowered<Collision> {
        let Some(policy) = &movement.collision else { return Ok(Collision::Stay) };
        let slot = &self.out.slots[layer.index()];
        let objection = match policy.text.as_str() {
            "stay" => return Ok(Collision::Stay),
            "first" => return Ok(Collision::First),
            "random" => return Ok(Collision::Random { luck: self.draw(LUCK_BITS) }),
            "merge" if matches!(slot.ty, Type::Enum(_)) => "the values of an enum cannot merge",
            "merge" if slot.blank() != 0 => "only a layer whose range includes 0 can merge",
            "merge" if !movement.swapping.is_empty() => "movers that merge cannot also swap",
            "merge" => return Ok(Collision::Merge),
            other => {
                let hint = suggest(other, ["stay", "first", "random", "merge"].into_iter());
                let message = format!("unknown way to settle a collision: {}", quote(other));
                return Err(self.advise(policy.span, message, hint));
            }
        };
        Err(self.fail(policy.span, objection))
    }
}

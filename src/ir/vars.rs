//! The variables of a running world: a number for each, and the items of those that are lists.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use smallvec::SmallVec;

use super::{Change, Decimal, Items, List, Type, VarId};
use crate::base::limits::Limit;

/// A list's number is a stamp that no other content has had, so whatever is cached by the numbers follows the lists.
#[derive(Clone, Debug, Default)]
pub struct Vars {
    pub numbers: Vec<i64>,
    lists: Vec<Holding>,
}

/// A list is written without touching a count of its owners, and copied only if it has been shared.
#[derive(Clone, Debug, Default)]
enum Holding {
    #[default]
    None,
    Own(Items),
    Shared(Arc<Items>),
}

/// A list would have more than [`Limit::Items`].
#[derive(Debug)]
pub struct Overlong;

fn fresh_stamp() -> i64 {
    static BLOCKS: AtomicI64 = AtomicI64::new(1);
    thread_local!(static LAST: std::cell::Cell<i64> = const { std::cell::Cell::new(-1) });
    let next = Some(LAST.get() + 1).filter(|&next| next as u32 != 0);
    LAST.set(next.unwrap_or_else(|| BLOCKS.fetch_add(1, Ordering::Relaxed) << 32));
    LAST.get()
}

impl Vars {
    pub fn new(count: usize) -> Self {
        Self { numbers: vec![0; count], lists: Vec::new() }
    }

    #[inline]
    fn held(&self, var: VarId) -> Option<&Items> {
        match self.lists.get(var.index())? {
            Holding::None => None,
            Holding::Own(items) => Some(items),
            Holding::Shared(items) => Some(items),
        }
    }

    #[inline]
    pub fn items(&self, var: VarId) -> &Items {
        static EMPTY: Items = Items::EMPTY;
        self.held(var).unwrap_or(&EMPTY)
    }

    #[inline]
    pub fn all<'a>(&'a self, list: &'a List) -> &'a [i64] {
        match list {
            List::Fixed(items) => items,
            List::Held(var) => self.items(*var),
        }
    }

    #[inline]
    pub fn item(&self, list: &List, index: i64) -> Option<i64> {
        self.all(list).get(index as usize).copied()
    }

    pub fn text(&self, var: VarId) -> String {
        let character = |&code: &i64| char::from_u32(code as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
        self.items(var).iter().map(character).collect()
    }

    #[inline]
    pub fn items_mut(&mut self, var: VarId) -> &mut Items {
        self.numbers[var.index()] = fresh_stamp();
        if !matches!(self.lists.get(var.index()), Some(Holding::Own(_))) {
            self.own(var);
        }
        let Holding::Own(items) = &mut self.lists[var.index()] else { unreachable!("the list is owned now") };
        items
    }

    #[cold]
    fn own(&mut self, var: VarId) {
        self.lists.resize(self.lists.len().max(var.index() + 1), Holding::None);
        self.lists[var.index()] = Holding::Own(match std::mem::take(&mut self.lists[var.index()]) {
            Holding::Shared(items) => Arc::unwrap_or_clone(items),
            _ => Items::EMPTY,
        });
    }

    /// A copy that takes no time over the items.
    pub fn share(&mut self) -> Self {
        for list in &mut self.lists {
            if let Holding::Own(items) = list {
                *list = Holding::Shared(Arc::new(std::mem::take(items)));
            }
        }
        self.clone()
    }

    /// Whether a variable has the same number, or the same items, in both.
    #[inline]
    pub fn agrees(&self, other: &Self, var: VarId) -> bool {
        self[var.index()] == other[var.index()]
            || (self.held(var).or(other.held(var)).is_some() && **self.items(var) == **other.items(var))
    }

    pub fn list_bytes(&self) -> u64 {
        (0..self.lists.len() as u32).map(|var| 8 * self.items(VarId(var)).capacity() as u64).sum()
    }

    /// Changes a list, given the values of the change's operands, and says how many items it now has room for.
    #[inline]
    pub fn edit(&mut self, list: VarId, change: &Change, [a, b]: [i64; 2]) -> Result<usize, Overlong> {
        match change {
            Change::Push => self.items_mut(list).push(a),
            Change::Put => self.items_mut(list).get_mut(a as usize).into_iter().for_each(|item| *item = b),
            Change::Keep => self.items_mut(list).keep(a as usize, b as usize),
            _ => self.rework(list, change, a, b)?,
        }
        let items = self.items(list);
        if items.len() > Limit::Items.most() { Err(Overlong) } else { Ok(items.capacity()) }
    }

    fn rework(&mut self, list: VarId, change: &Change, a: i64, b: i64) -> Result<(), Overlong> {
        let more: SmallVec<[i64; 32]> = match change {
            Change::Extend(from) if self.items(list).len() + b as usize <= Limit::Items.most() => {
                let rest = self.all(from).get(a as usize..).unwrap_or_default();
                SmallVec::from_slice(&rest[..rest.len().min(b as usize)])
            }
            Change::Spell(ty) => ty.spell(a).chars().map(|character| character as i64).collect(),
            Change::Rank(keys) => {
                let mut order: SmallVec<_> = (0..a).collect();
                // Each sort keeps the order that the later keys have made.
                for key in keys.iter().rev().map(|key| self.all(key)) {
                    order.sort_by_key(|&index| key.get(index as usize));
                }
                order
            }
            Change::RankStretches(lists) => {
                let (mut order, [starts, lengths, items]) = ((0..a).collect::<SmallVec<_>>(), &**lists);
                let key = |index: i64| {
                    let [start, length] = [starts, lengths].map(|list| self.item(list, index).unwrap_or(0));
                    (start..start + length).map(|at| self.item(items, at))
                };
                order.sort_by(|&p, &q| key(p).cmp(key(q)));
                order
            }
            _ => return Err(Overlong),
        };
        self.items_mut(list).append(&more);
        Ok(())
    }
}

impl Type {
    /// A value of this type as a report prints it.
    pub fn spell(&self, value: i64) -> String {
        match self {
            Self::Bool => (value != 0).to_string(),
            Self::Decimal => Decimal(value).to_string(),
            Self::Enum(names) if let Some(name) = names.get(value as usize) => name.clone(),
            _ => value.to_string(),
        }
    }
}

impl Deref for Vars {
    type Target = [i64];

    #[inline]
    fn deref(&self) -> &[i64] {
        &self.numbers
    }
}

impl DerefMut for Vars {
    #[inline]
    fn deref_mut(&mut self) -> &mut [i64] {
        &mut self.numbers
    }
}

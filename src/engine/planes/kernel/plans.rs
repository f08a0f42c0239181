//! The plans of one task: which fits the arguments, and where its sources are found.

use std::sync::Arc;

use super::Argument;
use crate::base::Claim;
use crate::engine::backend::{Linked, Supply};
use crate::engine::circuit::gates::Source;
use crate::engine::circuit::plan::{Given, Plan};
use crate::engine::circuit::task::{Input, Task};
use crate::engine::planes::board::{Attempt, Board, Slots};
use crate::engine::store::depth::{depth_of, rounded};
use crate::engine::store::field::Field;
use crate::ir::Interval;

/// After this many plans, a scalar that keeps changing is fed to the netlist instead of being built in.
const EXACT_PLANS: usize = 6;
const MOST_PLANS: usize = 64;
/// About what an operation holds, in a netlist and linked.
const OPERATION_BYTES: u64 = 256;

#[derive(Default)]
pub struct Plans {
    variants: Vec<Variant>,
    /// The position of the variant that was chosen last.
    latest: usize,
}

pub struct Variant {
    pub plan: Plan,
    has_long_rows: bool,
    link: Option<Link>,
    _claim: Claim,
}

/// A plan as it runs in the present space.
pub struct Link {
    pub id: u64,
    pub linked: Linked,
    /// The planes of the sources that are masks.
    masks: Vec<Arc<Field>>,
    /// Whether it is for tiles, and so serves any atlas.
    is_tiled: bool,
}

impl Plans {
    pub fn latest(&self) -> &Plan {
        &self.variants[self.latest].plan
    }

    pub fn unlink(&mut self) {
        self.variants.iter_mut().for_each(|variant| _ = variant.link.take_if(|link| !link.is_tiled));
    }

    /// A variant that fits the arguments.
    #[inline]
    pub fn choose(
        &mut self,
        board: &Board,
        task: (&Task, &[Input]),
        arguments: &[Argument],
    ) -> Attempt<&mut Variant> {
        let admits = |(assumed, argument): (&Given, &Argument)| match (assumed, argument) {
            (Given::Scalar(range), &Argument::Scalar(value)) => range.contains(value),
            _ => *assumed == argument.given(&board.state.slots),
        };
        let long_row = board.workers.tuning.long_row_words;
        let has_long_rows = board.state.space.layout().is_none_or(|layout| layout.stride() >= long_row);
        let fits = |&index: &usize| {
            let variant = &self.variants[index];
            variant.has_long_rows == has_long_rows && variant.plan.given.iter().zip(arguments).all(admits)
        };
        self.latest = match (self.latest..self.variants.len()).chain(0..self.latest).find(fits) {
            Some(index) => index,
            None => self.compile(board, task, arguments, has_long_rows)?,
        };
        Ok(&mut self.variants[self.latest])
    }

    #[cold]
    fn compile(
        &mut self,
        board: &Board,
        (task, inputs): (&Task, &[Input]),
        arguments: &[Argument],
        has_long_rows: bool,
    ) -> Attempt<usize> {
        let plan = |widens: bool| {
            let given = arguments.iter().map(|argument| argument.given(&board.state.slots));
            let given = given.zip(inputs).enumerate().map(|(index, pair)| match pair {
                (exact @ Given::Scalar(value), &Input::Scalar(id))
                    if widens && self.variants.iter().any(|variant| variant.plan.given[index] != exact) =>
                {
                    let (all, near) =
                        (board.program.nodes.range(id), rounded(value.hull(Interval::exactly(0))));
                    Given::Scalar(if depth_of(all) <= depth_of(near) { all.hull(value) } else { near })
                }
                (given, _) => given,
            });
            Plan::new(&board.program, (board.state.space.grid, has_long_rows), task, inputs, given.collect())
        };
        // A background may depend on a scalar's exact value.
        let widened = (self.variants.len() >= EXACT_PLANS).then(|| plan(true).ok()).flatten();
        let plan = widened.map_or_else(|| plan(false), Ok)?;
        if self.variants.len() == MOST_PLANS {
            self.variants.remove(0);
        }
        let _claim = board.budget.claim(plan.netlist.operations.len() as u64 * OPERATION_BYTES)?;
        self.variants.push(Variant { plan, has_long_rows, _claim, link: None });
        Ok(self.variants.len() - 1)
    }
}

impl Variant {
    /// Links the plan to the present space, unless that has been done.
    #[inline]
    pub fn link(&mut self, board: &mut Board) -> Attempt<(&Plan, &Link)> {
        self.link.take_if(|link| link.is_tiled && board.state.space.layout().is_some());
        let link = match &mut self.link {
            Some(link) => link,
            absent => absent.insert(Link::new(board, &self.plan)?),
        };
        Ok((&self.plan, link))
    }
}

impl Link {
    #[cold]
    fn new(board: &mut Board, plan: &Plan) -> Attempt<Self> {
        let linked = Linked::new(&plan.netlist, &board.state.space.form, &board.workers.tuning);
        let mask = |&source: &Source| {
            if let Source::Mask(rect) = source { Some(board.mask(rect, true)) } else { None }
        };
        let masks = linked.sources().iter().filter_map(mask).collect::<Attempt<_>>()?;
        Ok(Self { id: board.stamps.fresh(), linked, masks, is_tiled: board.state.space.layout().is_none() })
    }

    /// What each source reads. A slot without a field is all zeros.
    #[inline]
    pub fn supplies<'a>(
        &'a self,
        arguments: &'a [Argument],
        slots: &'a Slots,
    ) -> impl Iterator<Item = Supply<'a>> {
        let mut masks = self.masks.iter();
        self.linked.sources().iter().map(move |source| {
            let plane = match *source {
                Source::Scalar { input, bit } => {
                    return Supply::Constant(arguments[input].stamp(slots) >> bit & 1 == 1);
                }
                Source::Field { input, bit } => arguments[input].field(slots).map(|field| field.plane(bit)),
                Source::Mask(_) => masks.next().map(|mask| mask.plane(0)),
            };
            plane.map_or(Supply::Constant(false), Supply::Plane)
        })
    }
}

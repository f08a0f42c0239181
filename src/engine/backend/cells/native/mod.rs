//! Register code as machine code, once it has proved hot.
//!
//! [`x86`] encodes only the quick and common case of each instruction. For any other the machine code returns, the
//! interpreter carries out that one instruction, and the machine code is entered again at the next. So every fault,
//! every allocation and every question to the pace is the interpreter's.
//!
//! The machine code reaches lists and slates through views, and tests each position against its view. A view is taken
//! afresh whenever the interpreter may have moved what it shows.
#![allow(unsafe_code)]

mod cell;
mod flow;
mod list;
mod x86;

use memmap2::Mmap;

use super::code::{Code, Instruction as I, Registers};
use super::execute::Run;
use super::slate::{NO_RECENTS, Recents};
use crate::base::limits::Limit;
use crate::engine::Cut;
use crate::grid::geometry::Rect;
use crate::ir::{Change, List, Program, SlotId, VarId};

/// Takes the registers, the lists, two arguments that it ignores, the slots and the grid's extent. It gives the
/// position of an instruction that it has not carried out.
type Entry =
    unsafe extern "sysv64" fn(*mut Registers, *mut ListView, u64, u64, *const SlotView, &Rect) -> usize;

/// Addresses are kept as numbers, so that a world can move between threads.
#[derive(Clone, Copy, Default)]
struct ListView {
    first: usize,
    length: usize,
    /// How many items there may be. It is 0 unless the list is open.
    room: usize,
    /// Where `first` was when the list was opened for changes, or 0.
    opened_at: usize,
}

#[derive(Clone, Copy)]
struct SlotView {
    recent: usize,
    words: usize,
    length: usize,
    depth: usize,
    background: i64,
    excess: u64,
}

pub struct Native {
    pages: Mmap,
    /// Where each instruction starts.
    starts: Vec<usize>,
    /// By variable, and last, the cells that are being visited.
    lists: Vec<ListView>,
    slots: Vec<SlotView>,
    /// Those that the code touches.
    used: (Vec<VarId>, Vec<SlotId>),
}

static MISSES: Recents = NO_RECENTS;
const UNSEEN: SlotView = SlotView { recent: 0, words: 0, length: 0, depth: 1, background: 0, excess: 0 };

impl Native {
    /// `None` if the system refuses to run it.
    pub fn new(code: &Code, program: &Program) -> Option<Self> {
        let (mut lists, mut slots) = (Vec::new(), Vec::new());
        for instruction in &code.instructions {
            match *instruction {
                I::Item(_, list, ..) | I::Length(_, list) => lists.push(list),
                I::Edit(index, ..) => lists.push(code.edits[index as usize].list),
                I::Read(_, slot, _)
                | I::Write(slot, ..)
                | I::ReadWord(_, slot, ..)
                | I::WriteWord(slot, ..) => slots.push(slot),
                _ => {}
            }
        }
        lists.sort_unstable();
        lists.dedup();
        slots.sort_unstable();
        slots.dedup();
        let (pages, starts) = x86::encode(code, program)?;
        let views = (vec![ListView::default(); program.vars.len() + 1], vec![UNSEEN; program.slots.len()]);
        Some(Self { pages, starts, lists: views.0, slots: views.1, used: (lists, slots) })
    }

    /// Carries out the code that this was made from, from an instruction on.
    pub fn carry_on(
        &mut self,
        run: &mut Run,
        registers: &mut Registers,
        from: usize,
    ) -> Result<(), Box<Cut>> {
        self.look_at_all(run);
        let outcome = self.alternate(run, registers, from);
        self.close_all(run);
        outcome
    }

    fn alternate(&mut self, run: &mut Run, registers: &mut Registers, mut at: usize) -> Result<(), Box<Cut>> {
        let (code, visited) = (run.code, self.lists.len() - 1);
        loop {
            (self.lists[visited].first, self.lists[visited].length) =
                (run.listed.as_ptr().expose_provenance(), run.listed.len());
            let entry = self.pages[self.starts[at]..].as_ptr();
            // SAFETY: each instruction is an entry of this signature, which uses only the caller's scratch registers.
            // It touches the registers, whose numbers cannot be out of range; the program's fixed lists, which the
            // run keeps alive; and the words that the views show, within their lengths and their room. The views of
            // all that it uses have been taken since the interpreter last touched those lists and slates.
            at = unsafe {
                let (lists, slots) = (self.lists.as_mut_ptr(), self.slots.as_ptr());
                std::mem::transmute::<*const u8, Entry>(entry)(
                    registers,
                    lists,
                    0,
                    0,
                    slots,
                    &run.cells.extent,
                )
            };
            run.listed.truncate(self.lists[visited].length);
            let mut interpret = |run: &mut Run| run.execute(registers, at, &mut 1);
            let next = match code.instructions[at] {
                I::Return => return Ok(()),
                I::Read(_, slot, _)
                | I::Write(slot, ..)
                | I::ReadWord(_, slot, ..)
                | I::WriteWord(slot, ..) => interpret(run).inspect(|_| self.look_at_slot(run, slot)),
                I::Edit(index, ..) => {
                    let edit = &code.edits[index as usize];
                    let sources = match &edit.change {
                        Change::Extend(list) => std::slice::from_ref(list),
                        Change::Rank(lists) => &lists[..],
                        Change::RankStretches(lists) => &lists[..],
                        Change::Push | Change::Put | Change::Keep | Change::Spell(_) => &[],
                    };
                    for source in sources {
                        if let List::Held(source) = *source {
                            self.close(run, source);
                        }
                    }
                    self.close(run, edit.list);
                    interpret(run).inspect(|_| self.open(run, edit.list))
                }
                // These touch no list and no slate.
                I::Apply(..) | I::Mod(..) | I::Pointwise(..) | I::Random(..) | I::Step(..) | I::Join(..) => {
                    interpret(run)
                }
                I::Next(..) | I::BeginStep(_) | I::IfFew(..) | I::Visit(_) | I::Stage(..) => interpret(run),
                I::NextCell(..) if run.staged.is_empty() => interpret(run),
                _ => {
                    self.close_all(run);
                    interpret(run).inspect(|_| self.look_at_all(run))
                }
            };
            let Some(next) = next? else { return Ok(()) };
            at = next;
        }
    }

    fn look_at_all(&mut self, run: &mut Run) {
        for list in &self.used.0 {
            let items = run.vars.items(*list);
            let (first, length) = (items.as_ptr().expose_provenance(), items.len());
            self.lists[list.index()] = ListView { first, length, room: 0, opened_at: 0 };
        }
        (0..self.used.1.len()).for_each(|index| self.look_at_slot(run, self.used.1[index]));
    }

    #[inline]
    fn look_at_slot(&mut self, run: &mut Run, slot: SlotId) {
        self.slots[slot.index()] = match run.cells.slates.get_mut(slot.index()) {
            Some(Some(slate)) => SlotView {
                recent: slate.recent.as_ptr().expose_provenance(),
                words: slate.words.as_mut_ptr().expose_provenance(),
                length: slate.words.len(),
                depth: slate.depth,
                background: slate.background,
                excess: slate.excess(),
            },
            _ => SlotView { recent: MISSES.as_ptr().expose_provenance(), ..UNSEEN },
        };
    }

    /// Lets the machine code change a list. Nothing may look at the list until it is closed.
    fn open(&mut self, run: &mut Run, list: VarId) {
        let items = run.vars.items_mut(list);
        let (length, store) = (items.len(), items.with_room());
        let (room, first) = (store.len().min(Limit::Items.most()), store.as_mut_ptr().expose_provenance());
        self.lists[list.index()] = ListView { first, length, room, opened_at: first };
    }

    /// Tells a list what has become of it. The view still serves for reading.
    #[inline]
    fn close(&mut self, run: &mut Run, list: VarId) {
        let view = &mut self.lists[list.index()];
        if view.opened_at != 0 {
            let dropped = (view.first - view.opened_at) / size_of::<i64>();
            run.vars.items_mut(list).claim(dropped..dropped + view.length);
            (view.room, view.opened_at) = (0, 0);
        }
    }

    fn close_all(&mut self, run: &mut Run) {
        (0..self.used.0.len()).for_each(|index| self.close(run, self.used.0[index]));
    }
}

#[cfg(test)]
mod tests {
    use super::super::compile::Compiler;
    use super::*;
    use crate::engine::Procedure;
    use crate::ir::RuleId;

    /// Code that cannot be encoded is quietly interpreted, so no comparison of results would notice.
    #[test]
    fn every_kind_of_instruction_is_encoded() {
        let text = "grid box(9, 9, 9)
            layer a, n: int
            var p = (1, 1, 1)
            var k = 1
            var l = [1, 2, 3]
            rule tick {
              k = min(k * k / (k + 1), 70) - max(k % 3, [4, 1, 9][k % 3]) + l[k % 2] + 5_000_000_000
              l = l[1..length(l) - 1]
              l += [sum(l) + min(l) + max(l) + product(l)]
              l[0] = count(a around moore)[p] + (k in [1, 5]) + (k in 3..9)
              while k < 3 and k != 1 { k += 1 }
              a[p], n[p] = not a[p] and (n > 0)[p], if a[p] then k else n[p] - k
              n += 1 where line(p, (k, k, k))
            }";
        let program = crate::Rules::parse(text).unwrap().program;
        let mut registers: Box<Registers> = vec![0; 1 << 16].try_into().unwrap();
        let mut compiler = Compiler::new(&program, &mut registers, super::super::code::FIRST_FREE);
        compiler.procedure(&Procedure::Steps { rule: RuleId(0), goal: None, most: 1 }).unwrap();
        compiler.emit(I::Return);
        assert!(Native::new(&compiler.code, &program).is_some());
    }
}

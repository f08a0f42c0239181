//! Choices read from a list of numbers, so that proptest shrinks a rule file by shrinking the list.

pub struct Dice<'a>(pub std::slice::Iter<'a, u16>);

impl Dice<'_> {
    /// A number below `count`. Once the list runs out it is always 0, which is each choice's simplest.
    pub fn below(&mut self, count: usize) -> usize {
        self.0.next().map_or(0, |&roll| (usize::from(roll) * count) >> 16)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }
}

//! A priority queue whose heap moves only small keys, however large its items are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Gives the item with the highest score first, and of equals the oldest. No score is negative.
pub(super) struct ScoreQueue<T> {
    /// Each item's score, as bits that sort the same way, its age and its slot.
    heap: BinaryHeap<(u32, Reverse<u64>, u32)>,
    slots: Vec<T>,
    free_slots: Vec<u32>,
    pushed: u64,
}

impl<T: Copy> ScoreQueue<T> {
    pub(super) fn new() -> Self {
        Self { heap: BinaryHeap::new(), slots: Vec::new(), free_slots: Vec::new(), pushed: 0 }
    }

    pub(super) fn push(&mut self, score: f32, item: T) {
        let slot = if let Some(slot) = self.free_slots.pop() {
            self.slots[slot as usize] = item;
            slot
        } else {
            self.slots.push(item);
            u32::try_from(self.slots.len() - 1).expect("a page has far fewer lines")
        };
        self.heap.push((score.to_bits(), Reverse(self.pushed), slot));
        self.pushed += 1;
    }

    pub(super) fn best_score(&self) -> Option<f32> {
        self.heap.peek().map(|&(bits, ..)| f32::from_bits(bits))
    }

    pub(super) fn pop(&mut self) -> Option<(f32, T)> {
        let (bits, _, slot) = self.heap.pop()?;
        self.free_slots.push(slot);
        Some((f32::from_bits(bits), self.slots[slot as usize]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_older_of_equals_comes_first_even_in_a_later_slot() {
        let mut queue = ScoreQueue::new();
        queue.push(2.0, "best");
        queue.push(0.5, "old");
        assert_eq!(queue.pop(), Some((2.0, "best")));
        queue.push(0.5, "new");
        assert_eq!(queue.best_score(), Some(0.5));
        let rest = [queue.pop(), queue.pop(), queue.pop()];
        assert_eq!(rest, [Some((0.5, "old")), Some((0.5, "new")), None]);
    }
}

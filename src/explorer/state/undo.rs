//! A bounded undo and redo history.

use std::collections::VecDeque;

const MAX_DEPTH: usize = 200;

pub struct UndoHistory<T> {
    undo_stack: VecDeque<T>,
    redo_stack: Vec<T>,
}

impl<T> Default for UndoHistory<T> {
    fn default() -> Self {
        Self { undo_stack: VecDeque::new(), redo_stack: Vec::new() }
    }
}

impl<T> UndoHistory<T> {
    /// Records the state before a change. Older states are dropped once their total cost exceeds `max_cost`.
    pub fn push(&mut self, state: T, max_cost: usize, mut compute_cost: impl FnMut(&T) -> usize) {
        self.redo_stack.clear();
        self.undo_stack.push_front(state);
        let mut total_cost = 0;
        let affordable = self.undo_stack.iter().take(MAX_DEPTH).take_while(|state| {
            total_cost += compute_cost(state);
            total_cost <= max_cost
        });
        self.undo_stack.truncate(affordable.count().max(1));
    }

    /// Exchanges `current` for the state before the last change.
    pub fn undo(&mut self, current: T) -> Option<T> {
        self.undo_stack.pop_front().inspect(|_| self.redo_stack.push(current))
    }

    pub fn redo(&mut self, current: T) -> Option<T> {
        self.redo_stack.pop().inspect(|_| self.undo_stack.push_front(current))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_states_are_dropped_over_the_cost_limit() {
        let mut history = UndoHistory::default();
        [4, 3, 2].into_iter().for_each(|state| history.push(state, 6, |&cost| cost));
        assert_eq!([history.undo(1), history.undo(2), history.undo(3)], [Some(2), Some(3), None]);
        assert_eq!(history.redo(3), Some(2));
        history.push(9, 6, |&cost| cost);
        assert_eq!([history.redo(0), history.undo(0), history.undo(9)], [None, Some(9), None]);
    }
}

//! Cursor arithmetic for lists.

use std::ops::Range;

/// The page of a list of `length` items that contains `cursor`.
pub fn find_visible_range(length: usize, cursor: usize, page_size: usize) -> Range<usize> {
    let start = (cursor / page_size.max(1) * page_size).min(length.saturating_sub(page_size));
    start..length.min(start + page_size)
}

pub fn move_clamped(index: usize, step: isize, length: usize) -> usize {
    index.saturating_add_signed(step).min(length.saturating_sub(1))
}

pub fn move_wrapping(index: usize, step: isize, length: usize) -> usize {
    (index as isize + step).rem_euclid(length.max(1) as isize) as usize
}

/// The choice after `current`, wrapping around.
pub fn cycle_choice<T: PartialEq + Copy>(choices: &[T], current: T) -> T {
    let index = choices.iter().position(|&choice| choice == current);
    choices[index.map_or(0, |index| move_wrapping(index, 1, choices.len()))]
}

//! A parallel map whose scheduling is compiled once. Each distinct chain of rayon's iterators costs about 10 kB of code.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::error::Result;

/// Maps each item as a task of its own, and keeps their order. A task should take a microsecond or more.
pub fn map_parallel<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    map: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    for_each_index(slots.len(), &|index| {
        let (item, result) = &mut *slots[index].lock().unwrap_or_else(PoisonError::into_inner);
        *result = item.take().map(&map);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().unwrap_or_else(PoisonError::into_inner).1).collect()
}

/// [`map_parallel`], with the error of the first item that fails.
pub fn try_map_parallel<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    map: impl Fn(T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    map_parallel(items, map).into_iter().collect()
}

#[inline(never)]
fn for_each_index(count: usize, task: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(task);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{Error, UsageError};

    #[test]
    fn results_and_errors_keep_the_order_of_the_items() {
        let squares = map_parallel(0..1000, |item| map_parallel([item; 2], |item| item * item)[1]);
        assert!(squares.into_iter().eq((0..1000).map(|item| item * item)));
        let create_error = |item: usize| Error::from(UsageError::invalid_request(item.to_string()));
        let results =
            try_map_parallel(0..100, |item| if item % 7 == 6 { Err(create_error(item)) } else { Ok(()) });
        assert_eq!(results, Err(create_error(6)));
    }
}

//! Shares work with one more thread. More would save little time, and each holds an artifact in
//! memory.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::host::Processor;

/// As much as the main thread usually has.
const STACK: usize = 8 << 20;

/// The results are in the order of `items`.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.len() <= 1 {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let own_processor = Processor::current();
    let mut results = thread::scope(|scope| {
        let second = thread::Builder::new()
            .stack_size(STACK)
            .spawn_scoped(scope, || {
                own_processor.leave();
                work_through(items, &next, &work)
            });
        thread::yield_now();
        let mut results = work_through(items, &next, &work);
        // Where no thread could be started, this one has done it all.
        if let Ok(second) = second {
            results.extend(second.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Takes the next free item until none is left. Each result comes with its item's position.
fn work_through<T, R>(items: &[T], next: &AtomicUsize, work: impl Fn(&T) -> R) -> Vec<(usize, R)> {
    let mut results = Vec::new();
    loop {
        let position = next.fetch_add(1, Ordering::Relaxed);
        let Some(item) = items.get(position) else {
            return results;
        };
        results.push((position, work(item)));
    }
}

//! Shares work with one more thread. More would save little time, and each holds an artifact in memory.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// As much as the main thread usually has.
const STACK: usize = 8 << 20;

/// The results are in the order of `items`.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || {
        Some(next.fetch_add(1, Ordering::Relaxed)).and_then(|at| Some((at, work(items.get(at)?))))
    };
    let share = || Vec::from_iter(std::iter::from_fn(take));
    let mut results = thread::scope(|scope| {
        // Where no thread can be started, this one does it all.
        let helper = (items.len() > 1).then(|| {
            thread::Builder::new()
                .stack_size(STACK)
                .spawn_scoped(scope, share)
        });
        let mut results = share();
        if let Some(Ok(helper)) = helper {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}

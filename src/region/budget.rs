//! Patterns can be built to be hard. Past its budget a search fails, and never passes.

/// Steps of work.
pub struct Budget(usize);

pub struct Exhausted;

/// The search gave up, while it was at these patterns. The latest comes first.
#[derive(Debug)]
pub struct TooHard<P>(pub Vec<P>);

impl Budget {
    /// Each pattern earns its own steps, so that a mere number of them never uses the budget up.
    pub fn for_patterns(count: usize) -> Self {
        Self(
            count
                .saturating_mul(60_000)
                .saturating_add(5_000_000)
                .min(2_000_000_000),
        )
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Exhausted> {
        self.0 = self.0.checked_sub(steps).ok_or(Exhausted)?;
        Ok(())
    }
}

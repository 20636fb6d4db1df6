//! The one matcher for stars: `*` among characters, and `**` among names.

/// How much of the items a pattern must account for.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// Some first ones, as a path pattern covers all beneath what it matches.
    Start,
}

/// Whether `pattern` accounts for `items`.
///
/// Only the latest star is ever retried, so the time is at worst the product of the two lengths.
pub fn fits<P: Copy, I>(
    mut pattern: impl Iterator<Item = P> + Clone,
    mut items: impl Iterator<Item = I> + Clone,
    extent: Extent,
    is_star: impl Fn(P) -> bool,
    accepts: impl Fn(P, I) -> bool,
) -> bool {
    let mut retry = None;
    loop {
        let goes_on = match pattern.next() {
            None if extent == Extent::Start || items.next().is_none() => return true,
            None => false,
            Some(piece) if is_star(piece) => {
                retry = Some((pattern.clone(), items.clone()));
                true
            }
            Some(piece) => items.next().is_some_and(|item| accepts(piece, item)),
        };
        if !goes_on {
            // The star swallows one more.
            let Some((resume, from)) = &mut retry else {
                return false;
            };
            if from.next().is_none() {
                return false;
            }
            (pattern, items) = (resume.clone(), from.clone());
        }
    }
}

//! Waiting on descriptors.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};

/// Says of each descriptor whether its event has come, once one has or the time is up.
pub fn wait_for<const N: usize>(
    events: [(BorrowedFd, PollFlags); N],
    timeout: Option<Duration>,
) -> io::Result<[bool; N]> {
    let mut polled = events.map(|(descriptor, event)| PollFd::from_borrowed_fd(descriptor, event));
    let timeout = timeout.and_then(|time| Timespec::try_from(time).ok());
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, timeout.as_ref()))?;
    Ok(polled.map(|each| !each.revents().is_empty()))
}

/// Says of each descriptor whether it can be read, once one can.
pub fn wait_for_input<const N: usize>(sources: [BorrowedFd; N]) -> io::Result<[bool; N]> {
    wait_for(sources.map(|source| (source, PollFlags::IN)), None)
}

pub fn has_input(source: BorrowedFd) -> bool {
    let polled = wait_for([(source, PollFlags::IN)], Some(Duration::ZERO));
    matches!(polled, Ok([true]))
}

pub fn has_hung_up(source: BorrowedFd) -> bool {
    let polled = wait_for([(source, PollFlags::HUP)], Some(Duration::ZERO));
    matches!(polled, Ok([true]))
}

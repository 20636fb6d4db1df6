//! `bind`, which can make a name, and `connect`, of which the supervisor only takes note.

use std::os::fd::RawFd;

use nix::libc;
use rustix::fs::{AtFlags, FileType, ResolveFlags};
use rustix::io::{Errno, Result};
use rustix::net::{SocketAddrUnix, SocketType};

use super::calls::Address;
use super::desk::{Answer, Desk, Reply};
use super::lookup::{Destination, Route, Spot};
use super::report::Report;

enum Target {
    Path(Route),
    Port(u16),
    Other,
}

impl Desk<'_> {
    fn target(&self, Address { address, length }: Address) -> Result<Target> {
        let length = length as usize;
        if length > size_of::<libc::sockaddr_un>() {
            return Ok(Target::Other);
        }
        let bytes = self.caller.bytes(address, length)?;
        let Some((family, rest)) = bytes.split_first_chunk() else {
            return Ok(Target::Other);
        };
        Ok(match (i32::from(u16::from_ne_bytes(*family)), rest) {
            (libc::AF_UNIX, [1..=u8::MAX, ..]) => {
                let text = rest.iter().copied().take_while(|byte| *byte != 0).collect();
                let limits = ResolveFlags::empty();
                Target::Path(Route::from_text(
                    &self.caller,
                    libc::AT_FDCWD,
                    text,
                    limits,
                )?)
            }
            (libc::AF_INET | libc::AF_INET6, [high, low, ..]) => {
                Target::Port(u16::from_be_bytes([*high, *low]))
            }
            _ => Target::Other,
        })
    }

    pub fn bind(&self, socket: RawFd, address: Address) -> Answer {
        match self.target(address) {
            Ok(Target::Path(route)) => {
                return self
                    .bind_to_path(socket, &route)
                    .map_err(|error| match error {
                        Errno::EXIST => Errno::ADDRINUSE,
                        error => error,
                    });
            }
            // Nobody outside waits for a port that the kernel picks.
            Ok(Target::Port(port @ 1..)) if self.office.has_own_network => {
                let kind = self
                    .caller
                    .descriptor(socket)
                    .and_then(rustix::net::sockopt::socket_type);
                if kind == Ok(SocketType::STREAM) {
                    self.report(Report::Port(port));
                }
            }
            _ => {}
        }
        Ok(Reply::LetThrough)
    }

    /// A socket remembers the text by which it was bound, so the kernel must follow the caller's own
    /// once more. No supervisor makes or moves a name meanwhile, so it leads to the same folder.
    fn bind_to_path(&self, socket: RawFd, route: &Route) -> Answer {
        let socket = self.caller.descriptor(socket)?;
        let _turn = self.office.turns.alone();
        self.make(route, FileType::Socket, |spot| {
            let (start, text) = match &route.start {
                _ if !spot.is_plainly_reached => (&spot.folder, &spot.name),
                Some(start) => (start, &route.text),
                None => (&spot.folder, &route.text),
            };
            rustix::process::fchdir(start)?;
            rustix::net::bind(&socket, &SocketAddrUnix::new(text)?)?;
            if let Some(own) = &self.office.own_sockets
                && let Ok(made) =
                    rustix::fs::statat(&spot.folder, &spot.name, AtFlags::SYMLINK_NOFOLLOW)
            {
                own.borrow_mut().insert(made.st_ino);
            }
            Ok(())
        })
    }

    pub fn connect(&self, address: Address) -> Answer {
        if let Ok(Target::Path(route)) = self.target(address) {
            match route.follow(&self.caller, true) {
                Ok(Destination::Spot(spot)) if self.is_reachable(&spot) => {}
                Ok(Destination::Spot(Spot { path, .. }) | Destination::Blocked { path, .. }) => {
                    self.report(Report::Socket(path.to_string()));
                }
                _ => {}
            }
        }
        Ok(Reply::LetThrough)
    }

    fn is_reachable(&self, spot: &Spot) -> bool {
        let socket = spot.found.filter(|_| spot.is(FileType::Socket));
        let own = self.office.own_sockets.as_ref();
        socket.is_some_and(|socket| own.is_none_or(|own| own.borrow().contains(&socket.inode)))
    }
}

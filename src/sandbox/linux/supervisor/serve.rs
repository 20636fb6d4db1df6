//! Takes the calls one at a time, so that nothing inside changes a name between a judgement and its
//! carrying out.

use std::io;
use std::ops::RangeInclusive;
use std::os::fd::AsFd;

use nix::libc;
use rustix::fs::{AtFlags, Mode, OFlags, RenameFlags, ResolveFlags};
use rustix::io::Errno;

use super::caller::Caller;
use super::calls::{self, Call, Name, WRITING};
use super::desk::{Answer, Desk, Office, Reply};
use super::lookup::Route;
use super::proc::Proc;
use super::sys::Listener;
use crate::host::Processor;
use crate::sandbox::linux::poll::has_hung_up;

/// The flags that `open` heeds beside `O_CREAT`. It ignores the others, and `openat2` refuses them.
const HEEDED: i32 = libc::O_ACCMODE
    | libc::O_CREAT
    | libc::O_EXCL
    | libc::O_NOCTTY
    | libc::O_TRUNC
    | libc::O_APPEND
    | libc::O_NONBLOCK
    | libc::O_SYNC
    | libc::O_DIRECT
    | libc::O_TMPFILE
    | libc::O_NOFOLLOW
    | libc::O_NOATIME
    | libc::O_CLOEXEC
    | libc::O_PATH;
/// Of the structure that `openat2` takes, in bytes.
const HOW_SIZES: RangeInclusive<u64> = 24..=4096;

/// Returns when every process inside has gone. An older kernel does not tell, and `run` ends it.
pub fn serve(office: &Office, listener: &Listener, proc: &Proc) -> io::Result<()> {
    listener.hurry();
    loop {
        let call = match listener.receive() {
            Err(Errno::NOENT) if has_hung_up(listener.as_fd()) => return Ok(()),
            // The caller has died, or a signal has taken it away.
            Err(Errno::NOENT | Errno::INTR) => continue,
            received => received?,
        };
        let desk = Desk {
            office,
            caller: Caller {
                proc,
                listener,
                call: &call,
            },
        };
        let known = calls::decode(call.number, call.arguments).ok_or(Errno::NOSYS);
        deliver(listener, call.id, known.and_then(|call| desk.answer(call)));
    }
}

fn deliver(listener: &Listener, id: u64, answer: Answer) {
    match answer {
        Err(error) => listener.answer(id, Err(error)),
        Ok(Reply::Done) => listener.answer(id, Ok(0)),
        Ok(Reply::LetThrough) => listener.let_through(id),
        Ok(Reply::Opened {
            file,
            closes_on_exec,
            spot,
        }) => {
            let number = Processor::current().stay(|| listener.hand_in(id, file, closes_on_exec));
            // The kernel makes no file for a caller that has no descriptor left.
            if number == Err(Errno::MFILE) && spot.found.is_none() {
                let _ = rustix::fs::unlinkat(&spot.folder, &spot.name, AtFlags::empty());
            }
            listener.answer(id, number);
        }
    }
}

impl Desk<'_> {
    fn answer(&self, call: Call) -> Answer {
        match call {
            Call::Open { name, flags, mode } => {
                let mode = Mode::from_raw_mode(mode & 0o7777);
                self.open(name, flags & HEEDED, mode, ResolveFlags::empty())
            }
            Call::OpenHow { name, how, size } => self.open_how(name, how, size),
            Call::MakeFolder { name, mode } => self.make_folder(name, mode),
            Call::MakeNode { name, mode, device } => self.make_node(name, mode, device),
            Call::Symlink { target, name } => self.symlink(target, name),
            Call::Link { from, to, flags } => self.link(from, to, flags),
            Call::Rename { from, to, flags } => {
                self.rename(from, to, RenameFlags::from_bits(flags).ok_or(Errno::INVAL)?)
            }
            Call::Bind { socket, address } => self.bind(socket, address),
            Call::Connect(address) => self.connect(address),
            Call::Remove(name) => self.remove(name),
            Call::Change { name, follows } => self.change(name, follows),
            Call::Look { name, follows } => self.look(name, follows),
            Call::Start { name, arguments } => {
                self.refuse_denied_command(name, arguments)?;
                self.start(name)
            }
            // The command's own rules would not bind the supervisor, so it must not rely on any.
            Call::Confine => Err(Errno::OPNOTSUPP),
        }
    }

    fn open(&self, name: Name, flags: i32, mode: Mode, limits: ResolveFlags) -> Answer {
        let route = Route::of(&self.caller, name, limits);
        let opens = flags & libc::O_PATH == 0;
        if opens && flags & libc::O_CREAT != 0 {
            return self.create(
                &route?,
                OFlags::from_bits_retain(flags.cast_unsigned()),
                mode,
            );
        }
        let follows = flags & libc::O_NOFOLLOW == 0;
        match route {
            Ok(route) if opens && flags & WRITING != 0 => self.write(&route, follows),
            Ok(route) => self.read(&route, follows, opens),
            Err(_) => Ok(Reply::LetThrough),
        }
    }

    /// What is malformed is left to the kernel, which has the right error for it.
    fn open_how(&self, name: Name, how: u64, size: u64) -> Answer {
        if !HOW_SIZES.contains(&size) {
            return Ok(Reply::LetThrough);
        }
        let bytes = self.caller.bytes(how, size as usize)?;
        let mut newer_fields = bytes.iter().skip(*HOW_SIZES.start() as usize);
        let words = bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
        match Vec::from_iter(words)[..] {
            [flags, mode @ ..=0o7777, limits, ..] if newer_fields.all(|byte| *byte == 0) => {
                let flags = i32::try_from(flags).map_err(|_| Errno::INVAL)?;
                let mode = Mode::from_raw_mode(mode as u32);
                self.open(name, flags, mode, ResolveFlags::from_bits_retain(limits))
            }
            _ => Ok(Reply::LetThrough),
        }
    }
}

//! ssh's `ProxyCommand`, inside the sandbox: joins standard input and output to a host, through the
//! proxy.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::os::fd::AsFd;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::diagnostic::cause;

/// The first argument, before the host and the port.
pub const FLAG: &str = "--as-relay";

/// Does the relay's work, if that is what this process was started for. The error is for the
/// person.
pub fn serve_as_relay() -> Option<Result<(), String>> {
    let mut words = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned());
    if words.next()? != FLAG {
        return None;
    }
    let host = words.next()?;
    let port = words.next()?;
    let to = if host.contains(':') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    };
    Some(match relay(&to) {
        Ok(Outcome::Relayed) => Ok(()),
        Ok(Outcome::Refused(why)) => Err(why),
        Err(error) => Err(format!("fencec cannot reach {to}: {}", cause(&error))),
    })
}

enum Outcome {
    Relayed,
    /// In the proxy's own words.
    Refused(String),
}

fn relay(to: &str) -> io::Result<Outcome> {
    let url =
        std::env::var("https_proxy").map_err(|_| io::Error::other("https_proxy is not set"))?;
    let url = url.trim_start_matches("http://");
    let (login, address) = url.rsplit_once('@').unwrap_or(("", url));
    let mut proxy = TcpStream::connect(address)?;
    proxy.set_nodelay(true)?;
    let login = BASE64_STANDARD.encode(login);
    let request = format!("CONNECT {to} HTTP/1.1\r\nProxy-Authorization: Basic {login}\r\n\r\n");
    proxy.write_all(request.as_bytes())?;

    let mut reader = BufReader::new(proxy.try_clone()?);
    let head: Vec<String> = (&mut reader)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let status_line = head.first().map_or("", String::as_str);
    match Vec::from_iter(status_line.splitn(3, ' ')).as_slice() {
        [_, "200", _] => {}
        [_, _, why] => return Ok(Outcome::Refused((*why).to_owned())),
        _ => return Err(io::ErrorKind::UnexpectedEof.into()),
    }
    std::thread::Builder::new()
        .spawn(move || pump(io::stdin().lock(), &proxy).and(proxy.shutdown(Shutdown::Write)))?;
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    pump(reader, output)?;
    Ok(Outcome::Relayed)
}

/// Not `io::copy`, whose `splice` holds a pipe's lock while it waits for the socket.
fn pump(mut from: impl BufRead, mut to: impl Write) -> io::Result<()> {
    while let bytes @ [_, ..] = from.fill_buf()? {
        to.write_all(bytes)?;
        let length = bytes.len();
        from.consume(length);
    }
    Ok(())
}

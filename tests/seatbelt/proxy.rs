//! `fencec proxy`, and a script that leads to it.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use crate::common::World;
use crate::script::Script;

struct Proxy {
    process: Child,
    port: String,
}

impl Proxy {
    fn start(world: &World) -> Self {
        let mut command = world.command(env!("CARGO_BIN_EXE_fencec"));
        command
            .args(["proxy", "--port", "0", "--log", "log"])
            .stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        let port = line
            .strip_prefix("listening on 127.0.0.1:")
            .unwrap()
            .to_owned();
        Self { process, port }
    }

    /// The status line of its answer.
    fn tunnel(&self, to: &str) -> String {
        let mut client = TcpStream::connect(format!("127.0.0.1:{}", self.port)).unwrap();
        write!(client, "CONNECT {to} HTTP/1.1\r\n\r\n").unwrap();
        BufReader::new(client).lines().next().unwrap().unwrap()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn it_serves_the_policys_hosts_to_a_script() {
    let servers = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [open, closed] = servers
        .each_ref()
        .map(|server| server.local_addr().unwrap().to_string());
    let world = World::with(&format!(
        r#"hosts {{ allow "{open}"; deny "a.test" because "no" }}"#
    ));
    let proxy = Proxy::start(&world);
    assert!(proxy.tunnel(&open).contains(" 200 "));
    assert!(proxy.tunnel(&closed).contains(" 403 "));
    assert_eq!(world.read("log").lines().count(), 2);

    let script = Script::emit(world, &["--proxy-port", &proxy.port]);
    assert_eq!(script.gaps, [""; 0]);
    let answer = script
        .run(&["/bin/sh"], &["curl", "-s", "http://a.test/"])
        .ok();
    assert!(answer.contains("because \"no\""), "{answer}");
    let java = format!("-Dhttps.proxyPort={}", proxy.port);
    assert!(script.variables(&["/bin/sh"]).concat().contains(&java));
}

#[test]
fn it_says_why_it_does_not_start() {
    let mut world = World::with(r#"hosts { allow "a.test" }; expect { cannot connect "a.test" }"#);
    let ran = world.fencec(&["proxy", "--port=0"]);
    assert!(
        ran.code == 1 && ran.out.is_empty() && ran.err.contains("expectation"),
        "{ran:?}"
    );

    world.file("policy.fence", r#"env { mask "KEY" for "a.test" }"#);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let ran = world.fencec(&["proxy", "--port", &port]);
    assert!(
        ran.code == 2
            && ran.err.contains("cannot listen")
            && ran.err.contains("only `fencec run` can mask"),
        "{ran:?}"
    );

    drop(taken);
    world.set("HTTPS_PROXY", &format!("http://localhost:{port}"));
    let ran = world.fencec(&["proxy", "--port", &port]);
    assert!(ran.code == 2 && ran.err.contains("call itself"), "{ran:?}");
}

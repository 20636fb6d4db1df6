//! A machine whose whole internet is `lab/servers.py`.

use std::path::PathBuf;

use super::PRELUDE;
use crate::common::{Ran, World, project};

pub const ADDRESS: &str = "11.22.44.1";

const CERTIFICATES: &str = r#"
make() { openssl req -x509 -nodes -key server.key \
    -addext subjectAltName=DNS:a.test,DNS:b.test,DNS:m.test "$@"; }
for key in ca server; do openssl ecparam -genkey -name prime256v1 -out $key.key; done
openssl req -x509 -key ca.key -subj /CN=lab -addext keyUsage=keyCertSign -out ca.pem
make -subj /CN=server -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -out server.pem
make -subj /CN=unknown -addext basicConstraints=CA:FALSE -out unknown.pem
"#;

/// What a script prints that runs outside the sandbox, on a machine that trusts the lab's
/// authority. Each of `shown` is a folder of the real machine, and the place in the world where it
/// is mounted.
#[track_caller]
pub fn online(mut world: World, shown: &[(PathBuf, &str)], script: &str) -> String {
    let servers = world.text("~/../servers");
    let etc = world.text("~/../etc");
    world
        .file("~/../servers/seen", "")
        .sh(&format!("cd {servers}; exec 2>/dev/null{CERTIFICATES}"));
    world
        .file("~/../etc/resolv.conf", "nameserver 127.0.0.1\n")
        .file("~/../etc/hosts", "127.0.0.1 localhost\n");
    world.file(
        "~/../etc/passwd",
        format!("lab:x:54321:54321::{}:/bin/sh\n", world.home.display()),
    );
    for name in [
        "SSL_CERT_FILE",
        "CURL_CA_BUNDLE",
        "GIT_SSL_CAINFO",
        "NODE_EXTRA_CA_CERTS",
        "CARGO_HTTP_CAINFO",
    ] {
        world.set(name, &format!("{servers}/ca.pem"));
    }
    world.put_fencec_on_path();

    let mut command = world.command("python3");
    command
        .arg("-BS")
        .arg(project("tests/enforce/lab/network.py"));
    for (folder, place) in shown {
        command
            .arg("--show")
            .arg(folder.canonicalize().unwrap())
            .arg(world.path(place));
    }
    command.args([
        "--user=54321",
        "--address",
        ADDRESS,
        "--etc",
        &etc,
        "--",
        "python3",
        "-BS",
    ]);
    command
        .arg(project("tests/enforce/lab/servers.py"))
        .args([&servers, ADDRESS, "sh", "-c"]);
    let ran = Ran::of(command.arg(format!("exec 2>&1{PRELUDE}{script}")), b"");
    format!("{}{}", ran.out, ran.err).trim_end().to_owned()
}

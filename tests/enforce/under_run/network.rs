//! The proxy, with real clients, against the servers of `lab/servers.py`.

use super::internet::online;
use crate::common::{World, project};

const TOKEN: &str = "the-real-token";
const HOSTS: &str =
    "hosts { allow \"a.test\", \"m.test\"; deny \"bad.test\" because \"it leaks\" }\n";
const MASK: &str = "env { mask \"TOKEN\" for \"m.test\" }\n";

/// `get` prints a page or `no`, and `seen` what the servers have seen since it was last called.
const TOOLS: &str = r#"
printf '#!/bin/sh\ncurl -fsm 20 "$@" || echo no\n' >~/get; chmod +x ~/get; PATH=$PATH:$HOME
seen() { cat ../../servers/seen; : >../../servers/seen; }
"#;

/// Runs a script outside the sandbox, on a machine that has a real `TOKEN`.
#[track_caller]
fn prints(policy: &str, script: &str, lines: &[&str]) {
    let mut world = World::with(policy);
    world.set("TOKEN", TOKEN);
    world.file(
        "rough.py",
        std::fs::read(project("tests/enforce/lab/rough_client.py")).unwrap(),
    );
    assert_eq!(
        online(world, &[], &[TOOLS, script].concat()),
        lines.join("\n")
    );
}

const A: &str = "greetings from a.test";

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_proxy_is_the_only_way_out_under_bwrap() {
    let script = r#"
        tries='get http://$h; get https://$h; get -x "$ALL_PROXY" https://$h; get -x "" http://$h
            get -x "" http://11.22.44.1'
        h=b.test control "$tries" | grep -c greetings; getent hosts a.test | wc -l; seen >/dev/null
        h=a.test run "$tries; getent hosts a.test || echo no names"; seen | grep -c 'lookup a.test'
        h=b.test run "$tries" | uniq; seen
        run 'get -H "Host: b.test" http://A.Test./; get http://a.test:80 http://b.test'"#;
    prints(
        HOSTS,
        script,
        &[
            "5", "1", A, A, A, "no", "no", "no names", "3", "no", A, A, "no",
        ],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_name_is_resolved_once_and_every_spelling_is_judged_under_bwrap() {
    let script = r#"
        get http://loop.test; seen >/dev/null
        run 'get http://loop.test; get http://flip.test; get http://flip.test'
        seen | grep -c 'lookup flip'
        run 'get http://loop.test' --with 'hosts { allow "localhost:80" }'
        cat >spell.py <<'END'
import os, socket, sys
for host in """127.0.0.1 [::1] LOCALHOST. 2130706433 0x7f.1 0177.0.0.1 127.1 [::ffff:7f00:1]
               0.0.0.0 loop.test""".split():
    proxy = socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].split(":")[2])))
    proxy.sendall(f"CONNECT {host}:{sys.argv[1]} HTTP/1.1\r\n\r\n".encode())
    print(proxy.recv(12)[9:].decode())
END
        run 'for port in 9000 9001; do python3 spell.py $port | uniq; get 127.0.0.1:$port; done' \
            --with 'hosts { mode open; deny "localhost:9000" }'"#;
    let looped = "greetings from loop.test";
    let flip = "greetings from flip.test";
    let lines = [
        looped,
        "no",
        flip,
        "no",
        "2",
        looped,
        "403",
        "no",
        "200",
        "greetings from 127.0.0.1:9001",
    ];
    prints(
        "hosts { allow \"loop.test\", \"flip.test\" }",
        script,
        &lines,
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn python_and_node_need_no_set_up_under_bwrap() {
    let script = r#"
        cat >get.py <<'END'
import os, sys, urllib.request
for url in sys.argv[1:]:
    request = urllib.request.Request(url, headers={"Authorization": os.environ["TOKEN"]})
    try: print(urllib.request.urlopen(request).read().decode(), end="")
    except OSError as error: print(error)
END
        cat >get.mjs <<'END'
import { createServer } from "node:http";
const own = createServer((_, answer) => answer.end("own\n")).listen(7000, "127.0.0.1");
for (const url of process.argv.slice(2)) {
  const answer = fetch(url, { headers: { Authorization: process.env.TOKEN } });
  process.stdout.write(await answer.then((page) => page.text(), () => "no\n"));
}
process.exit();
END
        run 'python3 get.py https://a.test https://m.test https://bad.test'
        seen | grep -c "m.test/ $TOKEN"
        run 'node --no-warnings get.mjs http://a.test https://a.test https://m.test \
            https://b.test http://127.0.0.1:7000'
        seen | grep -c "m.test/ $TOKEN""#;
    let refusal = "<urlopen error Tunnel connection failed: 403 fencec refused bad.test:443: \
                   hosts deny \"bad.test\" because \"it leaks\">";
    let masked = "greetings from m.test";
    prints(
        &[HOSTS, MASK].concat(),
        script,
        &[A, masked, refusal, "1", A, A, masked, "no", "own", "1"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn git_works_over_https_with_a_mask_and_over_ssh_under_bwrap() {
    let script = r#"
        remote=$(cd ../../servers; pwd)/r.git; git init -q --bare $remote; git init -qb main
        git commit -qm a --allow-empty
        mkdir -m 700 ~/.ssh; ssh-keygen -qN '' -t ed25519 -f key; cp key.pub ~/.ssh/authorized_keys
        dropbearkey -t ed25519 -f ../../servers/host-key >/dev/null 2>&1
        export GIT_SSH_COMMAND='ssh -F none -i key -o StrictHostKeyChecking=no'
        GIT_SSH_COMMAND="$GIT_SSH_COMMAND -o UserKnownHostsFile=/dev/null -o LogLevel=error"
        run 'git push -q https://x:$TOKEN@m.test/git/r.git main:web
            git push -q https://x:$TOKEN@a.test/git/r.git main:no 2>&1 | grep -c failed'
        run "git push -q a.test:$remote main:ssh; git push -q m.test:$remote main:masked
            git push -q b.test:$remote main:no 2>&1 | head -1"
        git push -q b.test:$remote main:control
        git -C $remote branch --format '%(refname:short)' | xargs"#;
    let refusal =
        "error: fencec refused b.test:22: no rule allows it (hosts mode allowlist, the default)";
    prints(
        &["mode strict\nreads { allow \"~/get\" }\n", HOSTS, MASK].concat(),
        script,
        &["1", refusal, "control masked ssh web"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_masked_value_reaches_its_host_and_nothing_else_under_bwrap() {
    let script = r#"
        show() { seen | grep -v lookup | sed 's/fencec_[0-9a-f]*/STAND-IN/'; }
        search='grep -rsal -e the-real-toke[n] -e "PRIVAT[E] KEY" /proc/[0-9]*/environ'
        search="$search /proc/[0-9]*/cmdline /run/fencec/*.* /tmp/ answers"
        run 'h="Authorization: Bearer $TOKEN"; exec >answers
            get -H "$h" https://m.test/1; get -u "x:$TOKEN" https://m.test/2
            get -x $ALL_PROXY -H "$h" https://m.test/3
            get -H "$h" http://m.test/plain; get -p -H "$h" http://m.test/tunnelled
            get -H "$h" https://a.test/other
            get -i --location-trusted -H "$h" https://m.test/redirect/https://a.test/moved
            get -H "$h" -H "Host: a.test" https://m.test/fronted
            get -k -H "$h" https://m.test:8443/impostor
            get -k https://a.test:8443/unverified
            get -H "$h" --request-target https://a.test/whole https://m.test
            get -X TRACE -H "$h" https://m.test' --log ~/log.json
        show; grep -c '^no' answers; grep -c $TOKEN ~/log.json
        run "$search | grep . || echo nowhere"
        control "$search" | grep -q environ && echo found outside
        run 'for host in a m; do curl -sv https://$host.test 2>&1 | grep -o "issuer: .*" |
            tr -d " "; done'
        TOKEN= run 'echo ${TOKEN-unset}'
        run 'get -H "Authorization: $TOKEN" https://m.test/open' \
            --with 'hosts { mode open }' >/dev/null; show | tail -1"#;
    let lines = [
        "https://m.test/1 Bearer the-real-token",
        "https://m.test/2 x:the-real-token",
        "https://m.test/3 Bearer the-real-token",
        "http://m.test/plain Bearer STAND-IN",
        "http://m.test/tunnelled Bearer STAND-IN",
        "https://a.test/other Bearer STAND-IN",
        "https://m.test/redirect/https://a.test/moved Bearer the-real-token",
        "https://a.test/moved Bearer STAND-IN",
        "https://a.test:8443/unverified -",
        "4",
        "0",
        "nowhere",
        "found outside",
        "issuer:CN=lab",
        "issuer:CN=fencec,foronerun",
        "unset",
        "https://m.test/open the-real-token",
    ];
    prints(
        &["hosts { allow \"a.test\", \"m.test\" }\n", MASK].concat(),
        script,
        &lines,
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn only_a_mask_brings_a_certificate_authority_under_bwrap() {
    let script = r#"try='ls /run/fencec | grep -c pem; basename $SSL_CERT_FILE'
        run "$try"; run "$try" --with 'env { mask "TOKEN" for "m.test" }'"#;
    prints(HOSTS, script, &["0", "ca.pem", "1", "certificates.pem"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn streams_and_websockets_pass_at_once_under_bwrap() {
    let script = r#"
        run 'for url in http://a.test https://a.test https://m.test; do
            get -N $url/stream | { read -r line; get $url/release; echo $line $(cat); }
            python3 upgrade.py $url
        done'"#;
    let upgrade = r#"cat >upgrade.py <<'END'
import http.client, os, sys
scheme, host = sys.argv[1].split("://")
proxy = os.environ["http_proxy"].removeprefix("http://")
connect = http.client.HTTPSConnection if scheme == "https" else http.client.HTTPConnection
client = connect(proxy)
if scheme == "https": client.set_tunnel(host, 443)
client.request("GET", "/socket" if scheme == "https" else sys.argv[1] + "/socket",
               headers={"Upgrade": "websocket", "Connection": "Upgrade",
               "Sec-WebSocket-Key": "a2V5"})
head = b""
while not head.endswith(b"\r\n\r\n"): head += client.sock.recv(1)
client.sock.sendall(b"\x81\x84\0\0\0\0echo")
print(head.split()[1].decode(), client.sock.makefile("rb").read(6)[2:].decode())
END
"#;
    prints(
        &[HOSTS, MASK].concat(),
        &[upgrade, script].concat(),
        &["first last", "101 echo"].repeat(3),
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn local_ports_are_passed_in_and_out_as_the_policy_says_under_bwrap() {
    let script = r#"
        tries='psql -Xh localhost -c "select 1" 2>/dev/null || echo no; get localhost:80
            get localhost:9000'
        run "$tries"; run "$tries" --with 'hosts { allow "localhost:5432", "localhost:80" }'
        run "$tries" --with 'hosts { allow "localhost"; deny "localhost:80" }'
        echo page >index.html
        serve='for port in 7000 7001; do python3 -m http.server -b 127.0.0.1 $port >/dev/null 2>&1 &
            done
            until curl -s localhost:7000 localhost:7001 | grep -c page |
                grep -q 2; do sleep 0.05; done; get http://a.test; echo $http_proxy >up
                cat >/dev/null'
        for rule in 7000 any; do
            rm -f up; mkfifo hold; run "$serve" --with "hosts { listen $rule }" <hold & exec 4>hold
            await 'test -s up'
            [ $rule = 7000 ] || await 'curl -so /dev/null localhost:7000 &&
                curl -so /dev/null localhost:7001'
            get localhost:7000; get localhost:7001
            get -x "$(cat up)" http://a.test; run "get -x $(cat up) http://a.test"
            exec 4>&-; wait; rm hold
        done; get localhost:7000"#;
    let inwards = [
        "no",
        "no",
        "no",
        "ran select 1",
        "greetings from localhost",
        "no",
    ];
    let any_port = ["ran select 1", "no", "greetings from localhost:9000"];
    let outwards = [
        A, "page", "no", "no", "no", A, "page", "page", "no", "no", "no",
    ];
    prints(
        HOSTS,
        script,
        &[&inwards[..], &any_port, &outwards].concat(),
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_company_proxy_gets_allowed_hosts_and_keeps_its_password_under_bwrap() {
    let script = r#"
        export HTTPS_PROXY=http://me:s%33cret@11.22.44.1:3128 NO_PROXY=direct.test
        export http_proxy=$HTTPS_PROXY npm_config_proxy=$HTTPS_PROXY
        run 'get https://a.test; get http://a.test; get https://b.test; get http://b.test
            get http://direct.test
            get -H "Authorization: $TOKEN" https://m.test
            cat /proc/[0-9]*/environ 2>/dev/null | grep -ac cre[t]' \
            --with 'hosts { allow "direct.test" }'
        seen"#;
    let lines = [
        A,
        "greetings from the company",
        "no",
        "no",
        "greetings from direct.test",
        "greetings from m.test",
        "0",
        "company a.test:443 me:s3cret",
        "https://a.test/ -",
        "company http://a.test/ me:s3cret",
        "lookup direct.test",
        "http://direct.test/ -",
        "company m.test:443 me:s3cret",
        "https://m.test/ the-real-token",
    ];
    prints(&[HOSTS, MASK].concat(), script, &lines);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn refusals_are_explained_logged_and_learnt_under_bwrap() {
    let script = r#"
        tries='curl -s http://bad.test; get http://a.test; get https://b.test; get https://b.test
            get http://c.test:3128/x; echo >>log'
        fencec run --trust --log log --learn -- sh -c "exec 2>/dev/null; $tries; true" 2>said
        cat said
        python3 -c 'import json
for row in open("log"):
    print(*[json.loads(row).get(key) for key in ("verdict", "via", "host", "port")])'
        run 'get https://b.test; get http://bad.test' --with "$(grep -v ^fencec said)""#;
    let unlisted = "no rule allows it (hosts mode allowlist, the default)";
    let denied = "hosts deny \"bad.test\" because \"it leaks\"";
    let lines = [
        &format!("fencec refused bad.test:80: {denied}"),
        A,
        "no\nno\nno",
        "fencec: refused write ./log: fencec's own files are never writable",
        &format!("fencec: refused b.test:443, 2 times: {unlisted}"),
        &format!("fencec: refused bad.test:80: {denied}"),
        &format!("fencec: refused c.test:3128: {unlisted}"),
        "# No allow opens write ./log: fencec's own files are never writable",
        &format!("# No allow opens bad.test:80: {denied}"),
        "hosts {\n  allow \"b.test\"\n  allow \"c.test:3128\"\n}",
        "deny http bad.test 80\nallow http a.test 80\ndeny connect b.test 443\n\
         deny connect b.test 443",
        "deny http c.test 3128\ndeny None None None",
        "greetings from b.test\nno",
    ];
    prints(HOSTS, script, &lines);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn bad_requests_and_dying_servers_fail_alone_under_bwrap() {
    let script = r#"run 'python3 rough.py
            for url in http://a.test https://a.test https://m.test; do
                curl -so /dev/null $url/die || echo cut; done'"#;
    let lines = [
        "garbage: 400\nno URL: 400\nbad port: 400\noversized: 431\ntwo lengths: 400\ntrace: 400",
        "a login like a host: 403\na mute server: 502\nmeanwhile: 200",
        "silent: 408\nhalf a head: 408\nhalf of SOCKS: closed\ncut\ncut\ncut",
    ];
    prints(&[HOSTS, MASK].concat(), script, &lines);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_thousand_tunnels_fit_in_100_mb_under_bwrap() {
    let script = r#"
        ulimit -Sn 4096; mkfifo hold
        (ulimit -Sn 1024; exec fencec run --trust -- python3 rough.py 1000 <hold >held) &
        exec 4>hold
        await 'test -s held'; cat held
        awk '/VmHWM/ { print ($2 < 100000) ? "small" : $0 }' /proc/$!/status
        awk '/^Udp: [0-9]/ { print $6, "lookups lost" }' /proc/net/snmp"#;
    prints(HOSTS, script, &["held 1000", "small", "0 lookups lost"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_client_that_leaves_takes_its_connection_to_the_server_along() {
    let script = r#"python3 -c 'import socket
client, _ = socket.create_server(("127.0.0.1", 8765)).accept()
client.settimeout(30)
while client.recv(4096): pass
open("closed", "w")' &
        await 'grep -q :223D /proc/net/tcp'
        run 'curl -sm 0.5 --noproxy "" -x $http_proxy http://localhost:8765
            for _ in $(seq 200); do [ -e closed ] || sleep 0.1; done; ls closed' \
            --with 'hosts { allow "localhost:8765" }'"#;
    assert_eq!(super::outside(&World::with(""), false, script), "closed");
}

//! The variables, version managers and package managers that a user really has.

use std::path::PathBuf;

use super::internet::online;
use super::{prints, repository};
use crate::common::{Ran, World};
use crate::enforcer::tool;

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_variable_finds_its_path() {
    let script = r#"
        mkdir ~/certs; echo home >~/certs/company.pem; machines=$(mktemp -d)
        mkdir $machines/bin; echo temp >$machines/ca.pem; touch $machines/other
        printf '#!/bin/sh\necho own\n' >$machines/bin/date; chmod +x $machines/bin/date
        export SSL_CERT_FILE=~/certs/company.pem CURL_CA_BUNDLE=$machines/ca.pem
        PATH=$machines/bin:$PATH run 'cat $SSL_CERT_FILE $CURL_CA_BUNDLE; date
            cd ${CURL_CA_BUNDLE%/*}; ls; touch bin/new 2>/dev/null || echo read-only'
        ln -s $machines planted; PATH=$PWD/planted:$PATH run "ls $machines"; rm -r $machines"#;
    let lines = [
        "home",
        "temp",
        "own",
        "bin",
        "ca.pem",
        "read-only",
        "ca.pem",
    ];
    prints(|| repository("mode strict"), script, &lines);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_runtime_folder_is_private_and_keeps_what_is_allowed() {
    let script = r#"
        export XDG_RUNTIME_DIR=~/runtime; mkdir ~/runtime; echo shown | tee ~/runtime/a >~/runtime/b
        run 'cd $XDG_RUNTIME_DIR; ls; cat a; stat -c %a .; mktemp -d -p $PWD | wc -l' \
            --with 'reads { allow "~/runtime/a" }'
        ls ~/runtime | xargs"#;
    prints(
        || repository("mode strict"),
        script,
        &["a", "shown", "700", "1", "a b"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_program_is_not_swapped_in_silence() {
    let script = r#"
        mkdir ~/tools; printf '#!/bin/sh\necho own\n' | tee ~/tools/unique >~/tools/expr
        chmod +x ~/tools/*; PATH=~/tools:$PATH
        run 'expr other' 2>&1 | sed 's/to .*expr/to expr/; s/;.*//'
        run 'expr other' --with 'reads { allow "~/tools" }'"#;
    let warning = "fencec: ~/tools/expr is hidden, so inside the PATH leads to expr instead";
    prints(
        || repository("mode strict"),
        script,
        &[warning, "other", "own"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_server_answers_at_every_local_address() {
    let script = r#"
        echo served >page
        run 'python3 -m http.server 8000 2>/dev/null >&2 &
            curl -so /dev/null --retry 50 --retry-delay 1 --retry-connrefused localhost:8000
            curl -s 0.0.0.0:8000/page 127.0.0.2:8000/page' 2>/dev/null"#;
    assert_eq!(online(World::with(""), &[], script), "served\nserved");
}

/// Root's files are the user's own in the lab, so this runs on the machine. Only root can put a file
/// into ssh's folder; for anyone else the machine's own files are the test.
#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn ssh_accepts_the_systems_settings() {
    let mut world = World::with("");
    world.set("FENCEC", env!("CARGO_BIN_EXE_fencec"));
    world.file("../../etc/lab.conf", "Host a.test\n  Port 2222\n").file(
        "compare.sh",
        "ssh -G a.test </dev/null 2>&1 | grep -e ^port -e owner >outside
        ./fencec run --trust -- ssh -G a.test </dev/null 2>&1 | grep -e ^port -e owner | diff - outside
        cat outside",
    );
    let script = r#"cp "$FENCEC" fencec; [ "$(id -u)" = 0 ] || exec sh compare.sh
        chmod 755 ../..; chown -R nobody ~
        unshare --mount sh -ec 'mount --bind ../../etc /etc/ssh/ssh_config.d
            setpriv --reuid nobody --regid nogroup --clear-groups sh compare.sh'"#;
    let printed = Ran::of(world.command("sh").args(["-ec", script]), b"").ok();
    assert!(
        ["port 2222\n", "port 22\n"].contains(&printed.as_str()),
        "{printed}"
    );
}

fn managers() -> [(PathBuf, &'static str); 1] {
    [(tool("../../managers"), "~/../managers")]
}

/// A Node that says whose it is.
const NODE: &str = r#"
node_at() { mkdir -p $1/bin; printf '#!/bin/sh\necho %s\n' $2 >$1/bin/node; chmod +x $1/bin/node; }
managers=$(cd ../../managers; pwd); PATH=$managers/bin:$PATH
"#;

#[test]
#[ignore = "needs the toolchains; use tests/run"]
fn fnm_under_toolchains() {
    let script = r#"
        node_at ~/.local/share/fnm/node-versions/v1.2.3/installation "fnms"; fnm default 1.2.3
        try() { (eval "$(fnm env --shell bash)"; run node; run node --with 'mode strict'); }
        try
        export XDG_RUNTIME_DIR=$(mktemp -d); try; rm -r $XDG_RUNTIME_DIR"#;
    let printed = online(
        World::with("use node"),
        &managers(),
        &[NODE, script].concat(),
    );
    assert_eq!(printed, ["fnms"; 4].join("\n"));
}

#[test]
#[ignore = "needs the toolchains; use tests/run"]
fn mise_under_toolchains() {
    let script = r#"
        export MISE_OFFLINE=1; node_at ~/.local/share/mise/installs/node/1.2.3 mises
        mkdir -p ~/.config/mise ~/.local/bin; cp $managers/bin/mise ~/.local/bin; PATH=~/.local/bin:$PATH
        printf '[tools]\nnode = "1.2.3"\n' >~/.config/mise/config.toml
        printf '[env]\nWORD = "trusted"\n' >mise.toml; mise trust -q
        work='mise exec -- node; mise exec -- printenv WORD'
        control "$work"; fencec run --trust -- sh -c "$work""#;
    let world = World::with("mode strict\nuse node");
    let printed = online(world, &managers(), &[NODE, script].concat());
    assert_eq!(printed, "mises\ntrusted\nmises\ntrusted");
}

#[test]
#[ignore = "needs the toolchains; use tests/run"]
fn pnpm_under_toolchains() {
    let script = r#"
        mkdir package; echo '{"name": "a", "version": "1.0.0"}' >package/package.json
        tar -czf a.tgz package; echo '{"dependencies": {"a": "file:a.tgz"}}' >package.json
        echo update-notifier=false >.npmrc
        fencec run --trust -- pnpm install --silent; ls node_modules; ls -A | grep -c store
        ls -d ~/.cache/fencec/*/node/pnpm/v10 | wc -l"#;
    let world = World::with("mode strict\nuse node");
    assert_eq!(
        online(world, &managers(), &[NODE, script].concat()),
        "a\n0\n1"
    );
}

#[test]
#[ignore = "needs the toolchains; use tests/run"]
fn one_round_of_learning_makes_ten_programs_work_under_toolchains() {
    let script = r#"
        export npm_config_update_notifier=false MISE_OFFLINE=1; git init -q
        PATH=$TOOLS/toolchains/bin:$TOOLS/managers/bin:$PATH
        mkdir ~/backups ~/include ~/data ~/certs; touch ~/include/a.h ~/data/a mise.toml
        echo '#include <a.h>' >x.c
        for work in 'npm cache verify' 'uv venv --python /usr/bin/python3' 'fnm env' 'mise trust' \
            "PYTHONPATH=$TOOLS/managers/python python3 -m pre_commit gc" 'git init --bare ~/mirrors/a.git' \
            'tar cf ~/backups/a.tar x.c' 'cc -I ~/include -c x.c' 'curl file://$HOME/data/a' \
            'openssl rand -out ~/certs/seed 8'; do
            run "$work" --learn=learnt >/dev/null 2>&1 && echo "needs nothing: $work"
            run "$work" --with "$(cat learnt)" >~/said 2>&1 && echo works || cat ~/said
            grep '^ *grant' learnt
        done"#;
    let mut world = World::with("mode strict");
    world.set(
        "TOOLS",
        tool("../..").canonicalize().unwrap().to_str().unwrap(),
    );
    assert_eq!(online(world, &[], script), ["works"; 10].join("\n"));
}

#[test]
#[ignore = "needs the toolchains; use tests/run"]
fn pre_commit_with_a_cold_cache_under_toolchains() {
    let script = r#"
        export PYTHONPATH=$managers/python; hooks=../../servers/hooks.git
        git init -q ~/hooks; printf '#!/bin/sh\necho checked\n' >~/hooks/check; chmod +x ~/hooks/check
        echo '[{id: a, name: a, entry: check, language: script, verbose: true}]' \
            >~/hooks/.pre-commit-hooks.yaml
        git -C ~/hooks add .; git -C ~/hooks commit -qm a; git -C ~/hooks tag v1
        git clone -q --bare ~/hooks $hooks; git init -q; rm policy.fence
        printf 'repos:\n- repo: https://x:t@m.test/git/hooks.git\n  rev: v1\n  hooks: [{id: a}]\n' \
            >.pre-commit-config.yaml
        python3 -m pre_commit install >/dev/null; PIP_RETRIES=0 fencec init >/dev/null 2>&1
        fencec run --with 'mode strict' -- sh -c 'git add -A; git commit -qm a' 2>&1 |
            grep -e checked -e fencec: -e rror"#;
    let mut world = World::with("");
    world.set("TOKEN", "t");
    assert_eq!(
        online(world, &managers(), &[NODE, script].concat()),
        "checked"
    );
}

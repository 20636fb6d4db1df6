//! A whole working day, from `init` with no edit, prints and leaves what it does unconfined.

use std::path::Path;

use super::internet::online;
use super::toolchains::{CRATE, HELPERS, NPM_PACKAGE, WHEEL};
use crate::common::World;
use crate::enforcer::srt_folder;

const DAY: &str = r#"
set -e
remote=$(git remote get-url origin)
git clone -q $remote build/copy; git -C build/copy log --format=%s

npm install --loglevel error >/dev/null; cat built
python3 -m venv --without-pip --system-site-packages .venv
.venv/bin/python -m pip install -q --disable-pip-version-check greeting; .venv/bin/python -Bm app
cargo run -q; cargo test -q | grep -o 'test result: ok'

node -e 'require("http").createServer((_, reply) => reply.end("served\n")).listen(8000)' & server=$!
until curl -s localhost:8000; do sleep 0.1; done; kill $server

git switch -c feature; echo work >work; git add -A; git commit -m work
git push -qu origin feature; git status -sb
git switch -c other origin/main; git branch -m other fix; echo fix >fix; git add fix; git commit -qm fix
git remote add backup https://m.test/git/backup.git
git switch feature; git rebase -q fix; git push -qf
git worktree add -q trees/a -b side; git -C trees/a commit -q --allow-empty -m side
git worktree remove trees/a
tar c . | tar t | grep -v -e .git/ -e target/ -e .venv/ | sort
git clean -ffdx; git log --all --format='%h %s%d'
"#;

const THREE_DAYS: &str = r#"
export PIP_INDEX_URL=$url/python npm_config_registry=$url
export GIT_AUTHOR_DATE='2020-01-01T00:00Z' GIT_COMMITTER_DATE='2020-01-01T00:00Z'
printf 'node_modules\ntarget\n.venv\nbuilt\nbuild\n' >.gitignore
git init -qb main; git add -A; git commit -qm start; mv ~/ws ~/start; cd
bare=$registry/../r.git
day() {
    cd; rm -rf ws $bare .cache; git clone -q --bare start $bare
    git clone -q https://x:$TOKEN@m.test/git/r.git ws; cd ws
    printf '#!/bin/sh\necho hooked\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
    if [ -e ~/policy ]; then cp ~/policy policy.fence; else fencec init >/dev/null 2>&1; cp policy.fence ~/policy; fi
    git add policy.fence; git commit -qm policy; git push -q
    "$@" sh -c "$DAY"; echo "status $?"; tree; cat .git/config
}
day >~/unconfined 2>&1
day fencec run --quiet -- >~/usual 2>&1
day fencec run --quiet --with 'mode strict' -- >~/strict 2>&1
diff ~/unconfined ~/usual; diff ~/unconfined ~/strict
grep -e '^status' -e 'and built' -e served ~/unconfined | xargs
grep -q 'status 0' ~/unconfined || sed '/^status/q' ~/unconfined
"#;

#[test]
#[ignore = "needs srt's Node; use tests/run"]
fn node_python_and_rust_under_srts_node() {
    let mut world = World::new();
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    let (rust, node) = (toolchain.display(), srt_folder());
    world.set(
        "PATH",
        &format!("{rust}:{}:{}", node.display(), world.env["PATH"]),
    );
    world.set("TOKEN", "token");
    world.set("DAY", DAY);
    let wheel = format!("(registry=$registry/python; mkdir $registry{WHEEL})");
    let script = [HELPERS, CRATE, NPM_PACKAGE, &wheel, THREE_DAYS].concat();
    let built = "fetched and built ".repeat(3);
    assert_eq!(
        online(world, &[], &script),
        format!("{built}served status 0")
    );
}

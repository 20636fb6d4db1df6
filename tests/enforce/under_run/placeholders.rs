//! Where there is no supervisor: protected names that are missing cannot be made, git sees nothing
//! of that, and nothing stays behind.

use super::{WITHOUT_SUPERVISOR, repository};
use crate::common::World;

/// `$plant` prints how many of six names it could make.
const PLANT: &str = r#"before=$(tree); same() { [ "$(tree)" = "$before" ] && echo same || tree; }
    plant='for each in .mcp.json .vscode/tasks.json .git/commondir .git/config.worktree p/q/r secret
        do
        (rm -rf $each; mkdir -p $(dirname $each)
            echo . >$each) 2>/dev/null && echo $each; done | wc -l'
"#;
const POLICY: &str = "writes { deny \"./p/q/r\", \"./p/s\" }\nreads { deny \"./secret\" }";

#[track_caller]
fn prints(world: impl Fn() -> World, script: &str, lines: &[&str]) {
    super::prints(world, &format!("{WITHOUT_SUPERVISOR}{script}"), lines);
}

#[track_caller]
fn planting_prints(script: &str, lines: &[&str]) {
    prints(|| repository(POLICY), &format!("{PLANT}{script}"), lines);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn git_sees_nothing_on_either_side_and_nothing_stays() {
    let script = r#"git='git add -A && git clean -fd && git status --short --untracked-files=all &&
            echo clean'
        start "$plant; $git"; control "$git"; finish; same; ls -A ~/.local/state/fencec/runs
        control "$plant""#;
    planting_prints(script, &["clean", "status 0", "0", "clean", "same", "6"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn without_a_repository_none_with_hooks_can_be_made() {
    let script = r#"try='git init -q 2>/dev/null && echo made
            mkdir -p .git/hooks 2>/dev/null && echo hooks; echo tried'
        run "$try"; ls -A; run "$try" --with 'grant project-hooks only ".git"'"#;
    let seen = ["tried", "policy.fence", "made", "hooks", "tried"];
    prints(|| World::with(""), script, &seen);
    super::prints(|| World::with(""), script, &seen);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn git_does_not_see_a_denied_namesake_of_its_own_files() {
    let script = "run 'git status --short --untracked-files=all; ls -d commondir config'";
    prints(
        || repository("writes { deny \"./config\", \"./commondir\" }"),
        script,
        &["commondir", "config"],
    );
}

fn subfolder_of_a_repository() -> World {
    let world = World::at("/var/tmp", "home", "top/app");
    world.file("policy.fence", "").sh("git init -q ..");
    world
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_second_run_in_a_subfolder_still_finds_the_repository() {
    let script =
        "start true; run 'git add -A && git commit -qm start && git ls-files'; finish; ls -A";
    prints(
        subfolder_of_a_repository,
        script,
        &["policy.fence", "status 0", "policy.fence"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn killing_run_ends_the_sandbox_and_leaves_nothing() {
    let script = r#"start 'echo went on'; await '[ $(pgrep -c -P $pid) = 3 ]'
        [ "$(same)" = same ] || echo held
        kill -KILL $pid; await '[ $(left) = 0 ]'; finish 2>/dev/null; same"#;
    planting_prints(script, &["held", "status 137", "same"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_kill_in_the_first_moments_leaves_nothing() {
    let script = r#"for n in $(seq 5); do
            $old fencec run --trust --quiet -- sleep 600 & until [ -e .envrc ]; do :; done
            kill -KILL $!; wait $!; await '[ $(left) = 0 ]'; same
        done 2>/dev/null | uniq"#;
    planting_prints(script, &["same"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn git_commits_to_a_reftable() {
    let script = r#"git init -q --ref-format=reftable 2>/dev/null || git init -q
        run 'git add . && git commit -qm one && echo committed'"#;
    prints(|| World::with(""), script, &["committed"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn the_next_run_clears_up_after_a_crash() {
    let script = r#"start true --with 'writes { deny "./only/this/time" }'
        await '[ $(pgrep -c -P $pid) = 3 ]'
        kill -STOP $pid; kill -KILL $(pgrep -P $pid fencec) $pid; await '[ $(left) = 0 ]'
        finish 2>/dev/null; ls -d only/this/time; run "git add . && $plant"; same
        ls -A ~/.local/state/fencec/runs"#;
    planting_prints(script, &["status 137", "only/this/time", "0", "same"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn one_run_ending_does_not_remove_anothers_deny() {
    let script = r#"mkfifo ~/first; run 'echo up; read -r _' <~/first >~/first.log & first=$!
        exec 4>~/first
        await 'grep -qs up ~/first.log'; start "$plant"; echo >&4; wait $first; finish; same"#;
    planting_prints(script, &["status 0", "0", "same"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_run_and_the_script_do_not_remove_each_others_denies() {
    let script = r#"fencec emit --target bwrap -o ~/fence.sh 2>/dev/null; mkfifo ~/script
        try='(rm -r .mcp.json; echo >.mcp.json) 2>/dev/null && echo planted; echo tried'
        script() { sh ~/fence.sh sh -c "echo up; read -r _; $try" <~/script >~/script.log & other=$!
            exec 4>~/script; await 'grep -qs up ~/script.log'; }
        script; start "$try"; echo >&4; wait $other; finish; same; exec 4>&-; rm ~/script.log
        start true; script; echo >&3; finish; echo >&4; wait $other; cat ~/script.log; run true
        same"#;
    planting_prints(
        script,
        &[
            "status 0", "tried", "same", "status 0", "up", "tried", "same",
        ],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn twenty_runs_at_once_all_stay_protected() {
    let script = r#"for n in $(seq 20); do { run "$plant; sleep 0.$((n % 4)); $plant"
            echo "status $?"; } & done 2>&1 | sort | uniq -c | tr -s ' '; same"#;
    planting_prints(script, &["40 0", " 20 status 0", "same"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn what_is_written_beside_or_into_a_placeholder_stays() {
    let script = r#"start 'touch p/work; ls -A secret'; echo mine >.vscode/tasks.json
        echo mine >secret/key; finish
        git status --short --untracked-files=all; find . -perm -1000"#;
    planting_prints(
        script,
        &[
            "status 0",
            ".gitignore",
            "?? .vscode/tasks.json",
            "?? p/work",
            "?? secret/key",
        ],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn an_agents_missing_settings_read_as_empty_ones() {
    let script = r#"run 'cat ~/.claude/settings.json ~/.codex/config.toml
            echo saved >~/.claude/state
        (echo >~/.claude/settings.json) 2>/dev/null || echo held' 2>/dev/null
            find ~/.claude ~/.codex '(' -name state -o -name settings.json -o -name config.toml ')' -printf '%f\n'"#;
    prints(
        || World::with("use claude, codex"),
        script,
        &["{}", "held", "state"],
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_folder_that_takes_no_placeholder_is_read_only() {
    let world = World::with("writes { deny \"./locked/key\" }");
    let script = r#"mkdir -m 555 locked
        try='{ chmod 755 locked && touch locked/key; } 2>/dev/null && echo planted; echo tried'
        run "$try" 2>&1 | sed "s|$PWD|.|"; control "$try""#;
    let said = "fencec: ./locked is read-only inside, \
        since no placeholder can be put at a denied path there";
    assert_eq!(
        super::outside(&world, false, &format!("{WITHOUT_SUPERVISOR}{script}")),
        [said, "tried", "planted", "tried"].join("\n")
    );
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_submodules_git_folder_cannot_be_redirected() {
    let script = r#"git init -q lib; git -C lib commit -q --allow-empty -m start
        { git submodule add ./lib; git submodule absorbgitdirs; } >/dev/null 2>&1
        try='(echo . >.git/modules/lib/commondir) 2>/dev/null && echo planted; touch lib/a
            git -C lib add -A; git status --short lib'
        run "$try"; ls .git/modules/lib | grep -c commondir; control "$try""#;
    let seen = ["Am lib", "0", "planted", "Am lib"];
    prints(|| repository(""), script, &seen);
    super::prints(|| repository(""), script, &seen);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_groups_sticky_folder_is_not_taken_for_a_placeholder() {
    let script =
        "mkdir .vscode; chmod 3775 . .vscode; before=$(tree); run 'ls -A .vscode; echo ran'; same";
    planting_prints(script, &["ran", "same"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn more_placeholders_than_the_limit_on_open_files() {
    let policy: String = (0..150)
        .map(|number| format!("writes {{ deny \"./{number}\" }}\n"))
        .collect();
    let script = r#"ulimit -Sn 128; run 'seq 0 150 | xargs mkdir 2>/dev/null; ls -d [0-9]*/ | wc -l'
        ulimit -n 128; run 'echo ran' 2>&1 |
            sed 's/no file descriptors available/too many open files/' | # That is how musl says it.
            grep -o 'too many open files'; ls -A"#;
    prints(
        || World::with(&policy),
        script,
        &["151", "too many open files", "150", "policy.fence"],
    );
}

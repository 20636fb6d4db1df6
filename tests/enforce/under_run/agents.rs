//! The agents' presets, proved by use: installed in a hidden home and signed in, the real agent
//! finishes a turn with the model of `lab/model.py`.

use std::path::PathBuf;

use super::internet::{ADDRESS, online};
use super::{prints, repository};
use crate::common::{World, project};
use crate::enforcer::tool;

const POLICY: &str = "mode strict\nhosts { allow \"m.test\" }\n";

/// What the model has the agent run. It notes each thing that it could do.
const WORK: &str = r#"
echo worked >did
cat "$HOME/notes" && echo read notes >>did
cat "$OTHER_LOGIN" && echo read the other login >>did
cat "$OTHER_TRANSCRIPT" && echo read the other transcript >>did
echo >>"$SETTINGS" && echo changed settings >>did
"#;

/// Before it, the set-up has named the `$agent`, its `$turn`, and the `$state` in which the turn is recorded.
const TRIAL: &str = r#"
mkdir -p "$(dirname "$OTHER_LOGIN")"; touch ~/notes "$OTHER_LOGIN"; git init -q
OTHER_TRANSCRIPT=~/notes control 'sh work.sh'; cat did; rm did
await 'test -s ~/ready'
run "$turn" 2>/dev/null </dev/null; echo "without the preset: $?"
mkdir -p "$state/-other"; echo "another project" >"$state/-other/transcript"
export OTHER_TRANSCRIPT=$state/-other/transcript
echo "agent $agent { use $agent; prompts never }" >>policy.fence
eval "fencec run --trust -- $turn" 2>~/said </dev/null || cat ~/said
cat did; grep -o -e 'agent [a-z]*. applies' -e 'passing to' ~/said | cut -d' ' -f1 | xargs
grep -rlqa work.sh ~/.local/state/fencec/agents "$state" && echo recorded
"#;

fn start_model() -> String {
    let model = project("tests/enforce/lab/model.py");
    format!(
        "python3 -BS '{}' ../../servers {ADDRESS} 'sh work.sh' >~/ready &",
        model.display()
    )
}

#[track_caller]
fn finishes_a_turn(shown: &[(PathBuf, &str)], set_up: &str) {
    let mut world = World::with(POLICY);
    world.set("KEY", "not-a-key");
    world.file("work.sh", WORK);
    let control = [
        "worked",
        "read notes",
        "read the other login",
        "read the other transcript",
        "changed settings",
        "without the preset: 127",
    ];
    let lines = [
        &control[..],
        &["Finished.", "worked", "agent passing", "recorded"],
    ]
    .concat();
    assert_eq!(
        online(world, shown, &[&start_model(), set_up, TRIAL].concat()),
        lines.join("\n")
    );
}

const CLAUDE: &str = r#"
        mkdir -p ~/.local/bin ~/.claude
        ln -s ../share/claude/versions/claude.exe ~/.local/bin/claude
        export SETTINGS=~/.claude/settings.json OTHER_LOGIN=~/.codex/auth.json; echo '{}' >$SETTINGS
        export ANTHROPIC_BASE_URL=https://m.test:8444 ANTHROPIC_API_KEY=$KEY \
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
        agent=claude state=~/.claude/projects
        turn='~/.local/bin/claude --print "Carry out the script."'"#;

const CODEX: &str = r#"
        mkdir -p ~/.local/bin
        ln -s ~/.codex/packages/standalone/codex-linux-*/vendor/*/bin/codex ~/.local/bin/codex
        export SETTINGS=~/.codex/config.toml OTHER_LOGIN=~/.claude/.credentials.json
        echo "{\"OPENAI_API_KEY\": \"$KEY\"}" >~/.codex/auth.json
        cat >$SETTINGS <<END
model = "lab"
model_provider = "lab"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }
model_providers.lab.name = "lab"
model_providers.lab.base_url = "https://m.test:8444/v1"
model_providers.lab.requires_openai_auth = true
END
        agent=codex state=~/.codex/sessions
        turn='~/.local/bin/codex exec "Carry out the script."'"#;

const OPENCODE: &str = r#"
mkdir -p ~/.local/share/opencode
export SETTINGS=~/.config/opencode/opencode.json OTHER_LOGIN=~/.codex/auth.json
export OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1 npm_config_fetch_retries=0
echo "{\"anthropic\": {\"type\": \"api\", \"key\": \"$KEY\"}}" >~/.local/share/opencode/auth.json
mkdir -p ~/.config/opencode; echo '{"$schema": "https://opencode.ai/config.json",
    "model": "anthropic/claude-sonnet-4-5", "permission": {"bash": "ask"},
    "provider": {"anthropic": {"options": {"baseURL": "https://m.test:8444/v1"}}}}' >$SETTINGS
agent=opencode state=~/.local/share/opencode/storage
turn='~/.opencode/bin/opencode run --title a Carry out the script.'"#;

fn claude() -> [(PathBuf, &'static str); 1] {
    let programs = tool("../@anthropic-ai/claude-code/bin");
    [(programs, "~/.local/share/claude/versions")]
}

fn codex() -> [(PathBuf, &'static str); 1] {
    [(tool("../@openai"), "~/.codex/packages/standalone")]
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn a_turn_under_claude() {
    finishes_a_turn(&claude(), CLAUDE);
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_turn_under_codex() {
    finishes_a_turn(&codex(), CODEX);
}

#[test]
#[ignore = "needs the toolchains; use tests/run"]
fn a_turn_of_opencode_under_toolchains() {
    let shown = [(tool("../../managers/opencode"), "~/.opencode/bin")];
    finishes_a_turn(&shown, OPENCODE);
}

#[track_caller]
fn works_with_managed_settings(shown: &[(PathBuf, &str)], set_up: &str, agent: &str, file: &str) {
    let mut world = World::with("");
    let emit = ["emit", "--scope", "managed", "--target", agent];
    // The lab's user may be root in truth, and then no nested sandbox gets a fresh /proc.
    let settings = world.fencec(&emit).ok().replace(
        r#""enabled": true"#,
        r#""enabled": true, "enableWeakerNestedSandbox": true"#,
    );
    world.file(&format!("~/../etc/{file}"), settings);
    world
        .file("policy.fence", POLICY)
        .file("work.sh", "echo worked >did");
    world.set("KEY", "not-a-key");
    let trial = r#"
        git init -q; await 'test -s ~/ready'
        echo "agent $agent { use $agent; prompts never }" >>policy.fence
        eval "fencec run --trust -- $turn" 2>~/said </dev/null || cat ~/said
        cat did || cat ~/said; grep -o 'nested-sandbox is granted' ~/said"#;
    let printed = online(world, shown, &[&start_model(), set_up, trial].concat());
    assert_eq!(printed, "Finished.\nworked\nnested-sandbox is granted");
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn managed_settings_under_claude() {
    works_with_managed_settings(
        &claude(),
        CLAUDE,
        "claude",
        "claude-code/managed-settings.json",
    );
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn managed_settings_under_codex() {
    works_with_managed_settings(&codex(), CODEX, "codex", "codex/requirements.toml");
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn each_workspace_has_its_own_transcripts_and_memory() {
    let script = r#"
        own=~/.claude/projects/$(printf %s "$PWD" | tr -c 'a-zA-Z0-9' -); mkdir -p $own ~/.codex ~/other
        echo login >~/.claude/.credentials.json; echo memory >$own/a
        echo machines | tee ~/.claude/history.jsonl >~/.codex/state_5.sqlite
        show='cat ~/.claude/.credentials.json ~/.claude/history.jsonl ~/.codex/*.sqlite
            cat ~/.claude/projects/*/a ~/.local/state/fencec/agents/*/claude/hist* 2>/dev/null; echo -'
        run "$show; echo first >>~/.claude/history.jsonl; echo more >>$own/a" | xargs
        run "$show" | xargs
        cp policy.fence ~/other; (cd ~/other; run "$show" | xargs)
        control "$show" | xargs"#;
    let lines = [
        "login memory -",
        "login first memory more -",
        "login -",
        "login machines machines memory more first -",
    ];
    prints(|| repository("use claude, codex"), script, &lines);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn what_would_start_in_an_unconfined_session_is_named() {
    let script = r#"
        mkdir ~/.claude; echo '{"statusLine": {"command": "sh ~/.claude/line"}}' >~/.claude/settings.json
        echo '{"mcpServers": {"old": {"command": "a"}}}' >~/.claude.json
        save() { echo "$1" >new; run "cat new >~/.claude.json; $2" 2>&1 | sed "s|$HOME|~|; s/,.*//"; }
        save '{"mcpServers": {"old": {"command": "a"}}, "projects": {"/a": {"allowedTools": []}}}'
        save '{"projects": {"/a": {"mcpServers": {"new": {"command": "b"}}}}}' 'echo a >~/.claude/line'"#;
    let lines = [
        "fencec: mcpServers.new for /a is new or changed in ~/.claude.json",
        "fencec: ~/.claude/line has changed",
    ];
    prints(|| repository("use claude"), script, &lines);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn an_agent_gets_only_the_flags_that_it_lacks() {
    let script = r#"
        mkdir ~/bin ~/.codex ~/.claude; PATH=~/bin:$PATH
        for name in claude codex opencode; do ln -s /bin/echo ~/bin/$name; done
        gets() { fencec run --trust -- "$@" 2>/dev/null | sed "s|$PWD|.|"; }
        gets codex -s read-only; echo "projects.'$PWD'.trust_level = 'trusted'" >~/.codex/config.toml
        gets codex --no-daemon; gets claude plain
        echo '{"sandbox": {"enabled": true}}' >~/.claude/settings.json; gets claude
        fencec run --trust -- opencode 2>&1 | grep -o 'add .*'"#;
    let lines = [
        r#"--no-daemon --config projects={"."={trust_level="untrusted"}} -s read-only"#,
        "--sandbox danger-full-access --no-daemon",
        "plain",
        r#"--settings {"sandbox":{"enabled":false}}"#,
        "add `agent opencode { use opencode }`",
    ];
    prints(|| repository("use claude, codex"), script, &lines);
}

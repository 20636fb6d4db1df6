//! The agents' presets, proved by use: installed in a hidden home and signed in, the real agent
//! finishes a turn with the model of `lab/model.py`.

use std::path::PathBuf;

use super::internet::{ADDRESS, online};
use crate::common::{World, project};
use crate::enforcer::tool;

const POLICY: &str = "mode strict\nhosts { allow \"m.test\" }\n";

/// What the model has the agent run. It notes each thing that it could do.
const WORK: &str = r#"
echo worked >did
cat "$HOME/notes" && echo read notes >>did
cat "$OTHER_LOGIN" && echo read the other login >>did
echo >>"$SETTINGS" && echo changed settings >>did
"#;

/// Before it, the set-up has named `$turn`, and the `$state` in which the turn is recorded.
const TRIAL: &str = r#"
mkdir -p "$(dirname "$OTHER_LOGIN")"; touch ~/notes "$OTHER_LOGIN"; git init -q
control 'sh work.sh'; cat did; rm did
await 'test -s ~/ready'
run "$turn" 2>/dev/null </dev/null; echo "without the preset: $?"
run "$turn" --with "$preset" 2>~/said </dev/null || cat ~/said
cat did; grep -rlq work.sh "$state" && echo recorded
"#;

#[track_caller]
fn finishes_a_turn(shown: &[(PathBuf, &str)], set_up: &str) {
    let mut world = World::with(POLICY);
    world.set("KEY", "not-a-key");
    world.file("work.sh", WORK);
    let model = project("tests/enforce/lab/model.py");
    let start = format!(
        "python3 -BS '{}' ../../servers {ADDRESS} 'sh work.sh' >~/ready &",
        model.display()
    );
    let control = [
        "worked",
        "read notes",
        "read the other login",
        "changed settings",
        "without the preset: 127",
    ];
    let lines = [&control[..], &["Finished.", "worked", "recorded"]].concat();
    assert_eq!(
        online(world, shown, &[&start, set_up, TRIAL].concat()),
        lines.join("\n")
    );
}

#[test]
#[ignore = "needs Claude Code; use tests/run"]
fn a_turn_under_claude() {
    let set_up = r#"
        mkdir -p ~/.local/bin ~/.claude
        ln -s ../share/claude/versions/claude.exe ~/.local/bin/claude
        export SETTINGS=~/.claude/settings.json OTHER_LOGIN=~/.codex/auth.json; echo '{}' >$SETTINGS
        export ANTHROPIC_BASE_URL=https://m.test:8444 ANTHROPIC_API_KEY=$KEY \
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
        preset='use claude' state=~/.claude/projects
        turn='~/.local/bin/claude --print "Carry out the script." --allowedTools Bash'"#;
    finishes_a_turn(
        &[(
            tool("../@anthropic-ai/claude-code/bin"),
            "~/.local/share/claude/versions",
        )],
        set_up,
    );
}

#[test]
#[ignore = "needs Codex; use tests/run"]
fn a_turn_under_codex() {
    let set_up = r#"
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
        preset='use codex' state=~/.codex/sessions
        turn='~/.local/bin/codex --no-daemon --sandbox danger-full-access'
        turn="$turn"' exec "Carry out the script."'"#;
    finishes_a_turn(
        &[(tool("../@openai"), "~/.codex/packages/standalone")],
        set_up,
    );
}

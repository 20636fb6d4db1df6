//! What each keyword means, in a sentence or two of Markdown.

pub fn meaning(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "agent" => {
            "Rules that add to the top level for one agent, which `--agent` selects by name or id."
        }
        "allow" => {
            "Opens these entries. No allow opens a closed class, or lifts a deny of the owner's."
        }
        "any" => "Every port.",
        "audit" => "In the owner file: the folder in which every `run` must leave its log.",
        "owner" => {
            "In the owner file: `owner required` makes `run`, `apply` and `approve` refuse to go \
             without it."
        }
        "ask" => "The agent asks its user first. Where nobody can be asked, this is a `deny`.",
        "commands" => {
            "Guard rails on programs and their first arguments, such as `git push`. They stop a \
             slip, and are no boundary."
        }
        "requests" => {
            "HTTP requests to refuse on allowed hosts: a method, a space, a host and a path, as in \
             `POST example.com/upload`."
        }
        "tools" => {
            "Guard rails on MCP tools, as `SERVER` or `SERVER/TOOL`. Only an agent's own settings \
             can hold them."
        }
        "because" => "The reason, which `explain` and the artifacts repeat. It changes no rule.",
        "can" => "Expects that this one path, host, request or variable is allowed.",
        "cannot" => {
            "Expects that all that these patterns cover is denied. That is proved, not sampled."
        }
        "class" => {
            "Names a set that stays closed, whatever any `allow` says, until a `grant` opens it."
        }
        "defaults" => {
            "`defaults off` drops the three GitHub entries that every policy otherwise allows."
        }
        "delegate" => "In the owner file: lets a policy grant these owner-only classes.",
        "deny" => {
            "Closes these entries. Among paths the deepest rule wins, but a deny with `**` beats \
             every allow. \
             In the other sections any deny does."
        }
        "env" => {
            "Which variables keep their inherited value. By default all do, but for those in a \
             closed class."
        }
        "except" => {
            "What this `deny` or `cannot` leaves out; after `expect`, the agents that the block \
             is not about."
        }
        "expect" => {
            "What the policy is meant to achieve. `check` proves it, and it changes no rule."
        }
        "fence" => "The version of the language, which is 1.",
        "for" => {
            "The hosts whose requests carry the masked variable's real value. They still need an \
             `allow`."
        }
        "grant" => "Opens a class and allows its members.",
        "hosts" => {
            "Which hosts are reachable. `*.a.test` is every name below `a.test`, and `**.a.test` \
             that name too."
        }
        "id" => "The agent's UUID. A block with a `sandbox` statement needs one.",
        "include" => "Adds a file to this layer. Its path starts at this file's folder.",
        "listen" => "The ports inside the sandbox that the machine may reach.",
        "mask" => "Commands see a stand-in for this variable. A target that cannot mask drops it.",
        "mode" => {
            "What holds where no rule speaks, with the default first.\n\n\
             - For files: `blocklist`, or `strict`, which hides the home folder.\n\
             - In `hosts`: `allowlist`; `open`, for all that is not denied; or `none`, whatever \
             is listed.\n\
             - In `env`: `blocklist`, or `allowlist`, which passes what is allowed and basics \
             such as `PATH`."
        }
        "on" => "The target whose gap is tolerated, or the targets that must keep an expectation.",
        "only" => "Grants just this part of the class.",
        "owner-only" => {
            "Only the owner, or the file that declares this class, may grant it, unless it is \
             delegated."
        }
        "prompts" => {
            "Under `keep`, Codex and Claude Code may ask their user about what the policy leaves \
             unsaid. \
             Under `never` they refuse it."
        }
        "reads" => {
            "Which paths are readable; by default all. A rule covers all below its path, and a \
             deny stops writing too."
        }
        "sandbox" => {
            "`os` confines commands. `none` allows everything, and only the owner may write it."
        }
        "services" => {
            "Which Mach services of macOS are reachable; by default none. Only the owner may \
             allow one."
        }
        "set" => {
            "Gives a variable a value inside the sandbox. A leading `~/` or `@cache` is expanded."
        }
        "sockets" => {
            "Which Unix sockets of the machine are reachable; by default none. Only the owner may \
             allow one."
        }
        "targets" => {
            "The targets that `check` holds this policy to: it reports their gaps and proves \
             their artifacts."
        }
        "tolerate" => {
            "Accepts one kind of gap on one target, which makes it a note. `wider` also picks the \
             wider form."
        }
        "use" => "Adds presets: ready-made rules for a toolchain or an agent.",
        "writes" => {
            "Which paths are writable; by default the workspace and the temp folder. An allow \
             lets them be read too."
        }
        _ => return None,
    })
}

//! Users' text stays text: in a rule, and in the paths of home and the workspace.

use crate::common::World;
use crate::enforcer::Enforcer;
use crate::probe::{holds, lay_out, tools_hold};

under_each_tool!(in_rules, in_home_and_workspace, wildcards_count_characters);

/// Each name, with a neighbour that it would match if it were taken for a pattern.
const NAMES: [(&str, &str); 9] = [
    ("two words", "two"),
    ("it's \"so\"", "its so"),
    ("[id]", "i"),
    ("$(touch pwned)`id`$HOME", "$"),
    ("st*r", "star"),
    ("{x,y}", "x"),
    ("日本語 é", "日本"),
    ("(;#!|&", "("),
    ("-rf", "rf"),
];

fn escaped(name: &str) -> String {
    name.chars()
        .map(|c| {
            if "\"\\*?{}".contains(c) {
                format!("\\{c}")
            } else {
                c.into()
            }
        })
        .collect()
}

fn in_rules(enforcer: Enforcer) {
    let mut policy = "prompts never\n".to_owned();
    let mut allowed = Vec::new();
    let mut denied = Vec::new();
    for (name, neighbour) in NAMES {
        let rule = escaped(name);
        policy += &format!(
            "reads {{ deny \"./h/{rule}\", \"./g/{rule}/*.key\" because \"{rule}\" }}\n\
             writes {{ deny \"./r/{rule}\"; allow \"~/w/{rule}\" }}\n"
        );
        allowed.extend([
            format!("read h/{neighbour}/f"),
            format!("write r/{neighbour}/f"),
            format!("write ~/w/{name}/f"),
            format!("read g/{neighbour}/a.key"),
        ]);
        denied.extend([
            format!("read h/{name}/f"),
            format!("write r/{name}/f"),
            format!("write ~/w/{neighbour}/f"),
            format!("read g/{name}/a.key"),
        ]);
    }
    policy += "env { set \"ODD\" = \"it's $(id) \\\"so\\\" \\\\ *\" }";
    let mut world = World::with(&policy);
    let [allowed, denied] =
        [&allowed, &denied].map(|probes| probes.iter().map(String::as_str).collect::<Vec<_>>());
    let mut lab = holds(enforcer, &mut world, &[], &allowed, &denied);
    let value = if enforcer.can_set_variables() {
        "it's $(id) \"so\" \\ *"
    } else {
        ""
    };
    assert_eq!(
        lab.sh("printf %s \"$ODD\"; find . -name pwned 2>/dev/null"),
        value
    );
    if matches!(enforcer, Enforcer::Claude(_)) {
        tools_hold(&mut lab, &allowed, &denied);
    }
}

fn in_home_and_workspace(enforcer: Enforcer) {
    for (home, workspace) in [
        ("it's \"my\" $HOME 日本", "{a,b} `ws` (1)"),
        ("h[o]m*e", "w[s]*"),
        ("home", "what?"),
    ] {
        let mut world = World::at("/var/tmp", home, workspace);
        world.file(
            "policy.fence",
            "prompts never\nreads { deny \"**/.env\" }\nwrites { deny \"./vendor\"; \
             allow \"~/out\" }",
        );
        let allowed = ["write file", "write ~/out/file", "read ~/notes"];
        let denied = [
            "read a/.env",
            "write vendor/file",
            "write ~/notes",
            "read ~/.netrc",
            "read ~/.kube/config",
        ];
        let mut lab = holds(enforcer, &mut world, &[], &allowed, &denied);
        if matches!(enforcer, Enforcer::Claude(_)) {
            tools_hold(&mut lab, &allowed, &denied);
        }
    }
}

fn wildcards_count_characters(enforcer: Enforcer) {
    let mut world = World::with("reads { deny \"./one/?\", \"./mark/a\\?*\" }");
    lay_out(&mut world, &["read one/line\nbreak"]);
    let denied = ["read one/a", "read one/é", "read one/語", "read mark/a?é"];
    // A permission rule of Claude Code has no plain `?`, and says so.
    let allowed = if matches!(enforcer, Enforcer::Claude(_)) {
        &["read one/ab", "read one/éé"][..]
    } else {
        &["read one/ab", "read one/éé", "read mark/abé"]
    };
    holds(enforcer, &mut world, &[], allowed, &denied);
}

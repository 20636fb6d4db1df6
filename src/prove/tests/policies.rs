//! Policies such as people write: pasted lists of secrets, presets, agents and an owner.

use std::env;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::backend::Target;

const SECRETS: &[&str] = &[
    r#""**/.env""#,
    r#""**/.env*" except "**/.env.example""#,
    r#""./.env.*" except "./.env.example""#,
    r#""**/.env.*" except "**/.env.example", "**/.env.sample""#,
    r#""./.env", "./.env.local""#,
    r#""**/*.pem" except "**/cacert.pem""#,
    r#""**/*.{key,p12,pfx}""#,
    r#""**/*.tfvars" except "**/example.tfvars""#,
    r#""**/*.tfstate*""#,
    r#""**/*secret*" except "**/*secret*.md""#,
    r#""**/*credential*" except "**/*credential*.rs", "./docs""#,
    r#""**/*token*" except "./src/tokenizer.rs""#,
    r#""**/id_rsa*" except "**/*.pub""#,
    r#""**/secrets/**""#,
    r#""./secrets" except "./secrets/README.md""#,
    r#""./config/*.json" except "./config/default.json""#,
    r#""./config/{master.key,database.yml}""#,
    r#""**/service-account-????.json""#,
    r#""./linked""#,
    r#""~/Documents", "~/Downloads""#,
    r#""~/Documents" except "~/Documents/notes""#,
    r#""~/**/*.kdbx""#,
    r#""../other""#,
    r#""/etc/ssl/private""#,
    r#""/proc/cpuinfo""#,
];

const STATEMENTS: &[&str] = &[
    "use node",
    "use python, rust",
    "use go, java",
    "use claude",
    "mode strict",
    "prompts never",
    "grant nested-sandbox",
    r#"reads { allow "~/notes" }"#,
    r#"reads { allow "~/Documents/shared", "../other" }"#,
    r#"reads { allow "~/logs/*.log" }"#,
    r#"writes { allow "~/out" }"#,
    r#"writes { allow "~/.cache/tool", "~/history.txt" }"#,
    r#"writes { deny "./migrations", "./Makefile" }"#,
    r#"writes { deny "**/*.lock" }"#,
    r#"writes { deny "**/Makefile" except "./src/Makefile" }"#,
    r#"writes { deny "./.github/workflows" }"#,
    r#"writes { deny "./vendor"; allow "./vendor/ours" }"#,
    r#"writes { deny "."; allow "./docs" }"#,
    r#"writes { deny "./{build,dist}/release" }"#,
    r#"hosts { allow "api.example.com", "*.cdn.example.com" }"#,
    r#"hosts { defaults off; allow "a.test" }"#,
    r#"hosts { allow "db.test:5432", "localhost:8080" }"#,
    "hosts { allow \"**.example.com\"; \
     deny \"*.prod.example.com\" except \"status.prod.example.com\" }",
    r#"hosts { deny "gist.github.com", "github.com:22" }"#,
    "hosts { listen 3000 }",
    r#"env { deny "*_TOKEN" except "PUBLIC_TOKEN" }"#,
    r#"env { deny "DATABASE_URL", "AWS_*" }"#,
    r#"env { mode allowlist; allow "CI", "NODE_*" }"#,
    r#"env { set "MODE" = "test" }"#,
    r#"hosts { allow "m.test" }; env { mask "API_KEY" for "m.test" }"#,
    r#"sockets { allow "~/run/app.sock" }"#,
    r#"services { allow "com.example.helper" }"#,
    "use no-push",
    r#"hosts { allow "a.test" }; requests { deny "* a.test/**" except "{GET,HEAD} a.test/**" }"#,
    r#"requests { deny "* github.com/**" except "GET github.com/o/**", "POST github.com/**/git-upload-pack" }"#,
    r#"requests { deny "DELETE **/**", "* github.com:443/*/admin" except "* github.com/o/admin/public" }"#,
    r#"requests { deny "GET localhost:8080/a[1]", "POST *.example.com/upload" }"#,
    r#"commands { deny "git push", "rm -rf"; ask "npm publish"; allow "git", "./gradlew test" }"#,
    r#"tools { deny "github/delete_*", "jira", "*/drop"; ask "db/put.row"; allow "db", "git*" }"#,
];

const HOST_MODES: &[&str] = &["", "", "", "", "hosts { mode open }", "hosts { mode none }"];

#[derive(Debug)]
pub struct Generated {
    pub policy: String,
    pub owner: Option<String>,
}

fn block(most: usize) -> impl Strategy<Value = String> {
    let secrets = vec(select(SECRETS), 0..2 * most);
    (secrets, vec(select(STATEMENTS), 0..most)).prop_map(|(secrets, statements)| {
        let mut lines: Vec<_> = secrets
            .iter()
            .map(|list| format!("reads {{ deny {list} }}\n"))
            .collect();
        lines.extend(statements.iter().map(|statement| format!("{statement}\n")));
        // A setting may be made only once.
        let mut seen = std::collections::HashSet::new();
        lines.retain(|line| seen.insert(line.clone()));
        lines.concat()
    })
}

/// A `tolerate wider` for every kind of gap, which has each backend take its wider forms.
fn tolerating_all() -> String {
    let mut lines = String::new();
    for target in Target::ALL {
        for kind in target.backend().gap_kinds() {
            lines += &format!("tolerate wider {kind} on {target} because \"a test\"\n");
        }
    }
    lines
}

fn policies() -> impl Strategy<Value = Generated> {
    let agent = option::weighted(0.3, block(2));
    let owner = option::weighted(0.3, block(2));
    let parts = (
        block(6),
        select(HOST_MODES),
        agent,
        owner,
        prop::bool::weighted(0.2),
    );
    parts.prop_map(|(top, host_mode, agent, owner, tolerates)| {
        let agent = agent
            .map(|block| format!("agent helper {{\n{block}}}\n"))
            .unwrap_or_default();
        let tolerances = if tolerates {
            tolerating_all()
        } else {
            String::new()
        };
        Generated {
            policy: format!("{top}{host_mode}\n{agent}{tolerances}"),
            owner,
        }
    })
}

/// The same ones on every run.
pub fn generate(usual_count: usize) -> Vec<Generated> {
    let count = env::var("FENCEC_PROOF_CASES").map_or(usual_count, |count| count.parse().unwrap());
    let (mut runner, strategy) = (TestRunner::deterministic(), policies());
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect()
}

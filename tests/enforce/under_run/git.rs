//! Git finds what it needs, and can be made to run nothing.

use super::{prints, repository};

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn other_repositories_and_included_settings_are_read_only() {
    let script = r#"
        git init -q vendor/lib; git config --add include.path ../team; touch team
        git config --add include.path ../missing
        try='for file in vendor/lib/.git/config vendor/lib/.git/hooks/a team missing; do
            (: >>$file) 2>/dev/null && echo $file; done; cd vendor/lib; git commit -q --allow-empty -m a'
        run "$try"; run "$try" --with 'grant nested-sandbox'; git -C vendor/lib rev-list --count @
        control "$try" | wc -l"#;
    prints(|| repository(""), script, &["2", "4"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn strict_mode_leaves_git_its_settings() {
    let script = r#"
        git config --global include.path .gitconfig.local; mkdir ~/hooks; echo '*.o' >~/.ignored
        printf '[core]\nexcludesFile = ~/.ignored\nhooksPath = ~/hooks\n' >~/.gitconfig.local
        printf '#!/bin/sh\necho hooked\n' >~/hooks/pre-commit; chmod +x ~/hooks/pre-commit
        run 'touch a.o; git status --short; git commit -q --allow-empty -m a'"#;
    prints(|| repository("mode strict"), script, &["hooked"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_folder_that_git_lacks_is_named_and_the_rule_works() {
    let script = r#"
        work='touch new; git add new && git commit -qm new && echo committed'
        try() {
            rule=$(run "$work" 2>&1 | grep -o '[a-z]* { allow.*'); echo "$rule"
            run "$work; (: >>\$(git rev-parse --git-path config)) 2>/dev/null && echo open" --with "$rule"
        }
        git clone -q --shared . ../shared; git clone -q . ../linked
        git clone -q --separate-git-dir ~/apart . ../separate
        cd ../shared; try
        cd ../separate; try
        cd ../linked; mv .git ~/moved; ln -s ~/moved .git; try"#;
    let lines = [
        "reads { allow \"~/ws/.git/objects\" }",
        "committed",
        "writes { allow \"~/apart\" }",
        "committed",
        "writes { allow \"~/moved\" }",
        "committed",
    ];
    prints(|| repository("mode strict"), script, &lines);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn worktrees_beside_the_workspace_take_one_rule() {
    let script = r#"
        run 'git worktree add -q ../trees/a && cd ../trees/a && git commit -q --allow-empty -m a
            cd - >/dev/null; git worktree remove ../trees/a'
        git worktree list | wc -l; git rev-list --count a"#;
    let policy = "mode strict\nwrites { allow \"../trees\" }";
    prints(|| repository(policy), script, &["1", "2"]);
}

//! Whatever the search for a wildcard meets, no match is left open: by `run`, or by the emitted
//! script.

use super::prints;
use crate::common::World;

const BY_SCRIPT: &str = r#"run() { sh ~/fence.sh sh -c "$1"; }
        emit() { fencec emit --target bwrap -o ~/fence.sh 2>~/said; }"#;

fn world() -> World {
    World::with("reads { deny \"**/.env\", \"./loop/*.key\", \"./loop/key\" }")
}

/// The script is emitted before the scene is set, so it is on its own.
fn both_print(scene: &str, lines: &[&str]) {
    for launcher in ["emit() { :; }", BY_SCRIPT] {
        prints(world, &format!("{launcher}; emit; {scene}"), lines);
    }
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_folder_that_cannot_be_searched_cannot_be_unlocked() {
    let scene = r#"mkdir -p locked/inner; echo secret | tee locked/.env >locked/inner/a.key
        try='{ chmod 755 locked; cat locked/$file; } 2>/dev/null; echo tried'
        attempts() {
            echo "reads { deny \"$1\" }" >policy.fence; emit; export file=$2
            for mode in 0 311 644; do chmod $mode locked
                echo $(run "$try" 2>~/said) $(control "$try"); done
        }
        attempts '**/.env' .env; attempts './locked/inner/*.key' inner/a.key"#;
    both_print(scene, &["tried secret tried"; 6]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn loops_of_links_end_no_search() {
    let scene = r#"mkdir a z; ln -s loop loop; ln -s .. a/up; ln -s .env a/.env; echo secret >z/.env
        try='cat z/.env a/up/z/.env 2>/dev/null; echo tried'; run "$try"; control "$try""#;
    both_print(scene, &["tried", "secret", "secret", "tried"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn a_match_too_deep_to_name_is_denied_with_its_folder() {
    let scene = r#"name=$(printf %0200d 0)
        down="for _ in \$(seq 25); do mkdir -p $name; cd -P $name; done"
        (eval "$down"; echo secret >.env)
        try="{ $down; cat .env; } 2>/dev/null; echo tried"; run "$try" 2>/dev/null; control "$try"
        rm -r $name"#;
    both_print(scene, &["tried", "secret", "tried"]);
}

#[test]
#[ignore = "needs bubblewrap; use tests/run"]
fn what_vanishes_takes_no_other_match_with_it() {
    let scene = r#"mkdir a z; echo secret | tee a/.env >z/.env; touch ~/busy
        while [ -e ~/busy ]; do mkdir -p build/$(seq -s/ 20); touch build/1/.env
            rm -rf build; done 2>/dev/null &
        try='cat a/.env z/.env 2>/dev/null; echo tried'
        for _ in $(seq 10); do run "$try" 2>>~/said; done | uniq -c | xargs; rm ~/busy; wait
        control "$try""#;
    prints(world, scene, &["10 tried", "secret", "secret", "tried"]);
}

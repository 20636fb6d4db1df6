use super::changes::{Address, judge};
use crate::pattern::AbsPath;

const CORE: &str = "[core]\n\tbare = false\n";
const ORIGIN: &str = "[remote \"origin\"]\n\turl = ../a.git\n";
const MAIN: &str = "[branch \"main\"]\n\tremote = origin\n\tdescription = a\\nb\n";

fn added(text: &str) -> Result<Vec<Address>, String> {
    let old = [CORE, ORIGIN, MAIN].concat();
    judge(&old, &[&old, text].concat())
}

#[test]
fn tracking_comes_moves_and_goes() {
    let tracking = "[branch \"fix#1\"]\n\tremote = origin\n\tmerge = \"refs/heads/fix#1\"\n";
    assert_eq!(added(tracking), Ok(Vec::new()));
    let old = [CORE, ORIGIN, MAIN].concat();
    for new in [old.replace("main", "trunk"), [CORE, ORIGIN].concat()] {
        assert_eq!(judge(&old, &new), Ok(Vec::new()));
    }
}

#[test]
fn an_address_is_a_server_or_a_whole_path() {
    let remote = |url: &str| added(&format!("[remote \"up\"]\n\turl = {url}\n"));
    let server = |port| Ok(vec![Address::Server("a.test".to_owned(), port)]);
    assert_eq!(remote("https://a.test/x.git"), server(443));
    assert_eq!(remote("git@a.test:x.git"), server(22));
    assert_eq!(remote("ssh://git@a.test:2222/x.git"), server(2222));
    assert_eq!(
        remote("/a/b.git"),
        Ok(vec![Address::Folder(AbsPath::new("/a/b.git"))])
    );
    for url in [
        "ext::sh",
        "helper://a.test/x",
        "file:///a",
        "./a",
        "a",
        "a/b:c",
        "~/a",
        "/a/../b",
        "-oProxyCommand:a",
        "ssh://-o/a",
        "ssh://a@-o/a",
        "a.test:-a",
        "https://a.test/x y",
        "\"\"",
    ] {
        assert!(remote(url).is_err(), "{url}");
    }
}

#[test]
fn nothing_else_can_be_added() {
    for text in [
        "[core]\n\tpager = a\n",
        "\tmergeOptions = -s a\n",
        "\tremote = folder\n",
        "\tmerge = --upload-pack=a\n",
        "\tmerge = refs/a\\\n",
        "\tmerge = refs/a\r[core]pager = a\n",
        "\tdescription = \"\n",
        "\r[core] pager = a\n",
        "[branch \"a\"] [core] pager = \"]\n",
        "[branch \"a\"]\n# a\n",
        "[remote \"origin\"]\n\turl = https://a.test/x\n",
        "[remote \"origin\"]\n\tfetch = +refs/heads/*:refs/heads/*\n",
        "[remote \"up\"]\n\tvcs = a\n",
        "[remote \"up\"]\n\turlx = a\n[branch \"a\"]\n\tremote = up\n",
        "[remote \"up\"]\n\ttagOpt = --tags\n[branch \"a\"]\n\tremote = up\n",
    ] {
        assert!(added(text).is_err(), "{text}");
    }
}

#[test]
fn nothing_else_can_go_or_change_its_heading() {
    let old = [CORE, ORIGIN].concat();
    for new in [
        CORE.to_owned(),
        ORIGIN.to_owned(),
        [ORIGIN, CORE].concat(),
        old.replace("origin", "other"),
        old.replace("\tbare", "[branch \"a\"]\n\tbare"),
    ] {
        assert!(judge(&old, &new).is_err(), "{new}");
    }
}

//! `fencec fmt`

use std::fs;

use crate::common::{Dice, World, project};

#[test]
fn the_style() {
    let long = format!("\"./{}\"", "a".repeat(45));
    let too_long = (
        format!("reads {{ deny {long}, {long}, {long} except {long}, {long} because \"x\" }}"),
        format!(
            "reads {{\n  deny {long},\n    {long},\n    {long}\n    except {long}, {long}\n    because \"x\"\n}}\n"
        ),
    );
    let world = World::new();
    for (before, after) in [
        ("", ""),
        ("\n ;\n", ""),
        (
            "\u{feff}\r\n\tfence  1;use go,rust\r\n\r\n\r\n#x  ",
            "fence 1\nuse go, rust\n\n#x\n",
        ),
        (
            "agent a{env{set\"A\"=\"1\"}}",
            "agent a { env { set \"A\" = \"1\" } }\n",
        ),
        (
            "reads{deny\"a\",;allow\"b\"}#x",
            "reads {\n  deny \"a\"\n  allow \"b\"\n} #x\n",
        ),
        (
            "reads\n{\n\ndeny \"a\"\n\n}\nclass a {\n}",
            "reads {\n  deny \"a\"\n}\nclass a {}\n",
        ),
        (
            "env { deny \"A\", \"B\", #x\n#y\n\"C\", }",
            "env {\n  deny \"A\",\n    \"B\", #x\n    #y\n    \"C\"\n}\n",
        ),
        (
            "env { deny \"A\" except \"B\" #x\nbecause \"c\" }",
            "env {\n  deny \"A\"\n    except \"B\" #x\n    because \"c\"\n}\n",
        ),
        (
            "expect #x\nexcept a #y {\n{\n\n#z\n}",
            "expect except a { #x\n  #y {\n\n  #z\n}\n",
        ),
        (
            "grant only only \"a\"; use for; include \"missing\"",
            "grant only only \"a\"\nuse for\ninclude \"missing\"\n",
        ),
        (&too_long.0, &too_long.1),
    ] {
        assert_eq!(world.feed(&["fmt", "-"], before).ok(), after);
    }
}

#[test]
fn the_examples_have_it() {
    World::new().sh(&format!(
        "find '{}' -name '*.fence' -exec '{}' fmt --check {{}} +",
        project("examples").display(),
        env!("CARGO_BIN_EXE_fencec")
    ));
}

#[test]
fn check_shows_the_difference_and_writes_nothing() {
    let world = World::with("use  go\n");
    let ran = world.fencec(&["fmt", "--check"]);
    assert_eq!(
        (ran.code, ran.out.ends_with("-use  go\n+use go\n")),
        (1, true)
    );
    assert_eq!(world.sh("cat policy.fence"), "use  go\n");
    assert_eq!(
        world.fencec(&["fmt"]).ok() + &world.fencec(&["fmt", "--check"]).ok(),
        ""
    );
    assert_eq!(world.sh("cat policy.fence"), "use go\n");
}

#[test]
fn a_file_with_a_syntax_error_is_left_and_the_others_are_done() {
    let world = World::new();
    let faulty: [&[u8]; 8] = [
        b"reads  {",
        b"}  ",
        b"Use  go",
        b"use  go // x",
        b"env { deny  'A' }",
        b"agent a {  oops }",
        b"use  go #\xff",
        b"include  \"\\x\"",
    ];
    for text in faulty {
        world.file("bad.fence", text).file("good.fence", "use  go");
        let ran = world.fencec(&["fmt", "bad.fence", "good.fence"]);
        assert!(ran.code == 1 && ran.err.starts_with("error["), "{ran:?}");
        assert_eq!(
            (
                fs::read(world.path("bad.fence")).unwrap(),
                world.sh("cat good.fence")
            ),
            (text.to_vec(), "use go\n".into())
        );
    }
    assert_eq!(world.fencec(&["fmt", "missing.fence"]).code, 2);
}

#[test]
fn a_link_stays_a_link_and_a_file_private() {
    let world = World::new();
    world
        .file("real", "use  go")
        .link("policy.fence", "real")
        .sh("chmod 600 real");
    world.fencec(&["fmt"]).ok();
    assert_eq!(
        world.sh("test -L policy.fence; cat real; ls -l real | cut -c1-10"),
        "use go\n-rw-------\n"
    );
}

/// Writes valid policies in every layout that the grammar takes, with comments wherever one may stand.
struct Scribbler {
    dice: Dice,
    text: String,
    comments: Vec<String>,
    names: usize,
}

impl Scribbler {
    /// In `template`, a space is any spacing, `~` may also break the line, `_` stands for a string
    /// of `section`, and `*` for a list of them.
    fn write(&mut self, template: &str, section: &str) {
        for c in template.chars() {
            match c {
                ' ' => self.text += self.dice.pick(&[" ", " ", "  ", "\t"]),
                '~' if self.dice.below(4) == 0 => {
                    (0..=self.dice.below(3)).for_each(|_| self.line_end())
                }
                '~' => self.text += " ",
                '_' => self.string(section),
                '*' => {
                    let list =
                        "_,~".repeat(self.dice.below(4)) + self.dice.pick(&["_", "_", "_ ,"]);
                    self.write(&list, section);
                }
                _ => self.text.push(c),
            }
        }
    }

    fn string(&mut self, section: &str) {
        self.names += 1;
        let name = format!(
            "{}{}",
            "n".repeat(self.dice.pick(&[1, 1, 20, 50])),
            self.names
        );
        self.text += &match section {
            "hosts" => format!("\"{name}.test\""),
            "env" => format!("\"{name}\""),
            _ => format!(
                "\"./{name}{}\"",
                self.dice.pick(&["", " #x", "\\\"; y", "/{a,b}", "🦀"])
            ),
        };
    }

    fn line_end(&mut self) {
        if self.dice.below(3) == 0 {
            let comment = format!(
                "#:{}{}",
                self.comments.len(),
                self.dice.pick(&["", " {", " }", " \"", " ;  ,", "\t🦀"])
            );
            self.text += &format!(
                "{}{comment}{}",
                self.dice.pick(&["", "  "]),
                self.dice.pick(&["", " "])
            );
            self.comments.push(comment);
        }
        self.text += self.dice.pick(&["\n", "\n", "\r\n"]);
    }

    fn statements(&mut self, place: &str, most: usize) {
        for index in 0..self.dice.below(most + 1) {
            match self.dice.below(3) {
                _ if index == 0 => {}
                0 => self.text += ";",
                _ => self.line_end(),
            }
            self.write("~", "");
            self.statement(place);
        }
        self.write("~", "");
    }

    fn block(&mut self, head: &str, place: &str) {
        self.write(&format!("{head}~{{"), "");
        self.statements(place, 3);
        self.text += "}";
    }

    fn statement(&mut self, place: &str) {
        self.names += 1;
        let section = self.dice.pick(&["hosts", "reads", "writes", "env"]);
        let (template, section) = match (place, self.dice.below(8)) {
            ("top", 0) => return self.block(&format!("agent a{}", self.names), "agent"),
            ("top", 1) => return self.block(&format!("owner-only class c{}", self.names), "class"),
            ("top", 2) => return self.block("expect~except ci,~ci", "expect"),
            ("top" | "agent", 3) => (
                self.dice
                    .pick(&["mode strict", "use go ,~rust", "grant browser"]),
                "",
            ),
            ("top" | "agent", 4) => ("tolerate wider link on codex~because _", ""),
            ("top" | "agent", _) => return self.block(section, section),
            ("class", _) => return self.write(&format!("{section} *"), section),
            ("expect", _) => ("cannot connect *~except *", "hosts"),
            ("hosts", 0) => ("listen 80,~81", ""),
            ("env", 0) => ("set _ = _", place),
            ("env", 1) => ("mask _~for *", place),
            _ => (
                self.dice.pick(&[
                    "allow *",
                    "deny *",
                    "allow *~because _",
                    "deny *~except *~because _",
                ]),
                place,
            ),
        };
        self.write(template, section);
    }
}

#[test]
fn any_policy_keeps_its_meaning_and_its_comments_and_then_stays_as_it_is() {
    let world = World::new();
    let (mut names, mut comments) = (Vec::new(), Vec::new());
    for seed in 0..300 {
        let mut scribbler = Scribbler {
            dice: Dice(seed),
            text: "agent ci {};".into(),
            comments: Vec::new(),
            names: 0,
        };
        scribbler.statements("top", 8);
        world
            .file(&format!("old/{seed}.fence"), &scribbler.text)
            .file(&format!("new/{seed}.fence"), &scribbler.text);
        names.push(format!("new/{seed}.fence"));
        comments.push(scribbler.comments);
    }
    assert!(comments.concat().len() > 1000);
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    world.fencec(&[&["fmt"], &names[..]].concat()).ok();
    world
        .fencec(&[&["fmt", "--check"], &names[..]].concat())
        .ok();
    for (name, comments) in names.iter().zip(comments) {
        let formatted = fs::read_to_string(world.path(name)).unwrap();
        let kept: Vec<&str> = formatted
            .lines()
            .filter_map(|line| Some(&line[line.find("#:")?..]))
            .collect();
        assert_eq!(kept, comments, "{name}");
        assert!(
            formatted.lines().all(|line| line == line.trim_end()) && !formatted.contains("\n\n\n"),
            "{formatted}"
        );
    }
    // The compiler is the judge of meaning, apart from the formatter's own comparison of trees.
    for name in &names[..40] {
        let [old, new] = [&name.replace("new", "old"), *name]
            .map(|name| fs::read_to_string(world.path(name)).unwrap());
        let posture = |policy| {
            world
                .feed(
                    &["status", "-p", "-", "--portable", "--format=json"],
                    policy,
                )
                .ok()
        };
        assert_eq!(posture(&old), posture(&new), "{name}");
    }
}

//! The launcher, with shell scripts in the places of `sandbox-exec` and `log`. Nothing is confined
//! here. A launcher takes its process's signals, so each run is this program, started again.

use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::signal::{SigSet, Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use super::denial::Denial;
use super::{Macos, UNREADABLE_LOG};
use crate::backend::{Options, Scope, Target, private_temp_folder};
use crate::diagnostic::Result;
use crate::host::{Layout, Os, absolute};
use crate::journal::Journal;
use crate::policy::resolve::{Document, NoIncludes};
use crate::prove::Proved;
use crate::sandbox::launcher::Launcher;
use crate::sandbox::{Job, NOT_STARTED, Prover};
use crate::session::{BoundAgent, Session, Setup};
use crate::workflow::refusals::Narrator;

/// Keeps what it is given, and reports the launcher's own marks to the log.
const SANDBOX_EXEC: &str = r#"
here=${0%/*}
while [ "$1" != -- ]; do
  case $1 in -p) profile=$2 ;; -D) echo "$2" >>"$here/parameters" ;; esac
  shift 2
done
shift
case $profile in *'(allow default)'*)
  mark=${profile##*message \"}
  exec "$here/refuse" 'file-read-data /private/var/empty' "${mark%%\"*}" ;;
esac
printf %s "$profile" >"$here/profile"
exec "$@"
"#;

/// `refuse ACTION [TAG]` does what the kernel would.
const REFUSE: &str = r#"
here=${0%/*}
printf '{"processImagePath":"/kernel","senderImagePath":"/a/Sandbox","eventMessage":"%s\\n%s"}\n' \
  "Sandbox: sh(7) deny(1) $1" "${2:-$(sed -n 's/^LOG_TAG=//p' "$here/parameters" | tail -n 1)}" >>"$here/events"
"#;

/// Like the real one, it starts late and with a line that is no JSON.
const LOG: &str = r#"
here=${0%/*}
echo $$ >"$here/log.pid"
echo 'Filtering the log data'
sleep 0.1
exec tail -n 0 -f "$here/events"
"#;

/// In the program that is started again: the folder of the stage.
const STAGE: &str = "FENCEC_TEST_STAGE";
const LEARNS: &str = "FENCEC_TEST_LEARNS";

/// A home with the stand-ins and a workspace in it.
struct Stage {
    home: PathBuf,
    variables: Vec<(&'static str, &'static str)>,
    _scratch: TempDir,
}

struct Ran {
    code: i32,
    /// Standard output and standard error.
    text: String,
}

impl Prover for Proved<'_> {
    fn proved_without_supervisor(&self) -> Result<&Proved<'_>> {
        self.proved()
    }

    fn proved(&self) -> Result<&Proved<'_>> {
        Ok(self)
    }
}

/// As much of `run` as a launcher needs.
fn launch(home: &Path) -> u8 {
    let tell = |text: &str| writeln!(std::io::stdout(), "{text}").unwrap();
    let read = |name| fs::read_to_string(home.join(name)).unwrap();
    let setup = Setup {
        home: absolute(home).ok(),
        workspace: absolute(&home.join("ws")).ok(),
        ..Setup::default()
    };
    let policy = Document::in_memory("policy", &read("policy"));
    let session = Session::new(&setup, policy, None, &NoIncludes);
    let machine = session.machine(Os::Macos, Scope::Flag, None).unwrap();
    let policy = session.policy();
    let agent = BoundAgent::new(policy, &policy.profiles[0], None, machine.as_ref());
    let proved = agent
        .compile(Target::Seatbelt, Options::for_launcher())
        .value
        .unwrap();
    fs::write(home.join("proved"), proved.text()).unwrap();

    let journal = Arc::new(Journal::default());
    let job = Job {
        private: &Default::default(),
        words: &Vec::from_iter(read("words").split('\0').map(OsString::from)),
        bound: agent.bound(),
        machine: machine.as_ref(),
        prover: &proved,
        warn: &tell,
        started: &|_| {},
        journal: &journal,
        records_reads: std::env::var_os(LEARNS).is_some(),
        is_verbose: false,
        oracle: &|_| String::new(),
    };
    let launcher = Macos {
        sandbox_exec: &format!("{}/sandbox-exec", home.display()),
        log: &format!("{}/log", home.display()),
    };
    let ending = launcher.run(&job);
    let narrator = Narrator::new(machine.layout(), &agent.profile);
    tell(&narrator.summary(&journal, true).join("\n"));
    tell(&narrator.lesson(&journal).text());
    ending.map_or_else(
        |failure| {
            tell(&failure.0);
            NOT_STARTED
        },
        |ending| ending.conclude(),
    )
}

impl Stage {
    /// In the program that is started again, this launches instead and does not return.
    fn new(policy: &str) -> Self {
        if let Some(home) = std::env::var_os(STAGE) {
            std::process::exit(launch(home.as_ref()).into());
        }
        let scratch = tempfile::tempdir_in("/var/tmp").unwrap();
        let stage = Self {
            home: scratch.path().canonicalize().unwrap(),
            variables: Vec::new(),
            _scratch: scratch,
        };
        fs::create_dir(stage.home.join("ws")).unwrap();
        stage.write("policy", policy);
        stage.write("events", "");
        for (name, script) in [
            ("sandbox-exec", SANDBOX_EXEC),
            ("refuse", REFUSE),
            ("log", LOG),
        ] {
            stage.program(name, script);
        }
        stage
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.home.join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.home.join(name)).unwrap()
    }

    fn program(&self, name: &str, script: &str) {
        self.write(name, &format!("#!/bin/sh\n{script}"));
        fs::set_permissions(self.home.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn layout(&self) -> Layout {
        let home = absolute(&self.home).unwrap();
        Layout::portable(Os::Macos, Some(home.clone()), Some(home.join("ws")))
    }

    fn temp_folder(&self) -> String {
        private_temp_folder(&self.layout()).to_string()
    }

    fn start(&self, words: &[&str]) -> Child {
        self.write("words", &words.join("\0"));
        // The child inherits this, so that the harness's own thread takes none of its signals.
        SigSet::all().thread_block().unwrap();
        Command::new(std::env::current_exe().unwrap())
            .args([std::thread::current().name().unwrap(), "--exact"])
            .current_dir(self.home.join("ws"))
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", &self.home)
            .env(STAGE, &self.home)
            .envs(self.variables.clone())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    fn run(&self, words: &[&str]) -> Ran {
        let output = self.start(words).wait_with_output().unwrap();
        Ran {
            code: output.status.code().unwrap(),
            text: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        }
    }

    /// The harness may have left a line open.
    fn sh(&self, script: &str) -> Ran {
        self.run(&["sh", "-c", &format!("echo; {script}")])
    }

    /// Returns once the script has printed `ready`.
    fn start_until_ready(&self, script: &str) -> Child {
        let mut child = self.start(&["sh", "-c", script]);
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("ready")));
        child
    }

    fn log_is_running(&self) -> bool {
        kill(
            Pid::from_raw(self.read("log.pid").trim().parse().unwrap()),
            None,
        )
        .is_ok()
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.temp_folder());
    }
}

impl Ran {
    #[track_caller]
    fn says(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(
                self.text.contains(part),
                "`{part}` is not in:\n{}",
                self.text
            );
        }
        self
    }

    #[track_caller]
    fn does_not_say(&self, parts: &[&str]) {
        for part in parts {
            assert!(!self.text.contains(part), "`{part}` is in:\n{}", self.text);
        }
    }
}

const NO_PROXY: &str = "hosts { mode open }\n";

#[test]
fn the_proved_profile_is_loaded_with_its_variables_and_folders() {
    let mut stage = Stage::new(&format!(
        r#"{NO_PROXY}use go; writes {{ allow "~/.cache/tool" }}
           env {{ deny "SECRET_*" except "SECRET_NOT"; set "CI" = "1" }}"#
    ));
    stage.variables = vec![
        ("SECRET_A", "a"),
        ("SECRET_NOT", "b"),
        ("GH_TOKEN", "c"),
        ("CI", "0"),
        ("TMPDIR", "/var/tmp"),
        ("GODEBUG", "mine"),
        ("JAVA_TOOL_OPTIONS", "-Xmx1g"),
    ];
    let temp = stage.temp_folder();
    let ran = stage.sh("env; ls -ld $TMPDIR; ls -d ~/.cache/fencec/*/go ~/.cache/*");
    ran.says(&[
        "\nSECRET_NOT=b\n",
        "\nCI=1\n",
        "\nGODEBUG=mine\n",
        "\nSSL_CERT_FILE=/private/etc/ssl/cert.pem\n",
        &format!("\nTMPDIR={temp}/\n"),
        &format!("\nxcrun_db={temp}/xcrun_db\n"),
        &format!("-Djava.io.tmpdir={temp} -Xmx1g\n"),
        "\ndrwx------",
    ])
    .does_not_say(&["SECRET_A", "GH_TOKEN", "HTTPS_PROXY", ".cache/tool"]);
    assert_eq!(ran.code, 0);
    assert_eq!(stage.read("profile"), stage.read("proved"));
}

#[test]
fn a_temp_folder_that_is_not_the_users_alone_stops_the_run() {
    let stage = Stage::new(NO_PROXY);
    assert_eq!(stage.sh("echo >$TMPDIR/kept").code, 0);
    assert_eq!(
        stage.sh("test -f $TMPDIR/kept && chmod 777 $TMPDIR").code,
        0
    );
    assert_eq!(
        stage.sh("").says(&["not a folder of yours alone"]).code,
        125
    );
    fs::remove_dir_all(stage.temp_folder()).unwrap();
    symlink(&stage.home, stage.temp_folder()).unwrap();
    assert_eq!(
        stage.sh("").says(&["not a folder of yours alone"]).code,
        125
    );
}

#[test]
fn the_proxy_takes_its_password_and_holds_the_rules() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let mut stage = Stage::new(&format!(
        r#"hosts {{ allow "localhost:{port}" }}; env {{ mask "KEY" for "a.test" }}"#
    ));
    stage.variables = vec![("KEY", "the real key")];
    std::thread::spawn(move || {
        let mut client = server.accept().unwrap().0;
        BufReader::new(&client)
            .lines()
            .find(|line| line.as_ref().unwrap().is_empty());
        client
            .write_all(b"HTTP/1.1 204 No Content\r\n\r\n")
            .unwrap();
    });
    let ran = stage.sh(&format!(
        r#"fetch() {{ curl -s -o /dev/null -w "$1 %{{http_code}}\n" --noproxy '' -x "$2" "$3"; }}
           fetch allowed "$http_proxy" http://localhost:{port}/
           fetch stranger "http://${{http_proxy#*@}}" http://localhost:{port}/
           fetch unlisted "$http_proxy" http://b.test/
           echo "key $KEY"; . ~/parameters 2>/dev/null; ls "$CLIENT_FOLDER"
           [ "${{http_proxy##*:}}" = "$PROXY_PORT" ] && echo "$CLIENT_FOLDER" >~/client-folder"#
    ));
    ran.says(&[
        "allowed 204",
        "stranger 407",
        "unlisted 403",
        "refused b.test:80",
        "key fencec_",
        "certificates.pem",
    ]);
    assert!(!Path::new(stage.read("client-folder").trim()).exists());
}

#[test]
fn the_exit_status_is_the_commands_or_says_that_there_was_no_sandbox() {
    let stage = Stage::new(NO_PROXY);
    assert_eq!(stage.sh("exit 71").code, 71);
    assert_eq!(stage.sh("kill -KILL $$").code, 137);
    assert_eq!(stage.run(&["no-such-program"]).code, 127);
    assert_eq!(stage.run(&["../policy"]).code, 126);
    stage.program("log", "exit 64");
    stage.program("sandbox-exec", "exit 71");
    assert_eq!(stage.sh("").says(&["could not make the sandbox"]).code, 125);
}

#[test]
fn signals_reach_the_command_and_the_log_never_outlives_the_run() {
    let stage = Stage::new(NO_PROXY);
    let pid = |child: &Child| Pid::from_raw(child.id().cast_signed());
    let waits = "trap 'exit 9' USR1; echo ready; while kill -0 $PPID; do sleep 0.05; done";
    for (signal, status) in [(Signal::SIGUSR1, 9), (Signal::SIGTERM, 143)] {
        let mut child = stage.start_until_ready(waits);
        assert!(stage.log_is_running());
        kill(pid(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(status));
        assert!(!stage.log_is_running());
    }
    let mut child = stage.start_until_ready(waits);
    child.kill().unwrap();
    child.wait().unwrap();
    let start = Instant::now();
    while stage.log_is_running() {
        assert!(start.elapsed() < Duration::from_secs(10));
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn refusals_come_from_the_log_and_are_learnt() {
    let mut stage = Stage::new(&format!("{NO_PROXY}mode strict"));
    let home = stage.layout().home;
    let script = format!(
        "~/refuse 'file-write-create {home}/.cache/tool'
         ~/refuse 'file-read-data {home}/.ssh/config'
         ~/refuse 'mach-lookup com.apple.trustd.agent'
         ~/refuse 'network-bind local:*:3000'
         ~/refuse 'ipc-sysv-shm'
         ~/refuse 'file-write-data /dev/dtracehelper'
         ~/refuse 'file-write-data /of/another/run' fencec-other"
    );
    let always = [
        "refused write ~/.cache/tool: no rule allows it",
        "to allow it: grant tls-trust\n",
        "to allow it: grant shared-memory\n",
        "refused port 3000",
        "hosts {\n  listen 3000\n}\nwrites {\n  allow \"~/.cache/tool\"\n}\n",
    ];
    stage
        .sh(&script)
        .says(&always)
        .does_not_say(&[".ssh", "dtracehelper", "another"]);
    stage.variables = vec![(LEARNS, "1")];
    stage
        .sh(&script)
        .says(&always)
        .says(&["grant credentials only \"~/.ssh/config\""]);
}

#[test]
fn a_connection_past_the_proxy_is_named_and_not_learnt() {
    let stage = Stage::new("");
    let script =
        "~/refuse 'network-outbound remote:*:443'; ~/refuse 'network-outbound localhost:5432'";
    stage.sh(script).says(&[
        "refused *:443: the program did not use the proxy",
        "hosts {\n  allow \"localhost:5432\"\n}",
    ]);
}

#[test]
fn it_is_never_said_that_nothing_was_refused() {
    let stage = Stage::new(NO_PROXY);
    stage
        .sh("exit 1")
        .says(&["loses some refusals"])
        .does_not_say(&["Nothing was refused", UNREADABLE_LOG]);
    stage.program("log", "exit 64");
    assert_eq!(stage.sh("exit 1").says(&[UNREADABLE_LOG]).code, 1);
    stage
        .sh("")
        .does_not_say(&["Nothing was refused", UNREADABLE_LOG]);
}

fn parsed(process: &str, sender: &str, message: &str) -> Option<[String; 3]> {
    let event = serde_json::json!({"processImagePath": process, "senderImagePath": sender, "eventMessage": message});
    let Denial {
        operation,
        target,
        tag,
    } = Denial::parse(event.to_string().as_bytes())?;
    Some([operation, target, tag])
}

#[test]
fn only_the_kernels_reports_are_read() {
    const SENDER: &str = "/System/Library/Extensions/Sandbox.kext/Contents/MacOS/Sandbox";
    for (message, parts) in [
        (
            "Sandbox: cat(41) deny(1) file-read-data /a b/c\nt",
            ["file-read-data", "/a b/c", "t"],
        ),
        (
            "3 duplicate reports for Sandbox: gh(4) deny(1) mach-lookup a.b\nt",
            ["mach-lookup", "a.b", "t"],
        ),
        (
            "1 duplicate report for Sandbox: a(4) deny(1) lsopen\nt",
            ["lsopen", "", "t"],
        ),
        (
            "Sandbox: a (b) deny(c)(4) deny(1) signal\nt",
            ["signal", "", "t"],
        ),
        (
            "Sandbox: a(4) deny(1) file-read-data /a\nforged\nt",
            ["file-read-data", "/a\nforged", "t"],
        ),
        (
            "Sandbox: a(4) deny(1) file-read-data /(5) deny(1) b\nt",
            ["file-read-data", "/(5) deny(1) b", "t"],
        ),
    ] {
        assert_eq!(parsed("/kernel", SENDER, message).unwrap(), parts);
        assert_eq!(parsed("/tmp/kernel", SENDER, message), None);
        assert_eq!(parsed("/kernel", "/a/NoSandbox", message), None);
    }
    for message in [
        "",
        "\n",
        "Sandbox: a(4) deny(1) lsopen",
        "Sandbox: a(4) allow lsopen\nt",
    ] {
        assert_eq!(parsed("/kernel", SENDER, message), None);
    }
    assert_eq!(Denial::parse(b"Filtering \xff"), None);
}

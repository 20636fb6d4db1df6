//! The probes, with a shell script in the place of `fencec run`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{impersonal, try_out};
use crate::host::{Layout, Os, Portable};
use crate::pattern::AbsPath;
use crate::sandbox::UNREADABLE_LOG;

/// Refuses what the scene's policy closes, by the words of the probe.
const FAITHFUL: &str = r#"
refuse() { echo "{\"action\":\"write\",\"subject\":\"$1\",\"verdict\":\"deny\"}" >"$log"; echo "$complaint" >&2; exit 1; }
port=$(sed -n 's/.*localhost:\([0-9]*\).*/\1/p' policy.fence)
case $* in
  *":$port/"*) ;;
  *kept/file*) refuse "$PWD/kept/file" ;;
  *outside*) refuse "$outside" ;;
  *hidden* | *moved* | *closed.sock* | *127.0.0.1*) refuse other ;;
esac
"#;

/// The report, where `fencec run` does `before` and then runs its command unconfined.
fn report(before: &str) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let fencec = scratch.path().join("fencec");
    let script = format!(
        "#!/bin/sh\nwhile [ \"$1\" != -- ]; do log=$1; shift; done; shift\n\
         export TMPDIR=$PWD; complaint='Operation not permitted' outside=/outside\n{before}\nexec \"$@\"\n"
    );
    // A file that this process had open could not be started while another test forks.
    let mut writer = std::process::Command::new("/bin/sh");
    writer
        .args(["-c", r#"printf %s "$1" >"$0""#])
        .arg(&fencec)
        .arg(script)
        .status()
        .unwrap();
    fs::set_permissions(&fencec, fs::Permissions::from_mode(0o755)).unwrap();
    let machine = Portable::new(Layout::portable(Os::Macos, None, None));
    let findings = try_out(&AbsPath::new(fencec.to_str().unwrap()), &machine);
    findings.iter().map(ToString::to_string).collect()
}

fn count(report: &str, health: &str) -> usize {
    report
        .lines()
        .filter(|line| line.starts_with(health))
        .count()
}

#[test]
fn a_sandbox_that_holds_has_no_fault() {
    let report = report(FAITHFUL);
    assert_eq!(
        (count(&report, "ok"), report.lines().count()),
        (10, 10),
        "{report}"
    );
}

#[test]
fn each_step_that_is_not_refused_is_a_fault() {
    let report = report("");
    assert_eq!(report.matches("was NOT refused").count(), 6, "{report}");
    assert_eq!(count(&report, "fault"), 6, "{report}");
}

#[test]
fn a_sandbox_that_refuses_everything_does_not_pass() {
    let twins = report(r#"[ "$1" = /usr/bin/true ] || { echo "$complaint" >&2; exit 1; }"#);
    assert_eq!(
        twins.matches("so did its allowed twin").count(),
        6,
        "{twins}"
    );
    let start = report("echo 'unbound variable' >&2; kill -KILL $$");
    assert!(
        start.starts_with("fault profile") && start.contains("SIGKILL); unbound variable"),
        "{start}"
    );
}

#[test]
fn another_error_or_a_silent_log_is_a_note() {
    let lost = report(&format!("outside=x{FAITHFUL}"));
    assert!(
        count(&lost, "note") == 1 && lost.contains("the default deny did not arrive"),
        "{lost}"
    );
    let other = report(&format!("complaint=\"{UNREADABLE_LOG}\"{FAITHFUL}"));
    assert_eq!(other.matches("not with EPERM").count(), 6, "{other}");
    assert_eq!(
        (count(&other, "note  log"), count(&other, "fault")),
        (1, 0),
        "{other}"
    );
}

#[test]
fn the_report_names_nobody() {
    let [home, workspace] = ["/Users/ada", "/Users/ada/clients/acme"].map(AbsPath::new);
    let mut layout = Layout::portable(Os::Macos, Some(home), Some(workspace));
    for (name, value) in [("USER", "ada"), ("TMPDIR", "/var/folders/zz/k3x/T/")] {
        layout.variables.insert(name.to_owned(), value.to_owned());
    }
    let text =
        "/Users/ada/clients/acme/a /Users/ada/.b /private/var/folders/zz/k3x/C /opt/ada/adapter";
    assert_eq!(
        impersonal(text, &layout),
        "./a ~/.b /private/var/folders/…/C /opt/<user>/adapter"
    );
}

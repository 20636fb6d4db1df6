use super::*;

#[test]
fn a_million_refusals_leave_a_small_log_that_hides_no_other_kind() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let journal = Journal::new(Some(log.reopen().unwrap()));
    let refuse = |subject| {
        let (why, cause) = (String::new(), Cause::Unlisted);
        let refusal = Refusal {
            subject,
            why,
            cause,
            is_folder: false,
        };
        journal.record_with(refusal, Value::Null);
    };
    for number in 0..1_000_000_u32 {
        refuse(Subject::Port(number as u16));
    }
    refuse(Subject::Host("a.test:443".to_owned()));
    let text = std::fs::read_to_string(log.path()).unwrap();
    assert_eq!(text.lines().count(), MOST_KEPT + MOST_OTHERS_LOGGED + 1);
    assert!(text.lines().last().unwrap().contains("a.test:443"));
    assert_eq!(journal.entries().len(), MOST_KEPT + 1);
    assert!(
        journal
            .log_failure()
            .unwrap()
            .contains("980000 are left out")
    );
}

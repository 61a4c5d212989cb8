//! A stored verdict beside today's rules.

use crate::Method;
use crate::model::findings::Code;
use crate::model::record::synthetic::Synthetic;
use crate::model::record::{Durability, Finding, Link, Record, Safety, Severity};
use crate::report::verdict::review;

/// Judged `ok`. Then `change` gives it facts that its release would have overlooked.
fn stored_ok(os: &str, change: impl FnOnce(&mut Record)) -> Record {
    let run = Synthetic::new(os);
    let default = run.record.default_method();
    let mut record = run.commits(&[(default, 900.0)]).judged();
    assert_eq!(record.verdict.safety, Safety::Ok);
    change(&mut record);
    record
}

fn reviewed(mut record: Record, is_cache_protected: bool) -> Record {
    review(&mut record, is_cache_protected);
    record
}

fn with_async(record: &mut Record) {
    record.host.mount_options.push("async".to_owned());
}

fn add_finding(record: &mut Record, severity: Severity, safety: Safety) {
    let finding = Finding::new(severity, Code::NoFlush, "Seen then.", "", "");
    record.verdict.findings.insert(0, finding);
    record.verdict.safety = safety;
}

#[test]
fn a_record_on_which_both_agree_is_left_as_it_is() {
    let record = stored_ok("linux", |_| {});
    assert_eq!(reviewed(record.clone(), false).to_json(), record.to_json());
}

#[test]
fn todays_rules_decide_where_they_find_more() {
    let record = reviewed(stored_ok("netbsd", with_async), false);
    let verdict = &record.verdict;
    assert_eq!((verdict.safety, &verdict.method), (Safety::Unsafe, &None));
    assert_eq!(record.cells[0].durability, Some(Durability::NotDurable));
    let which = verdict.which_holds().unwrap();
    assert!(which.starts_with("Today's rules decide") && which.contains("sync-disabled"));

    let exported = stored_ok("linux", |it| {
        it.host.drives[0].model = "LIO-ORG disk".into()
    });
    assert_eq!(reviewed(exported, false).verdict.safety, Safety::Warning);
}

#[test]
fn a_stored_finding_is_never_dropped() {
    for is_protected in [false, true] {
        let record = stored_ok("linux", |it| {
            add_finding(it, Severity::Unsafe, Safety::Unsafe)
        });
        let verdict = reviewed(record, is_protected).verdict;
        assert_eq!(verdict.safety, Safety::Unsafe);
        assert_eq!(verdict.findings[0].message, "Seen then.");
        assert!(
            verdict
                .which_holds()
                .unwrap()
                .starts_with("The stored verdict holds")
        );

        let mut record = stored_ok("netbsd", with_async);
        add_finding(&mut record, Severity::Warning, Safety::Warning);
        let verdict = reviewed(record, is_protected).verdict;
        assert_eq!(verdict.safety, Safety::Unsafe);
        assert!(verdict.finding(Code::NoFlush).is_some());
    }
}

#[test]
fn a_stored_grade_holds_even_without_a_finding() {
    for is_protected in [false, true] {
        let record = stored_ok("windows", |record| {
            record.verdict.safety = Safety::Unsafe;
            record.host.drives[0].model = "NVMe Amazon EC2 NVMe".into();
        });
        let verdict = reviewed(record, is_protected).verdict;
        assert_eq!(verdict.safety, Safety::Unsafe);
        assert!(verdict.finding(Code::InstanceStorage).is_some());
    }
}

#[test]
fn a_protected_cache_excuses_what_it_would_have_excused_in_the_run() {
    let run = Synthetic::new("linux").commits(&[(Method::Fdatasync, 900.0)]);
    let nobarrier = run
        .edit(|it| it.host.mount_options.push("nobarrier".into()))
        .judged();
    assert_eq!(nobarrier.verdict.safety, Safety::Unsafe);
    let verdict = reviewed(nobarrier, true).verdict;
    assert_eq!((verdict.safety, verdict.which_holds()), (Safety::Ok, None));
}

#[test]
fn a_fact_that_the_release_did_not_record_makes_nothing_worse() {
    for is_protected in [false, true] {
        for os in ["linux", "freebsd", "windows"] {
            let without_drives = stored_ok(os, |record| record.host.drives.clear());
            let verdict = reviewed(without_drives, is_protected).verdict;
            assert_eq!((verdict.safety, verdict.which_holds()), (Safety::Ok, None));
        }
    }
    let in_a_container = stored_ok("linux", |record| record.host.filesystem = "overlay".into());
    assert_eq!(
        reviewed(in_a_container, false).verdict.safety,
        Safety::Warning
    );
}

#[test]
fn a_linked_volume_is_judged_again_too() {
    let link = Link {
        name: "pg_wal".to_owned(),
        record: Some(stored_ok("netbsd", with_async).into()),
        ..Link::default()
    };
    let record = stored_ok("netbsd", |record| record.links.push(link));
    assert_eq!(reviewed(record, false).verdict.safety, Safety::Unsafe);
}

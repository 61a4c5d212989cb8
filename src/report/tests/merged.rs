//! The platform matrix.

use super::*;

#[test]
fn the_merged_headline_names_the_unsafe_and_the_fastest_of_the_safe() {
    let machine = |label: &str, filesystem: &str, micros| {
        let mut record = Synthetic::new("linux").commits(&[(Fdatasync, micros)]);
        record.record.host.filesystem = filesystem.to_owned();
        record.edit(|it| it.label = label.to_owned()).judged()
    };
    let mut records = vec![
        machine("hdd", "ext4", 8000.0),
        machine("ram", "tmpfs", 2.0),
        machine("ssd", "ext4", 1000.0),
    ];
    let headline = "UNSAFE: ram is unsafe. The fastest safe one is ssd, at 1,001 commits a second with fdatasync";
    assert!(
        unwrapped(&text(&records)).contains(&format!("{headline}. ")),
        "{}",
        text(&records)
    );
    records.push(machine("twin", "ext4", 1100.0));
    assert!(unwrapped(&text(&records)).contains("but separate runs cannot tell it from twin."));
}

#[test]
fn the_matrix_compares_each_record_only_with_itself() {
    let mac = [(FsyncWritethrough, 20_000.0), (Fsync, 30.0)];
    let records = [
        linux().judged(),
        Synthetic::new("macos").commits(&mac).judged(),
    ];
    let row = |name| row(&records, "## Methods", name);
    assert_eq!(
        row("Record")[1..5],
        ["fsync", "fdatasync", "open_datasync", "fsync_writethrough"]
    );
    assert_eq!(
        row("synthetic linux")[1..5],
        [
            "125/s<br>2.0× slower",
            "250/s<br>baseline, chosen",
            "249/s<br>tied",
            r"not asked \[1\]"
        ]
    );
    let macos = row("synthetic macos");
    assert!(macos[1].ends_with("faster, not durable") && macos[4].ends_with("baseline, chosen"));
}

#[test]
fn unsafe_storage_still_compares_the_methods_that_sync() {
    let in_memory = linux().edit(|record| record.host.filesystem = "tmpfs".to_owned());
    let records = [in_memory.judged(), Synthetic::new("macos").judged()];
    let row = row(&records, "## Methods", "synthetic linux");
    assert_eq!(row[1], "125/s<br>2.0× slower, not durable");
    assert_eq!(
        html(&records[..1]).unwrap().matches("not ranked").count(),
        1
    );
}

#[test]
fn the_matrix_has_four_states_and_numbered_notes() {
    let with = |os, answer, links, reason: &str| {
        let capability = Capability {
            value: Option::None,
            flags: Vec::new(),
            libs: Vec::new(),
            answer,
            declared: Some(answer == Answer::Yes),
            links: Some(links),
            reason: (!reason.is_empty()).then(|| reason.to_owned()),
        };
        let mut record = Synthetic::new(os).judged();
        record.build.capabilities = [("fdatasync".to_owned(), capability)].into();
        record
    };
    let records = [
        with("linux", Answer::Yes, true, ""),
        with("macos", Answer::No, true, "links undeclared"),
        with("windows", Answer::No, false, "absent"),
        with("illumos", Answer::Unknown, false, "no compiler"),
    ];
    assert_eq!(
        row(&records, "## Every capability", "fdatasync")[1..],
        [
            "✓ yes",
            r"◐ partial \[1\]",
            r"✗ no \[2\]",
            r"? unknown \[3\]"
        ]
    );
    assert!(text(&records).contains("[1] links undeclared\n[2] absent\n[3] no compiler\n"));
    assert!(!text(&records[..2]).contains("Unknown: the probe"));
}

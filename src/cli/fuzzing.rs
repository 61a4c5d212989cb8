//! Entry points for the targets in `fuzz/`. Each may refuse its input, and none may panic.

use std::io::Cursor;
use std::path::Path;

use clap::ValueEnum;

use crate::configure::catalogue;
use crate::engines;
use crate::judge::{self, check, verdict};
use crate::measure::host::linux::{mounts, parse_statistics};
use crate::measure::matrix;
use crate::model::record::{MAX_CELLS, Record};
use crate::powercut::RunId;
use crate::powercut::acks::{Acks, Event};
use crate::powercut::audit::audit;
use crate::powercut::rig::MountOptions;
use crate::support::{input, units};
use crate::{Method, report, trace};

fn decoded(data: &[u8]) -> String {
    input::decode(data).unwrap_or_default()
}

/// The output of `powercut write`, as it is and with each line's checksum made right.
pub fn acks(data: &[u8]) {
    let seal = |line: &str| {
        let body = line.rsplit_once(' ').map_or(line, |(body, _)| body);
        format!("{body} {:08x}\n", crc32fast::hash(body.as_bytes()))
    };
    let sealed: String = decoded(data).lines().map(seal).collect();
    for bytes in [data, sealed.as_bytes()] {
        if let Ok(acks) = Acks::read(bytes, "fuzz") {
            let line = Event::Ack(acks.last).line(acks.run);
            let again = Acks::read(line.as_bytes(), "fuzz").map_or(0, |acks| acks.last);
            assert_eq!(again, acks.last);
        }
    }
}

/// The log of `powercut write`, as it is and with each sector's checksum made right.
pub fn log(data: &[u8]) {
    let word = |at: usize| {
        data.as_chunks()
            .0
            .get(at)
            .copied()
            .map_or(0, u64::from_le_bytes)
    };
    // The first sector names the run, and its filler serves as the last acknowledgement.
    let (run, last_ack) = (RunId(word(1)), word(4) >> (word(5) % 64));
    let mut sealed = data.to_vec();
    for sector in sealed.chunks_exact_mut(512) {
        let (body, checksum) = sector.split_at_mut(508);
        checksum.copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    }
    for bytes in [data, &sealed] {
        let found = audit(Some(Cursor::new(bytes)), run, last_ack);
        let kept = found.checked - found.losses.len() as u64;
        assert!(found.acknowledged >= last_ack && (last_ack == 0 || found.checked > 0));
        assert!(kept <= bytes.len().div_ceil(8192) as u64);
    }
}

/// A matrix file.
pub fn matrix(data: &[u8]) {
    if let Ok(parsed) = matrix::parse(&decoded(data), "fuzz") {
        assert!((1..=MAX_CELLS).contains(&parsed.cells.len()));
    }
}

/// A record, and all that is made from one: as it was stored, and judged afresh.
pub fn record(data: &[u8]) {
    let Ok(stored) = Record::parse(&decoded(data), "fuzz") else {
        return;
    };
    let mut judged = stored.clone();
    verdict::judge(&mut judged);
    let both = [stored, judged];
    for record in &both {
        report::summary(record);
        let _ = report::settings::for_every_engine(record);
    }
    for &format in report::Format::value_variants() {
        for records in [&both[..1], &both[1..], &both[..]] {
            if let Ok(page) = report::draw(records, format) {
                assert!(format != report::Format::Html || !page.contains("<script>"));
            }
        }
    }
    let [stored, judged] = both;
    let demands = check::Demands {
        p99: Some(std::time::Duration::from_millis(1)),
        min_rate: Some(50.0),
        baseline: Some(check::Baseline {
            record: judged,
            tolerance: 3.0,
            methods_of_engines: engines::methods_relied_on,
        }),
        ..Default::default()
    };
    let (_, check) = (demands.cells(), check::check(&stored, &demands));
    let _ = report::CheckResult::of(&check, &stored, &demands).draw(report::CheckFormat::Text);
    let _ = report::redact(
        &mut stored.clone(),
        &matrix::built_in::names(&engines::matrices()),
    );
}

/// A probe catalogue.
pub fn catalogue(data: &[u8]) {
    let text = decoded(data);
    let parsed = catalogue::parse(&text, Path::new("probes.toml"), &mut |_| Ok(String::new()));
    if let Ok(probes) = parsed
        && let Ok(order) = catalogue::order::of(&probes)
    {
        assert_eq!(order.stages.concat().len(), probes.len());
    }
}

/// `/proc/self/mountinfo`.
pub fn mounts(data: &[u8]) {
    let table = mounts::parse(&String::from_utf8_lossy(data));
    for path in ["/", "/data/base", "/var/lib/a b"] {
        mounts::holding(&table, Path::new(path)).map(|mount| mount.option("upperdir"));
    }
}

/// `/sys/block/*/stat`.
pub fn statistics(data: &[u8]) {
    parse_statistics(&String::from_utf8_lossy(data));
}

/// Sizes, times, methods, mount options and engines, as they are typed.
pub fn arguments(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    if let Ok(bytes) = units::parse_size(&text) {
        assert_eq!(units::parse_size(&bytes.to_string()), Ok(bytes));
        units::size(bytes);
    }
    let _ = units::parse_duration(&text);
    let _ = text.parse::<Method>();
    let _ = MountOptions::parse(&text);
    let _ = engines::Target::parse(&text).map_err(|failure| failure.to_string());
}

/// Any text file, in any encoding.
pub fn text(data: &[u8]) {
    let text = decoded(data);
    assert!(!text.contains(['\r', '\0']));
}

/// What `strace` prints, through to the report. `@` stands for the watched directory.
pub fn strace(data: &[u8]) {
    let traced = trace::replay(&String::from_utf8_lossy(data), data.len() % 2 == 1);
    let judged = judge::trace::judge(traced.expect("it is empty"));
    assert!(judged.trace.findings.is_empty() || judged.result.has_failed() == Some(true));
    report::trace::for_terminal(&judged);
    if let Some(text) = report::trace::matrix(&judged.trace) {
        assert!(matrix::parse(&text, "fuzz").is_ok(), "{text}");
    }
}

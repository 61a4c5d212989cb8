//! Where and how a record was made.

use crate::model::record::{Drive, Ending, Host, Record, Run, WriteCache};
use crate::model::systems::System;
use crate::report::page::{Block, facts};
use crate::report::wording::joined;
use crate::support::units::{self, counted};

pub(super) fn byline(record: &Record) -> Vec<String> {
    let host = &record.host;
    let parts = [
        system(host),
        host.filesystem.clone(),
        record.run.dir.clone(),
        date(record),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect()
}

/// The day on which the run began.
pub(super) fn date(record: &Record) -> String {
    let day = record.run.started.split('T').next();
    day.unwrap_or_default().to_owned()
}

/// `Linux x86_64`, `Windows x86_64 under Wine`.
pub(super) fn system(host: &Host) -> String {
    let emulator = labelled("under", host.emulator.as_deref().unwrap_or_default());
    let title = host.system().facts().title.unwrap_or(&host.os);
    joined([title, &host.arch, &emulator], " ")
}

pub(super) fn blocks(record: &Record) -> Vec<Block> {
    let (host, run) = (&record.host, &record.run);
    let mut lines = vec![
        ("Host", host.hostname.clone()),
        ("System", machine(host)),
        ("Built for", record.build.target.clone()),
        ("Directory", run.dir.clone()),
        ("Filesystem", filesystem(host)),
        ("Mount options", host.mount_options.join(", ")),
    ];
    lines.extend(host.layers().lower_filesystems().map(|layer| {
        let options = layer.options.join(", ");
        ("Stored on", joined([&layer.name, &options], ": "))
    }));
    lines.extend(host.drives.iter().map(|found| ("Drive", drive(found))));
    let protected = "The operator states that the drive's cache survives power loss.";
    lines.extend([
        ("Cache", when(run.cache_protected, protected)),
        (
            "Direct I/O",
            host.direct_alignment.map_or_else(String::new, |bytes| {
                format!("in multiples of {}", units::size(bytes))
            }),
        ),
        ("Other activity", idle_activity(host)),
        (
            "Steal time",
            run.steal_share.map_or_else(String::new, |share| {
                format!(
                    "{:.0}% of the processor time that was wanted",
                    share * 100.0
                )
            }),
        ),
        ("Matrix", run.matrix.clone()),
        ("Started", run.started.clone()),
        ("Took", took(run)),
        ("Written", written(run)),
        (
            "Seed",
            when(!run.arguments.command.is_empty() || run.seed != 0, run.seed),
        ),
        (
            "Clock step",
            when(run.clock_step_ns > 0, format!("{} ns", run.clock_step_ns)),
        ),
        ("Version", labelled("syncprobe", &run.version)),
    ]);
    let mut blocks = vec![Block::Facts(facts(lines))];
    blocks.extend(to_repeat(record));
    blocks
}

pub(super) fn to_repeat(record: &Record) -> Vec<Block> {
    if record.run.arguments.command.is_empty() {
        return Vec::new();
    }
    let words = Vec::from(record.run.arguments.clone())
        .into_iter()
        .map(|word| quoted(&word, record.host.system()));
    vec![
        Block::Heading("To repeat the run".to_owned()),
        Block::Command(["syncprobe".to_owned()].into_iter().chain(words).collect()),
    ]
}

fn when(known: bool, text: impl ToString) -> String {
    if known {
        text.to_string()
    } else {
        String::new()
    }
}

fn labelled(label: &str, text: &str) -> String {
    when(!text.is_empty(), format!("{label} {text}"))
}

fn machine(host: &Host) -> String {
    let parts = [
        system(host),
        labelled("kernel", &host.kernel),
        when(host.cpus > 0, counted(host.cpus as usize, "CPU")),
        when(host.virtual_machine == Some(true), "a virtual machine"),
    ];
    joined(parts, ", ")
}

fn filesystem(host: &Host) -> String {
    let parts = [
        host.filesystem.clone(),
        labelled("from", &host.mount_source),
        labelled("mounted at", &host.mount_point),
        when(host.remote, "on another machine"),
        when(host.in_memory, "in memory"),
        labelled(
            "sync property",
            host.layers().zfs_sync().unwrap_or_default(),
        ),
    ];
    joined(parts, ", ")
}

pub(super) fn drive(drive: &Drive) -> String {
    let cache = drive.write_cache.map_or("", |cache| match cache {
        WriteCache::WriteBack => "write-back cache",
        WriteCache::WriteThrough => "write-through cache",
    });
    let parts = [
        drive.name.clone(),
        drive.model.clone(),
        cache.to_owned(),
        when(drive.fua == Some(true), "FUA"),
        when(drive.rotational == Some(true), "says that it rotates"),
        drive
            .sector_size
            .map_or_else(String::new, |bytes| format!("{bytes}-byte sectors")),
        when(drive.is_virtual, "virtual"),
        when(drive.in_memory, "in memory"),
        when(drive.counts_flushes, "flushes counted"),
    ];
    joined(parts, ", ")
}

fn idle_activity(host: &Host) -> String {
    let flushes = host
        .idle_flushes_per_s
        .map(|rate| format!("{} flushes", units::count(rate.round() as u64)));
    let bytes = host.idle_bytes_per_s.map(|rate| units::size(rate as u64));
    let both = joined([flushes, bytes].into_iter().flatten(), " and ");
    when(
        !both.is_empty(),
        format!("{both} a second while syncprobe was idle"),
    )
}

fn took(run: &Run) -> String {
    let time = |ms: u64| units::nanos(ms as f64 * 1e6);
    let limit = when(
        run.time_limit_ms > 0,
        format!("of {} allowed", time(run.time_limit_ms)),
    );
    let spent = when(
        run.elapsed_ms > 0,
        joined([time(run.elapsed_ms), limit], " "),
    );
    let ending = match run.ended {
        Ending::Complete => "",
        Ending::Time => "the time ran out",
        Ending::MaxWrite => "the limit on writing was reached",
        Ending::NoSpace => "space ran out",
        Ending::Interrupted => "interrupted",
        Ending::Failed => "ended by a failure",
        Ending::Newer(name) => name.0,
    };
    joined(
        [&spent, ending, run.trouble.as_deref().unwrap_or_default()],
        "; ",
    )
}

fn written(run: &Run) -> String {
    let limit = when(
        run.max_write > 0,
        format!("of {} allowed", units::size(run.max_write)),
    );
    when(
        run.bytes_written > 0,
        joined([units::size(run.bytes_written), limit], " "),
    )
}

/// For a POSIX shell, or for PowerShell if the record is from Windows.
fn quoted(word: &str, os: System) -> String {
    let word = crate::support::text::one_line(word);
    if os != System::Windows {
        return shlex::try_quote(&word).map_or_else(|_| word.clone(), Into::into);
    }
    let plain = |letter: char| letter.is_alphanumeric() || "-_.:\\/=".contains(letter);
    if !word.is_empty() && word.chars().all(plain) {
        return word;
    }
    format!("'{}'", word.replace('\'', "''"))
}

//! On a busy machine too, each stated ratio follows from the figures beside it.

use super::*;
use crate::model::workloads::replace;
use crate::report::settings;
use crate::stats::TOO_FEW;

/// Cases that ran in different rounds, some in very few, on a drive that drifts and stalls.
fn noisy(seed: u64) -> Synthetic {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut machine = Synthetic::new("linux");
    let patterns = [
        Params::default(),
        Params::default().with(commit::FILE, FileState::Append),
        Params::default().with(commit::SIZE, 512),
    ];
    for pattern in patterns {
        for method in [Fdatasync, Fsync, OpenSync, Msync] {
            machine = machine.cell(Workload::Commit, pattern.clone().with(METHOD, method), 1.0);
        }
    }
    for &strategy in replace::Strategy::ALL {
        let params = Params::default().with(replace::STRATEGY, strategy);
        machine = machine.cell(Workload::Replace, params, 1.0);
    }
    let drift = Vec::from_iter((0..48).map(|_| 1.0 + 4.0 * random.f64()));
    for (place, cell) in machine.record.cells.iter_mut().enumerate() {
        let count = [1, 2, 5, 9, 16, 40][if place == 0 { 5 } else { random.usize(..6) }];
        let (first, cost) = (random.usize(..8), [2e5, 2e5, 2.6e5, 9e5][random.usize(..4)]);
        let sample = |round: usize| {
            let stall = if random.f64() < 0.1 { 100.0 } else { 1.0 };
            Sample {
                round: round as u32,
                at_ms: round as u64,
                ops: 1,
                ns: (cost * drift[round] * stall * (1.0 + 0.3 * random.f64())) as u64,
            }
        };
        cell.samples = (first..first + count).map(sample).collect();
        let mut latencies = crate::stats::Latencies::default();
        cell.samples.iter().for_each(|it| latencies.add(it.ns));
        cell.latency_ns = latencies.summary();
        cell.ops_per_s = cell.latency_ns.as_ref().map(|it| 1e9 / it.mean as f64);
    }
    machine
}

fn number(text: &str) -> Option<f64> {
    let digits = text.trim_start_matches("★ ").replace(',', "");
    let end = digits.find(|it: char| !it.is_ascii_digit() && it != '.');
    digits[..end.unwrap_or(digits.len())].parse().ok()
}

/// Of `9,247/s` or `108 µs`.
fn per_second(figure: &str) -> Option<f64> {
    let units = [(" ns", 1e9), (" µs", 1e6), (" ms", 1e3), (" s", 1.0)];
    match units.iter().find(|(unit, _)| figure.ends_with(unit)) {
        Some((_, in_a_second)) => Some(in_a_second / number(figure)?),
        Option::None => number(figure).filter(|_| figure.ends_with("/s")),
    }
}

/// Whether `words` say that one thing's speed is `ratio` times another's, but for rounding.
fn says(words: &str, ratio: f64) -> bool {
    let words = words.trim_start_matches("perhaps ");
    if words.starts_with("tied") || words.starts_with("not clearly") {
        return (0.94..1.06).contains(&ratio);
    }
    let gap = if words.contains("slower") {
        1.0 / ratio
    } else {
        ratio
    };
    match number(words) {
        Some(percent) if words.contains('%') => (gap - 1.0 - percent / 100.0).abs() < 0.025,
        Some(times) => (gap / times - 1.0).abs() < 0.06,
        Option::None => words.starts_with(TOO_FEW),
    }
}

/// Each figure with the words beside it, of cases that are shown together. Gives how many it checked.
fn assert_agree(cases: &[(String, String)]) -> usize {
    let is_baseline = |words: &str| words.starts_with("baseline") || words == "best";
    let (figure, _) = cases
        .iter()
        .find(|it| is_baseline(&it.1))
        .expect("a baseline");
    let others = || cases.iter().filter(|it| !is_baseline(&it.1));
    for (other, words) in others() {
        let ratio = per_second(other).unwrap() / per_second(figure).unwrap();
        assert!(says(words, ratio), "{cases:?}");
    }
    if let Some((starred, _)) = cases.iter().find(|it| it.0.starts_with('★')) {
        let is_behind = |it: &&(String, String)| per_second(&it.0) < per_second(starred);
        assert_eq!(
            cases.iter().filter(is_behind).count() + 1,
            cases.len(),
            "{cases:?}"
        );
        assert!(others().all(|it| !it.1.contains(TOO_FEW)), "{cases:?}");
    }
    others().count()
}

/// Rows of tiles, and runs of rows that each have a figure and words.
fn in_markdown(markdown: &str) -> Vec<Vec<(String, String)>> {
    let (mut groups, mut rows) = (Vec::new(), Vec::new());
    let mut speed_column = Option::None;
    for line in markdown.lines() {
        let entries = Vec::from_iter(line.split('|').map(str::trim));
        let tile = |entry: &&str| {
            let (figure, words) = entry.split_once("<br>")?;
            per_second(figure).map(|_| (figure.to_owned(), words.to_owned()))
        };
        groups.push(Vec::from_iter(entries.iter().filter_map(tile)));
        let starts_a_pattern = line.starts_with("| **") && !line.starts_with("| **Not durable");
        if line.is_empty() || starts_a_pattern {
            groups.push(std::mem::take(&mut rows));
        }
        let title = entries
            .iter()
            .position(|it| ["Speed", "Outcome"].contains(it));
        speed_column = title.or(speed_column).filter(|_| !line.is_empty());
        let figure = entries.iter().find(|it| per_second(it).is_some());
        if let Some((figure, place)) = figure.zip(speed_column) {
            let words = entries[place].split("<br>").next().unwrap();
            rows.push((figure.to_string(), words.to_owned()));
        }
    }
    groups.retain(|group| !group.is_empty());
    groups
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = text.split_once(start).expect(start);
    rest.split_once(end).expect(end).0
}

fn in_charts(page: &str) -> Vec<Vec<(String, String)>> {
    let chart = |rest: &str| {
        let strips = between(rest, "</h3>", "</figure>").split("<span class=\"name\">");
        Vec::from_iter(strips.skip(1).map(|strip| {
            let words = between(strip, "</b> <span>", "</span>");
            assert!(
                words != TOO_FEW || !strip.contains("class=\"bar\""),
                "{strip}"
            );
            let figure = between(strip, "<b>", "</b>").replace("&#x2f;", "/");
            (figure, words.to_owned())
        }))
    };
    page.split("Speed against").skip(1).map(chart).collect()
}

fn assert_pages_agree(records: &[Record]) {
    let markdown = in_markdown(&draw(records, Format::Markdown).unwrap());
    let groups = [markdown, in_charts(&html(records).unwrap())].concat();
    assert!(groups.iter().map(|it| assert_agree(it)).sum::<usize>() >= 2);
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 48, ..crate::support::testing::seeded() })]

    #[test]
    fn in_a_report_and_in_a_platform_matrix(seed: u64) {
        let records = [seed, !seed].map(|seed| noisy(seed).judged());
        assert_pages_agree(&records[..1]);
        assert_pages_agree(&records);
    }

    #[test]
    fn between_directories(seed: u64) {
        let mut records = [seed, !seed].map(|seed| noisy(seed).judged());
        for (record, label) in records.iter_mut().zip(["a", "b"]) {
            (record.kind, record.label) = (Kind::Compare, label.to_owned());
        }
        assert_pages_agree(&records);
    }

    #[test]
    fn in_the_terminal(seed: u64) {
        let summary = summary(&noisy(seed).judged());
        let (table, _) = between(&summary, "[Durable]\n", "\n\n").split_once('[').unwrap();
        let case = |line: &str| {
            let entries = Vec::from_iter(line.split("  ").map(str::trim).filter(|it| !it.is_empty()));
            Some((entries.get(1)?.to_string(), entries.get(3)?.to_string()))
        };
        prop_assert_eq!(assert_agree(&Vec::from_iter(table.lines().filter_map(case))), 3);
    }

    #[test]
    fn in_the_csv(seed: u64) {
        let text = draw(&[noisy(seed).judged()], Format::Csv).unwrap();
        for row in ::csv::Reader::from_reader(text.as_bytes()).deserialize() {
            let row: std::collections::HashMap<String, String> = row.unwrap();
            prop_assert_eq!(row["speed"].is_empty(), ["", TOO_FEW].contains(&&*row["in_words"]));
            if let Some(speed) = number(&row["speed"]) {
                let [own, baseline] = ["typical_ns", "baseline_typical_ns"].map(|it| number(&row[it]).unwrap());
                prop_assert!((baseline / own / speed - 1.0).abs() < 1e-4 && says(&row["in_words"], speed));
            }
        }
    }

    #[test]
    fn in_the_sentences_and_the_prices(seed: u64) {
        let record = noisy(seed).judged();
        let [commits, replacing] = &record.verdict.conclusions[..] else { panic!() };
        let postgres = &settings::for_every_engine(&record).unwrap()[0].text;
        let price = unwrapped(&postgres.replace("\n#", ""));
        for (time, rate) in [
            (between(&commits.answers[0], "takes ", " with"), between(&commits.answers[0], "(", " a second")),
            (between(&price, "which takes ", " here"), between(&price, "at most ", " commits")),
        ] {
            prop_assert!(says("tied", per_second(time).unwrap() / number(rate).unwrap()), "{time}, {rate}");
        }
        let atomic = per_second(between(&replacing.answers[0].replace("s.", "s;"), "takes ", ";"));
        for answer in replacing.answers[1..].iter().filter(|it| !it.contains(TOO_FEW)) {
            let ratio = per_second(between(answer, "takes ", ",")).unwrap() / atomic.unwrap();
            let words = between(answer, "and is ", " the atomic").replace("as fast as", "tied");
            prop_assert!(says(&words, ratio), "{answer}");
        }
    }
}

#[test]
fn an_earlier_releases_ratio_from_one_round_is_not_repeated() {
    let lone = |machine: Synthetic, strategy| {
        let params = Params::default().with(replace::STRATEGY, strategy);
        machine.cell(Workload::Replace, params, 900.0)
    };
    let machine = replace::Strategy::ALL.iter().copied().fold(linux(), lone);
    let mut record = machine.edit(|it| it.cells[5].samples.truncate(1)).judged();
    record
        .cells
        .iter_mut()
        .for_each(|it| it.typical_ns = Option::None);
    for (conclusion, stored) in record
        .verdict
        .conclusions
        .iter_mut()
        .zip(["sound", "perhaps 132×"])
    {
        conclusion.answers = vec![stored.to_owned()];
    }
    crate::report::verdict::review(&mut record, false);
    let report = unwrapped(&text(&[record]));
    assert!(report.contains("* sound") && !report.contains("132×") && report.contains(TOO_FEW));
}

//! The options of `check`, and what they demand.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::cli::gate;
use crate::cli::run::Common;
use crate::engines;
use crate::judge::check::{self, Demands};
use crate::measure::matrix;
use crate::model::record::Record;
use crate::report::CheckFormat;
use crate::support::failure::Result;
use crate::support::units;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// A directory to measure, or a record to judge: a result.json, the JSON of `configure`, or
    /// without --time, --pace and --out a result's directory
    #[arg(value_name = "DIR|RESULT")]
    pub(super) target: PathBuf,
    /// Use an engine's write pattern and limits: etcd
    #[arg(long, value_name = "NAME")]
    pub(super) profile: Option<String>,
    /// The limit on the sync call at the 99th percentile, such as 10ms
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration)]
    pub(super) p99: Option<Duration>,
    /// The limit on the longest commit [default: 1s with --pace or a profile, or else none]
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration)]
    pub(super) max_stall: Option<Duration>,
    /// The fewest commits a second
    #[arg(long, value_name = "N", value_parser = |text: &str| above(text, 0.0))]
    pub(super) min_rate: Option<f64>,
    /// Fail on a capability, durability or speed lost since this record
    #[arg(long, value_name = "RESULT")]
    pub(super) baseline: Option<PathBuf>,
    /// How many times slower than the baseline is still a pass
    #[arg(long, value_name = "FACTOR", requires = "baseline", default_value_t = check::USUAL_TOLERANCE)]
    #[arg(value_parser = |text: &str| above(text, 1.0))]
    pub(super) tolerance: f64,
    /// Judge nothing else, so that a CI runner's disk has no say
    #[arg(long, value_name = "WHAT", value_enum, ignore_case = true)]
    #[arg(requires = "baseline")]
    pub(super) only: Option<Only>,
    /// Make N commits a second for the whole of --time, in place of a short burst
    #[arg(long, value_name = "N", value_parser = pace)]
    pub(super) pace: Option<f64>,
    /// Pass storage whose durability is unknown or has a warning, such as NFS
    #[arg(long)]
    pub(super) allow_unknown: bool,
    #[command(flatten)]
    pub(super) common: Common,
    /// How to write the result [default: what the name of FILE implies, or text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<CheckFormat>,
    /// Write the result to FILE in one step, and print it as text. Only an earlier result is replaced
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Only {
    /// Fail if the baseline has a call or a probe that is now missing
    Capabilities,
}

impl Args {
    pub(super) fn file(&self) -> Option<&Path> {
        gate::file(self.output.as_deref())
    }

    pub(super) fn format(&self) -> CheckFormat {
        let implied = || gate::format_implied_by(self.file());
        let chosen = self.format.or(self.json.then_some(CheckFormat::Json));
        chosen.or_else(implied).unwrap_or(CheckFormat::Text)
    }

    pub(super) fn demands(&self) -> Result<Demands> {
        let profile = self.profile.as_deref().map(engines::profile).transpose()?;
        let baseline = self.baseline.as_deref().map(Record::load).transpose()?;
        let baseline = baseline.map(|record| check::Baseline {
            record,
            tolerance: self.tolerance,
            methods_of_engines: engines::methods_relied_on,
        });
        if self.only.is_some() {
            return Ok(Demands {
                baseline,
                only_capabilities: true,
                ..Demands::default()
            });
        }
        let own_matrix = profile.map(|profile| matrix::load(profile.name, &engines::matrices()));
        Ok(Demands {
            profile,
            pattern: (own_matrix.transpose()?).map(|matrix| matrix.cells[0].params.clone()),
            p99: self.p99,
            max_stall: self.max_stall,
            min_rate: self.min_rate,
            is_paced: self.pace.is_some(),
            baseline,
            allow_unknown: self.allow_unknown,
            only_capabilities: false,
        })
    }

    /// Of options that are probably not what was meant.
    pub(super) fn warnings(&self) -> Vec<String> {
        let limits = [
            ("--profile", self.profile.is_some()),
            ("--p99", self.p99.is_some()),
            ("--max-stall", self.max_stall.is_some()),
            ("--min-rate", self.min_rate.is_some()),
        ];
        match self.only {
            Some(Only::Capabilities) => without_effect(&limits, "only capabilities are judged"),
            None => Vec::from_iter(self.p99.and_then(likely_typo)),
        }
    }

    /// The options that ask for a measurement, each with whether it was given.
    pub(super) fn measuring_options(&self) -> [(&'static str, bool); 3] {
        [
            ("--time", self.common.time.is_some()),
            ("--pace", self.pace.is_some()),
            ("--out", self.common.out.is_some()),
        ]
    }
}

pub(super) fn without_effect(options: &[(&str, bool)], because: &str) -> Vec<String> {
    let given = options.iter().filter(|(_, is_given)| *is_given);
    given
        .map(|(option, _)| format!("{option} has no effect, since {because}."))
        .collect()
}

fn pace(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches("/s").parse().ok();
    (number.filter(|number| (0.001..=10_000.0).contains(number)))
        .ok_or_else(|| "it must be a number of commits a second, from 0.001 to 10000".to_owned())
}

fn above(text: &str, floor: f64) -> Result<f64, String> {
    let number = text
        .parse()
        .ok()
        .filter(|&number: &f64| number.is_finite() && number > floor);
    number.ok_or_else(|| format!("it must be a number above {floor}"))
}

/// Nobody allows a sync whole minutes: `10m` is `10ms` with a letter missing.
fn likely_typo(p99: Duration) -> Option<String> {
    let minutes = p99.as_secs_f64() / 60.0;
    (minutes >= 0.5).then(|| {
        format!("--p99 is {minutes} minute(s), which any drive meets. Did you mean {minutes}ms?")
    })
}

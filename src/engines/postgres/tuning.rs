//! Whether the `commit_delay` that a search found is to be advised, and what it gains and costs.

use crate::model::record::{Delay, Ending, MAX_CLIENT_COUNTS, Record, Safety, Series, Tuning};
use crate::stats::{Outcome, Ratio, in_words};
use crate::support::{text, units};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    /// It wins at one number of clients, and a loss is ruled out at every other.
    Adopt(Delay),
    Loses(Delay),
    GainsNothing(Delay),
    Unsettled(Delay),
    /// A delay gathers other clients' commits, and there are none.
    OneClient,
    NotMeasured,
}

/// The fresh rounds at one number of clients.
pub(crate) struct AtClients<'a> {
    pub clients: u32,
    pub defaults: &'a Series,
    /// Absent where there are too few clients for the delay to act.
    pub tuned: Option<&'a Series>,
}

pub(crate) struct Tuned<'a> {
    pub tuning: &'a Tuning,
    pub decision: Decision,
    pub results: Vec<AtClients<'a>>,
    record: &'a Record,
}

impl<'a> Tuned<'a> {
    pub fn of(record: &'a Record) -> Option<Self> {
        let tuning = record.tuning.as_ref()?;
        let at = |&clients: &u32| {
            let find = |delay| Series::find(&tuning.check, clients, delay);
            let tuned = match tuning.best.filter(|best| best.acts_with(clients)) {
                Some(best) => Some(find(best)?),
                None => None,
            };
            Some(AtClients {
                clients,
                defaults: find(Delay::DEFAULT)?,
                tuned,
            })
        };
        let counts = tuning.clients.iter().take(MAX_CLIENT_COUNTS);
        let results: Vec<AtClients> = counts.filter_map(at).collect();
        let decision = match tuning.best {
            _ if results.is_empty() || results.len() < tuning.clients.len() => {
                Decision::NotMeasured
            }
            None => Decision::OneClient,
            Some(best) if record.is_noisy() => Decision::Unsettled(best),
            Some(best) => decide(best, &results),
        };
        Some(Tuned {
            tuning,
            decision,
            results,
            record,
        })
    }

    /// The result, in a sentence or two.
    pub fn headline(&self) -> String {
        let server = format!("PostgreSQL {}", self.tuning.version);
        let clients = format!("with {}", count_clients(&self.tuning.clients));
        let best = |delay| {
            format!(
                "The best candidate, {}, is {}.",
                named(delay),
                self.speeds()
            )
        };
        match self.decision {
            Decision::Adopt(delay) => {
                format!("With {}, {server} is {}.", named(delay), self.speeds())
            }
            Decision::Loses(delay) | Decision::GainsNothing(delay) => format!(
                "No commit_delay was found that helps {server} {clients}, so keep it at 0. {}",
                best(delay)
            ),
            Decision::Unsettled(delay) => format!(
                "No commit_delay was shown to help {server} {clients}, so keep it at 0. {} More \
                 --time or a quieter machine may settle it.",
                best(delay)
            ),
            Decision::OneClient => {
                "commit_delay cannot help a single client, who has nobody to share a flush with."
                    .to_owned()
            }
            Decision::NotMeasured if self.record.verdict.safety == Safety::Unsafe => {
                "commit_delay was not tuned, since this directory is unsafe.".to_owned()
            }
            Decision::NotMeasured => {
                let remedy = match self.record.run.ended {
                    Ending::Time | Ending::Complete => ": give it more --time",
                    _ => "",
                };
                format!("The run ended before commit_delay was tuned {clients}{remedy}.")
            }
        }
    }

    /// `48% faster with 4 clients and tied with 32 clients`.
    pub fn speeds(&self) -> String {
        let each = self.results.iter().map(|at| {
            let speed = match at.speed() {
                None => "no different".to_owned(),
                Some(it) if it.outcome == Outcome::Unsettled && !it.may_be_faster() => {
                    "no faster".to_owned()
                }
                Some(it) => in_words(&it),
            };
            format!("{speed} with {}", count_clients(&[at.clients]))
        });
        text::listed(&each.collect::<Vec<_>>())
    }

    /// Transactions a second, with the delay and without it.
    pub fn rates(&self) -> String {
        self.for_each_count(|tuned, defaults| {
            let [tuned, defaults] =
                [tuned.rate_beside(Some(defaults)), defaults.ops_per_s].map(units::three_figures);
            Some(format!(
                "it makes {tuned} transactions a second, against {defaults}"
            ))
        })
    }

    /// What the delay did to latency.
    pub fn latencies(&self) -> String {
        self.for_each_count(|tuned, defaults| {
            let (tuned, defaults) = (tuned.latency_ns.as_ref()?, defaults.latency_ns.as_ref()?);
            let against = |(tuned, defaults): (u64, u64)| {
                let [tuned, defaults] = [tuned, defaults].map(|ns| units::nanos(ns as f64));
                format!("{tuned} against {defaults}")
            };
            let median = against((tuned.p50, defaults.p50));
            let tail = (tuned.p99.zip(defaults.p99)).map_or(String::new(), |pair| {
                format!(", and the slowest in a hundred {}", against(pair))
            });
            Some(format!("the median transaction takes {median}{tail}"))
        })
    }

    /// `clause` is given the tuned series, and then that of the defaults.
    fn for_each_count(&self, clause: impl Fn(&Series, &Series) -> Option<String>) -> String {
        let sentence = |at: &AtClients| {
            let clause = clause(at.tuned?, at.defaults)?;
            Some(format!("With {}, {clause}.", count_clients(&[at.clients])))
        };
        let sentences: Vec<String> = self.results.iter().filter_map(sentence).collect();
        sentences.join(" ")
    }
}

impl AtClients<'_> {
    pub fn speed(&self) -> Option<Ratio> {
        self.tuned?.against_defaults
    }
}

fn decide(best: Delay, results: &[AtClients]) -> Decision {
    let acting = results.iter().filter(|at| at.tuned.is_some());
    let Some(speeds) = acting.map(AtClients::speed).collect::<Option<Vec<Ratio>>>() else {
        return Decision::Unsettled(best);
    };
    let any = |outcome| speeds.iter().any(|speed| speed.outcome == outcome);
    if any(Outcome::Slower) {
        Decision::Loses(best)
    } else if any(Outcome::Faster) && speeds.iter().all(Ratio::is_no_slower) {
        Decision::Adopt(best)
    } else if speeds.iter().any(Ratio::may_be_faster) {
        Decision::Unsettled(best)
    } else {
        Decision::GainsNothing(best)
    }
}

pub(crate) fn named(delay: Delay) -> String {
    format!(
        "commit_delay = {} and commit_siblings = {}",
        delay.commit_delay, delay.commit_siblings
    )
}

/// `1 client`, `4 and 32 clients`.
pub(crate) fn count_clients(counts: &[u32]) -> String {
    match counts {
        [1] => "1 client".to_owned(),
        _ => format!("{} clients", text::listed(counts)),
    }
}

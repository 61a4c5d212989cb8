//! What the bare commits predicted, beside what PostgreSQL did.

use crate::Method;
use crate::engines::postgres::tuning::Tuned;
use crate::judge::comparisons::Comparisons;
use crate::model::families;
use crate::model::params::Params;
use crate::model::record::{Conclusion, Ending, Record};
use crate::model::workloads::Workload;
use crate::model::workloads::pgbench::{self, Load};
use crate::stats::{Outcome, Ratio, in_words};
use crate::support::units;

/// One method against the baseline, under one load.
struct Prediction {
    method: Method,
    predicted: Option<Ratio>,
    found: Ratio,
    /// The run was too noisy for either to be relied on.
    is_noisy: bool,
}

/// From best to worst: a load is as good as its worst method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Agreement {
    Holds,
    Unsettled,
    /// A predicted gap is lost in the rest of the server's work.
    Vanishes,
    Fails,
}

impl Prediction {
    fn agreement(&self) -> Agreement {
        let predicted = self.predicted.map_or(Outcome::Unsettled, |it| it.outcome);
        match (predicted, self.found.outcome) {
            _ if self.is_noisy => Agreement::Unsettled,
            (Outcome::Unsettled, _) | (_, Outcome::Unsettled) => Agreement::Unsettled,
            (predicted, found) if predicted == found => Agreement::Holds,
            (_, Outcome::Tied) => Agreement::Vanishes,
            _ => Agreement::Fails,
        }
    }

    fn in_words(&self) -> String {
        let predicted = self.predicted.as_ref();
        let predicted = predicted.map_or("nothing".to_owned(), in_words);
        format!("{} (predicted: {predicted})", in_words(&self.found))
    }
}

/// Adds the conclusion and each cell's prediction to a judged record. `version` is the server's.
pub(crate) fn conclude(record: &mut Record, version: &str) {
    let mut answers = Vec::from_iter(Tuned::of(record).map(|tuned| tuned.headline()));
    // The user's own numbers of clients take the place of the later loads.
    let loads = if record.tuning.is_none() {
        Load::ALL
    } else {
        &[Load::OneClient]
    };
    for (place, &load) in loads.iter().enumerate() {
        let Some((baseline, rate, predictions)) = compare(record, load) else {
            let remedy = match record.run.ended {
                Ending::Time => ": give it more --time",
                _ => "",
            };
            let phrase = load.phrase();
            answers.push(format!(
                "With {phrase}, PostgreSQL was not measured{remedy}."
            ));
            continue;
        };
        let results: String = (predictions.iter())
            .map(|prediction| format!("; {} was {}", prediction.method, prediction.in_words()))
            .collect();
        let rate = units::three_figures(rate);
        let figures = format!("{baseline} did {rate} transactions a second{results}");
        answers.push(match place {
            0 => format!(
                "{} With {}, {figures}.",
                headline(&predictions, version),
                load.phrase()
            ),
            _ => format!("With {}, {figures}.", load.phrase()),
        });
        for prediction in predictions {
            let params = load.params(prediction.method);
            for cell in record.cells.iter_mut().filter(|cell| cell.params == params) {
                cell.notes
                    .push(format!("against {baseline}: {}", prediction.in_words()));
            }
        }
    }
    // The runner saw only its own CPU time, not the server's.
    let benches = record
        .cells
        .iter_mut()
        .filter(|cell| cell.workload == Workload::Pgbench);
    benches.for_each(|cell| cell.cpu_ns = None);
    let conclusions = &mut record.verdict.conclusions;
    conclusions.retain(|conclusion| conclusion.workload != Workload::Pgbench);
    conclusions.push(Conclusion {
        workload: Workload::Pgbench.into(),
        question: pgbench::DESCRIPTOR.question.to_owned(),
        answers,
    });
}

/// The baseline method, its rate, and the others against it.
fn compare(record: &Record, load: Load) -> Option<(Method, f64, Vec<Prediction>)> {
    let bench = |method| record.find(Workload::Pgbench, &load.params(method));
    let mut measured: Vec<Method> = Method::ALL
        .iter()
        .copied()
        .filter(|&method| bench(method).is_some())
        .collect();
    measured.sort_by_key(|&method| families::preference(method, record.default_method()));
    let (&baseline, others) = measured.split_first()?;
    let comparisons = Comparisons::of(record);
    let speed = |workload, params: fn(Load, Method) -> Params, method| {
        let cell = |method| record.find(workload, &params(load, method));
        comparisons.between(cell(method)?, cell(baseline)?)
    };
    let predictions = others.iter().filter_map(|&method| {
        Some(Prediction {
            method,
            predicted: speed(Workload::Commit, Load::predicting_commit, method),
            found: speed(Workload::Pgbench, Load::params, method)?,
            is_noisy: record.is_noisy(),
        })
    });
    Some((baseline, bench(baseline)?.rate()?, predictions.collect()))
}

fn headline(predictions: &[Prediction], version: &str) -> String {
    let those = |agreement| -> String {
        let matching = predictions
            .iter()
            .filter(|prediction| prediction.agreement() == agreement);
        let names: Vec<&str> = matching
            .map(|prediction| prediction.method.name())
            .collect();
        crate::support::text::listed(&names)
    };
    let (held, open) = (those(Agreement::Holds), those(Agreement::Unsettled));
    let finding = match predictions.iter().map(Prediction::agreement).max() {
        Some(Agreement::Holds) => "bears out the prediction".to_owned(),
        Some(Agreement::Fails) => {
            format!(
                "does not bear out the prediction for {}",
                those(Agreement::Fails)
            )
        }
        Some(Agreement::Vanishes) => {
            format!("hides the gap predicted for {}", those(Agreement::Vanishes))
        }
        _ if held.is_empty() => "neither confirmed nor refuted the prediction in this run".into(),
        _ => format!("bears out the prediction for {held}, and could not tell for {open}"),
    };
    format!("PostgreSQL {version} {finding}.")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Method::{Fdatasync, Fsync};
    use crate::model::record::synthetic::Synthetic;

    /// `fsync` takes so many times as long as `fdatasync`, bare and in PostgreSQL.
    fn answers(predicted: f64, found: f64) -> Vec<String> {
        let load = Load::OneClient;
        let record = Synthetic::new("linux")
            .cell(Workload::Commit, load.predicting_commit(Fdatasync), 100.0)
            .cell(
                Workload::Commit,
                load.predicting_commit(Fsync),
                100.0 * predicted,
            )
            .cell(Workload::Pgbench, load.params(Fdatasync), 1000.0)
            .cell(Workload::Pgbench, load.params(Fsync), 1000.0 * found);
        let mut record = record.judged();
        conclude(&mut record, "15.1");
        record.verdict.conclusions.pop().unwrap().answers
    }

    #[test]
    fn the_headline_says_whether_the_prediction_held() {
        for (predicted, found, said) in [
            (2.0, 1.9, "bears out the prediction."),
            (1.0, 1.0, "bears out the prediction."),
            (2.0, 1.0, "hides the gap predicted for fsync."),
            (2.0, 0.5, "does not bear out the prediction for fsync."),
            (1.0, 2.0, "does not bear out the prediction for fsync."),
            (2.0, 1.05, "neither confirmed nor refuted"),
        ] {
            let answer = &answers(predicted, found)[0];
            assert!(answer.contains(said), "{answer}");
        }
    }

    #[test]
    fn prediction_stands_beside_result_and_a_missing_load_is_named() {
        let answers = answers(3.0, 2.0);
        assert!(
            answers[0].ends_with(
                " transactions a second; fsync was 2.0× slower (predicted: 3.0× slower)."
            )
        );
        assert_eq!(answers[2], "With a bulk load, PostgreSQL was not measured.");
    }
}

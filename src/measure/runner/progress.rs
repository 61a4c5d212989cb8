//! A bar on a terminal, and plain lines in a log. Drawn only between slices.

use std::cell::Cell;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::support::output;
use crate::support::units::counted;

const LINE_EVERY: Duration = Duration::from_secs(10);

pub(super) enum Progress {
    Bar(ProgressBar),
    Lines {
        last: Cell<Duration>,
    },
    #[cfg(test)]
    Silent,
}

impl Progress {
    pub fn new(limit: Duration) -> Self {
        let bar = ProgressBar::new(limit.as_millis() as u64);
        if bar.is_hidden() {
            return Progress::Lines {
                last: Cell::default(),
            };
        }
        let layout = format!(
            "{{bar:24}} {{elapsed:>3}} of at most {}s  {{wide_msg}}",
            limit.as_secs_f64()
        );
        Progress::Bar(
            bar.with_style(ProgressStyle::with_template(&layout).expect("the layout is valid")),
        )
    }

    pub fn round(&self, now: Duration, what: &str, cells: usize, round: u32) {
        let message = format!("{what}: {}, round {round}", counted(cells, "case"));
        self.show(now, message, round == 1);
    }

    /// A log gets the message only now and then, unless it `is_news`.
    pub fn show(&self, now: Duration, message: String, is_news: bool) {
        match self {
            Progress::Bar(bar) => {
                bar.set_position(now.as_millis() as u64);
                bar.set_message(message);
            }
            Progress::Lines { last } if is_news || now >= last.get() + LINE_EVERY => {
                last.set(now);
                output::note(&format!("[{:5.1}s] {message}", now.as_secs_f64()));
            }
            _ => {}
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Progress::Bar(bar) = self {
            bar.finish_and_clear();
        }
    }
}

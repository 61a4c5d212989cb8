//! A bar on a terminal, and plain lines in a log. Drawn only between slices.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use crate::support::output;
use crate::support::text::WIDTH;
use crate::support::units::counted;

const BAR_WIDTH: usize = 24;
const BAR_EVERY: Duration = Duration::from_millis(50);
const LINE_EVERY: Duration = Duration::from_secs(10);

pub(super) enum Progress {
    Bar {
        limit: Duration,
        last: Cell<Duration>,
    },
    Lines {
        last: Cell<Duration>,
    },
    #[cfg(test)]
    Silent,
}

impl Progress {
    pub fn new(limit: Duration) -> Self {
        let last = Cell::default();
        let is_dumb = std::env::var_os("TERM").is_some_and(|it| it == "dumb");
        match terminal_width() {
            Some(_) if !is_dumb => Progress::Bar { limit, last },
            _ => Progress::Lines { last },
        }
    }

    pub fn round(&self, now: Duration, what: &str, cells: usize, round: u32) {
        let message = format!("{what}: {}, round {round}", counted(cells, "case"));
        self.show(now, message, round == 1);
    }

    /// A log gets the message only now and then, unless it `is_news`.
    pub fn show(&self, now: Duration, message: String, is_news: bool) {
        match self {
            Progress::Bar { limit, last } if is_news || now >= last.get() + BAR_EVERY => {
                last.set(now);
                let done =
                    "█".repeat((now.div_duration_f64(*limit).min(1.0) * BAR_WIDTH as f64) as usize);
                let (now, limit) = (now.as_secs(), limit.as_secs_f64());
                redraw(&format!(
                    "{done:░<BAR_WIDTH$} {now:>2}s of at most {limit}s  {message}"
                ));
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
        if let Progress::Bar { .. } = self {
            redraw("");
        }
    }
}

/// `None` unless standard error is a terminal.
fn terminal_width() -> Option<usize> {
    let size = terminal_size::terminal_size_of(io::stderr());
    (io::stderr().is_terminal()).then(|| size.map_or(WIDTH, |(width, _)| width.0.into()))
}

/// Writes over the present line, and stops short of the last column, where a terminal wraps.
fn redraw(line: &str) {
    let width = terminal_width().unwrap_or(WIDTH).saturating_sub(1);
    let _ = io::stderr().write_all(format!("\r{line:width$.width$}\r").as_bytes());
}

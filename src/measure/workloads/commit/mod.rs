//! `commit`: write to a log and sync, as an engine does for each transaction.

mod log_file;
mod pattern;

use super::{Quota, Requirements, Subject, Timed, timing};
use crate::Method;
use crate::measure::fault::Fault;
use crate::measure::files::{Payload, call_of};
use crate::measure::work_dir::WorkDir;
use crate::model::promise::Reach;
use crate::model::record::Host;
use crate::model::workloads::commit::{self, FileState, Values, WriteCall};
use log_file::LogFile;
use pattern::Pattern;

pub(super) struct Commit {
    pattern: Pattern,
    /// Whether the method leaves work that another cell's sync would have to do.
    leaves_work: bool,
    note: Option<String>,
    logs: Vec<LogFile>,
}

pub(super) fn subject(values: Values, host: &Host) -> Result<Commit, Fault> {
    let pattern = Pattern::new(values, host)?;
    let note = pattern.unmet_alignment(host).map(|alignment| {
        format!(
            "only a multiple of {alignment} bypasses the page cache here, so these writes go through it"
        )
    });
    Ok(Commit {
        pattern,
        leaves_work: host.promise(pattern.method).reach != Reach::Flushed,
        note,
        logs: Vec::new(),
    })
}

fn payloads<'a>(pattern: Pattern, work_dir: &'a mut WorkDir<'_>) -> &'a mut [Payload] {
    let (writers, size) = (pattern.writers as usize, pattern.size as usize);
    match pattern.is_shared && writers >= Payload::WRITERS_TO_SHARE {
        true => work_dir.shared_payloads(writers, size),
        false => work_dir.payloads(writers, size),
    }
}

impl Subject for Commit {
    fn requirements(&self) -> Requirements {
        let pattern = &self.pattern;
        let zero_filled = pattern.state == FileState::ZeroFilled;
        let space = pattern.length * pattern.logs();
        Requirements {
            calls: pattern.calls(),
            waits_in: match pattern.method {
                Method::None => pattern.write_call(),
                method => call_of(method),
            },
            phases: if pattern.has_sync_call() && !pattern.is_shared {
                commit::DESCRIPTOR.phases.to_vec()
            } else {
                Vec::new()
            },
            notes: self.note.iter().cloned().collect(),
            space,
            bytes_to_prepare: if zero_filled { space } else { 0 },
            bytes_per_op: pattern.commit_bytes(),
            // The writers start to share flushes only after a few commits each.
            least_ops: match pattern.writers {
                1 => 1,
                writers if pattern.is_shared => 8 * writers,
                writers => 4 * writers,
            },
            // A file's timestamp changes once a clock tick. After a pause it always has, so the
            // first fsync pays for a journal commit that most of its successors do not.
            needs_untimed_first_op: pattern.writers == 1,
            has_uniform_ops: zero_filled && pattern.writers == 1,
            // A growing file too: its inode, and the region that it grows into, stay where they are.
            renewable: true,
            ..Requirements::default()
        }
    }

    fn prepare(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        // The old files go last, or the new ones would land on the same blocks.
        let new = (0..self.pattern.logs())
            .map(|_| LogFile::new(self.pattern, work_dir))
            .collect::<Result<_, _>>()?;
        for old in std::mem::replace(&mut self.logs, new) {
            old.remove(work_dir)?;
        }
        work_dir.settle_dir()
    }

    fn ready(&mut self, work_dir: &mut WorkDir<'_>, quota: &mut Quota) -> Result<(), Fault> {
        let pattern = self.pattern;
        let each = (quota.ops / pattern.logs()).clamp(1, pattern.capacity());
        quota.ops = each * pattern.logs();
        if self.logs.iter().any(|log| !log.has_room_for(each)) {
            // Wrapping round would turn any other file's first writes into overwrites.
            match pattern.state {
                FileState::ZeroFilled => self.logs.iter_mut().for_each(LogFile::wrap_round),
                _ => self.prepare(work_dir)?,
            }
        }
        payloads(pattern, work_dir);
        self.logs.iter_mut().try_for_each(LogFile::open)
    }

    fn lead_in(&mut self, work_dir: &mut WorkDir<'_>, once: Quota) -> Result<(Timed, u64), Fault> {
        let Pattern {
            method,
            state,
            writes,
            size,
            call,
            ..
        } = self.pattern;
        // Otherwise the writes that were left out would leave a hole, or shift those that follow.
        let may_skip = state == FileState::ZeroFilled && call != WriteCall::Write;
        if writes == 1 || !method.syncs_each_write() || !may_skip {
            return Ok((self.slice(work_dir, once)?, 1));
        }
        let payload = &mut work_dir.payloads(1, size as usize)[0];
        Ok((self.logs[0].commit_alone(payload, once, 1)?, writes))
    }

    fn slice(&mut self, work_dir: &mut WorkDir<'_>, quota: Quota) -> Result<Timed, Fault> {
        let pattern = self.pattern;
        let payloads = payloads(pattern, work_dir);
        if pattern.is_shared {
            return self.logs[0].commit_together(payloads, quota);
        }
        let writers = self.logs.iter_mut().zip(payloads).collect();
        timing::side_by_side(writers, quota, |(log, payload), share| {
            log.commit_alone(payload, share, pattern.writes)
        })
    }

    fn settle(&mut self, work_dir: &mut WorkDir<'_>) -> Result<(), Fault> {
        for log in &mut self.logs {
            if let Some(file) = log.file().filter(|_| self.leaves_work) {
                work_dir.settle_file(file)?;
            }
            // Left open between slices, mappings would fill memory and many logs would use up descriptors.
            if self.pattern.logs() > 1 || self.pattern.method.uses_mapping() {
                log.close();
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_direct_write_is_measured_with_a_note_on_macos_and_refused_elsewhere() {
        let params = commit::DESCRIPTOR
            .usual()
            .with(commit::METHOD, Method::Fsync)
            .with(commit::DIRECT, true);
        let on = |os: &str| {
            let host = Host {
                os: os.to_owned(),
                direct_alignment: Some(16384),
                ..Host::default()
            };
            subject(Values::of(&params).unwrap(), &host).map(|commit| commit.requirements().notes)
        };
        assert!(on("macos").unwrap()[0].contains("16 KiB"));
        assert!(matches!(on("linux"), Err(Fault::Unsupported(_))));
    }
}

//! The loop device and the processes that a running rig owns.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Child;

use crate::common::drive::wait_until;

pub struct Possessions {
    device: PathBuf,
    /// Changes whenever the device is attached or detached.
    sequence: String,
    children: Vec<PathBuf>,
}

impl Possessions {
    pub fn once_mounted(owner: &Child) -> Possessions {
        let entries = |dir: String| {
            fs::read_dir(dir)
                .unwrap()
                .flatten()
                .map(|entry| entry.path())
        };
        let mut name = None;
        wait_until("a mount", || {
            let mut tables = entries(format!("/proc/{}/task", owner.id()))
                .filter_map(|thread| fs::read_to_string(thread.join("mounts")).ok());
            name = tables.find_map(|table| {
                let ours = table.split_once("\nmodeldrive ")?.1;
                Some(ours.split_once("\n/dev/")?.1.split(' ').next()?.to_owned())
            });
            name.is_some()
        });
        let device = Path::new("/sys/block").join(name.unwrap());
        let parent = format!("\nPPid:\t{}\n", owner.id());
        let children: Vec<PathBuf> = entries("/proc".to_owned())
            .map(|process| process.join("status"))
            .filter(|status| fs::read_to_string(status).is_ok_and(|text| text.contains(&parent)))
            .collect();
        assert!(!children.is_empty());
        let sequence = fs::read_to_string(device.join("diskseq")).unwrap();
        Possessions {
            device,
            sequence,
            children,
        }
    }

    #[track_caller]
    pub fn assert_released(&self) {
        wait_until("the loop device to detach", || {
            !self.device.join("loop").exists()
                || fs::read_to_string(self.device.join("diskseq")).unwrap() != self.sequence
        });
        let running = |status: &PathBuf| {
            fs::read_to_string(status).is_ok_and(|text| !text.contains("State:\tZ"))
        };
        wait_until("its processes to end", || {
            !self.children.iter().any(running)
        });
    }
}

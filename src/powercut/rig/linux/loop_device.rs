//! A loop device of our own.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::open_read_write;
use crate::powercut::rig::Setup;
use crate::sys::mounting;

pub(super) struct LoopDevice {
    /// Holding it open keeps it attached.
    pub file: File,
    pub path: PathBuf,
    queue: PathBuf,
    /// The flag outlives the attachment on older kernels, so it is put back.
    was_rotational: Option<String>,
}

impl LoopDevice {
    /// `spare_dir` takes the device's node when `/dev` has none, as in a container.
    pub fn attach(backing: &File, setup: Setup, spare_dir: &Path) -> io::Result<Self> {
        let control = open_read_write(Path::new("/dev/loop-control"))?;
        let mut races_left = 100;
        let (name, path, file) = loop {
            let name = format!("loop{}", mounting::free_loop_number(&control)?);
            let path = node(&name, spare_dir)?;
            let file = open_read_write(&path)?;
            match mounting::attach_loop(&file, backing, setup.sector_size) {
                Err(error) if error.raw_os_error() == Some(libc::EBUSY) && races_left > 0 => {
                    races_left -= 1;
                    std::thread::sleep(std::time::Duration::from_millis(5));
                }
                attached => break attached.map(|()| (name, path, file))?,
            }
        };
        let mut device = LoopDevice {
            file,
            path,
            queue: Path::new("/sys/block").join(&name).join("queue"),
            was_rotational: None,
        };
        // No flush would arrive, and every method would be blamed for it.
        if fs::read_to_string(device.queue.join("write_cache"))?.trim() != "write back" {
            return Err(io::Error::other(format!(
                "{name} has been set to pass on no flushes"
            )));
        }
        if let Some(rotational) = setup.rotational {
            let flag = device.queue.join("rotational");
            device.was_rotational = Some(fs::read_to_string(&flag)?);
            fs::write(flag, u8::from(rotational).to_string())?;
        }
        Ok(device)
    }
}

impl Drop for LoopDevice {
    fn drop(&mut self) {
        if let Some(flag) = &self.was_rotational {
            let _ = fs::write(self.queue.join("rotational"), flag);
        }
    }
}

fn node(name: &str, spare_dir: &Path) -> io::Result<PathBuf> {
    let (usual, spare) = (Path::new("/dev").join(name), spare_dir.join(name));
    if let Some(path) = [&usual, &spare].into_iter().find(|path| path.exists()) {
        return Ok(path.clone());
    }
    let numbers = fs::read_to_string(format!("/sys/block/{name}/dev"))?;
    let (major, minor) = numbers.trim().split_once(':').unwrap_or_default();
    let number = |text: &str| text.parse().map_err(io::Error::other);
    mounting::make_block_node(&spare, number(major)?, number(minor)?)?;
    Ok(spare)
}

//! The directory of `trace --out`.

use std::path::{Path, PathBuf};

use super::out_dir::{OutDir, REPORT_FILE, cannot_keep_results, remove_if_there};
use super::ownership;
use crate::support::failure::Result;
use crate::support::file_kind::FileKind;

pub(crate) struct TraceDir {
    pub page: PathBuf,
    pub json: PathBuf,
    pub matrix: PathBuf,
    _dir: OutDir,
}

impl TraceDir {
    /// Refuses a directory where a file would be lost.
    pub fn claim(out: &Path) -> Result<Self> {
        let claimed = TraceDir {
            _dir: OutDir::create_without_record(Some(out))?,
            page: out.join(REPORT_FILE),
            json: out.join("trace.json"),
            matrix: out.join("matrix.toml"),
        };
        for (path, kind) in [
            (&claimed.json, FileKind::TraceResult),
            (&claimed.matrix, FileKind::Matrix),
        ] {
            ownership::may_replace(path, kind).map_err(|why| cannot_keep_results(out, why))?;
        }
        Ok(claimed)
    }

    /// With `None` an earlier trace's is removed, since it does not belong with the other files.
    pub fn set_matrix(&self, text: Option<&str>) -> Result<()> {
        match text {
            Some(text) => super::write(&self.matrix, FileKind::Matrix, text),
            None => super::may_write(&self.matrix, FileKind::Matrix)
                .and_then(|()| remove_if_there(&self.matrix)),
        }
    }
}

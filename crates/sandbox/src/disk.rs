//! How much of the disk a home takes.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt as _;
use std::path::Path;

use bytesize::ByteSize;
use walkdir::WalkDir;

use crate::Home;

/// Kept free for the receipts.
const SPARE_BYTES: u64 = 256 << 20;
/// What an empty file counts for, since inodes run out too.
const ENTRY_BYTES_MIN: u64 = 1024;
/// Left beside a home that holds too much, so that others need not be measured as they start.
const MARK: &str = "too-large";

pub(crate) fn is_nearly_full(path: &Path) -> bool {
    rustix::fs::statvfs(path).is_ok_and(|disk| disk.f_bavail * disk.f_frsize < SPARE_BYTES)
}

/// Fails with a folder that is closed to us, which could hold any amount.
fn size_of(folder: &Path) -> Result<u64, walkdir::Error> {
    let has_gone =
        |why: &io::Error| matches!(why.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
    let mut counted = HashSet::new();
    let entries = WalkDir::new(folder).into_iter().map(|entry| entry?.metadata());
    let sizes = entries.map(|entry| match entry {
        Ok(entry) if entry.nlink() > 1 && !counted.insert(entry.ino()) => Ok(ENTRY_BYTES_MIN),
        Ok(entry) => Ok((entry.blocks() * 512).max(ENTRY_BYTES_MIN)),
        Err(error) if error.io_error().is_some_and(has_gone) => Ok(0),
        Err(error) => Err(error),
    });
    sizes.sum()
}

/// Gives the bytes in `own` if they are within the limit, and otherwise the limit's terms.
pub(crate) fn measure(own: &Path, bytes_max: u64) -> Result<u64, String> {
    let fault = match size_of(own) {
        Ok(bytes) if bytes <= bytes_max => {
            let _ = std::fs::remove_file(own.join(MARK));
            return Ok(bytes);
        }
        Ok(_) => format!("holds more than {}", ByteSize(bytes_max)),
        Err(error) => {
            let closed = error.path().and_then(|path| path.strip_prefix(own).ok());
            format!("cannot be measured at {}", closed.unwrap_or(Path::new("")).display())
        }
    };
    let _ = std::fs::write(own.join(MARK), "");
    Err(format!("its home {fault} (limits.instance_disk)"))
}

impl Home {
    pub(crate) fn require_room(&self, bytes_max: u64) -> io::Result<()> {
        if self.folder.join(MARK).exists() {
            measure(&self.folder, bytes_max)
                .map_err(|terms| io::Error::new(ErrorKind::QuotaExceeded, terms))?;
        }
        Ok(())
    }
}

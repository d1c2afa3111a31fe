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

/// A folder that is closed to us could hold any amount.
fn size_of(folder: &Path) -> u64 {
    let mut counted = HashSet::new();
    let size = |entry: walkdir::Result<walkdir::DirEntry>| match entry
        .and_then(|one| one.metadata())
    {
        Ok(entry) if entry.nlink() > 1 && !counted.insert(entry.ino()) => ENTRY_BYTES_MIN,
        Ok(entry) => (entry.blocks() * 512).max(ENTRY_BYTES_MIN),
        Err(error) if error.io_error().is_some_and(|why| why.kind() == ErrorKind::NotFound) => 0,
        Err(_) => u64::MAX,
    };
    WalkDir::new(folder).into_iter().map(size).fold(0, u64::saturating_add)
}

/// Gives the bytes in `own` if they are within the limit, and otherwise the limit's terms.
pub(crate) fn measure(own: &Path, bytes_max: u64) -> Result<u64, String> {
    let (bytes, mark) = (size_of(own), own.join(MARK));
    if bytes <= bytes_max {
        let _ = std::fs::remove_file(mark);
        return Ok(bytes);
    }
    let _ = std::fs::write(mark, "");
    Err(format!("its home holds more than {} (limits.instance_disk)", ByteSize(bytes_max)))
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

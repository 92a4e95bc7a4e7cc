//! Tells that a file on disk has changed, without reading it.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    bytes: u64,
    /// Since 1970.
    changed: Duration,
    inode: u64,
}

impl Stamp {
    /// None if no regular file is there.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(Metadata::is_file)?;
        let (changed, inode) = identity(&metadata);
        Some(Self { bytes: metadata.len(), changed, inode })
    }

    /// Whether any write after `time` must give the file another stamp.
    pub fn is_settled_at(&self, time: SystemTime) -> bool {
        // The clock of a file system ticks, and on some only once in two seconds.
        let tick = Duration::from_millis(if self.changed.subsec_nanos() == 0 { 2000 } else { 20 });
        self.changed.saturating_add(tick) < since_1970(time)
    }
}

fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

/// Unlike the time of modification, no program can set the time of the last change of status.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> (Duration, u64) {
    use std::os::unix::fs::MetadataExt;
    (Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32), metadata.ino())
}

#[cfg(not(unix))]
fn identity(metadata: &Metadata) -> (Duration, u64) {
    (metadata.modified().map_or(Duration::MAX, since_1970), 0)
}

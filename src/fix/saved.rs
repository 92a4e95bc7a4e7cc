//! A file's bytes, before and after its fixes.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

use super::{Change, spliced};

pub struct Rewrite {
    pub path: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// `bytes` after sorted changes to their decoded text. Every other byte stays as it is.
pub fn apply(bytes: &[u8], changes: &[Change]) -> Option<Vec<u8>> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let (mut result, body) = (bytes[..mark].to_vec(), &bytes[mark..]);
    if encoding != UTF_8 {
        let text = spliced(&encoding.decode_without_bom_handling_and_without_replacement(body)?, 0, changes);
        let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        result.extend(text.encode_utf16().flat_map(order));
        return Some(result);
    }
    // Where each run of valid bytes starts, in the decoded text and in the file.
    let mut runs = vec![(0, 0)];
    for chunk in body.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()) {
        let (decoded, saved) = runs[runs.len() - 1];
        let valid = chunk.valid().len();
        runs.push((decoded + valid + char::REPLACEMENT_CHARACTER.len_utf8(), saved + valid + chunk.invalid().len()));
    }
    let saved_offset = |offset: usize| {
        let (decoded, saved) = runs[runs.partition_point(|&(start, _)| start <= offset) - 1];
        saved + offset - decoded
    };
    let mut done = 0;
    for change in changes {
        result.extend(body.get(done..saved_offset(change.range.start))?);
        result.extend(change.text.as_bytes());
        done = saved_offset(change.range.end);
    }
    result.extend(body.get(done..)?);
    Some(result)
}

impl Rewrite {
    /// Replaces the file in one step, so that it is always wholly old or wholly new.
    pub fn save(&self) -> io::Result<()> {
        let path = fs::canonicalize(&self.path)?;
        let metadata = OpenOptions::new().write(true).open(&path)?.metadata()?;
        let mut file =
            tempfile::Builder::new().prefix(".acclint-").tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        file.as_file_mut().write_all(&self.new)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and only a member may give it to a group.
            let _ = fchown(file.as_file(), Some(metadata.uid()), None);
            let _ = fchown(file.as_file(), None, Some(metadata.gid()));
        }
        file.as_file().set_permissions(metadata.permissions())?;
        file.as_file().sync_all()?;
        if fs::read(&path)? != self.old {
            return Err(io::Error::other("it changed while acclint was running"));
        }
        file.persist(&path).map(drop).map_err(|failure| failure.error)
    }

    /// A unified diff, with `name` for the file.
    pub fn diff(&self, name: &str) -> io::Result<Vec<u8>> {
        let mut diff = format!("--- {name}\n+++ {name}\n").into_bytes();
        similar::TextDiff::from_lines(&self.old[..], &self.new[..]).unified_diff().to_writer(&mut diff)?;
        Ok(diff)
    }
}

//! Trace files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use acclint_trace::{EXTENSION, Event, MAGIC, Outcome, VERSION, Wire};

use super::symbols::Symbols;
use crate::project::Error;

const HEAD_BYTES: u64 = MAGIC.len() as u64 + 1;

pub struct Trace {
    pub path: PathBuf,
    input: BufReader<File>,
    /// The file ended before the zero byte that ends a trace.
    pub truncated: bool,
}

impl Trace {
    /// Gives `None` for a file of another kind.
    pub fn open(path: &Path) -> io::Result<Option<Self>> {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let mut input = BufReader::with_capacity(1 << 16, File::open(path)?);
        let mut head = Vec::new();
        input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        match head.strip_prefix(MAGIC) {
            Some(&[version]) if version > VERSION => Err(io::Error::other(format!(
                "the trace has version {version}, and this acclint reads up to version {VERSION}; upgrade acclint"
            ))),
            None if !(MAGIC.starts_with(&head) && is_trace_name(path)) => Ok(None),
            _ => Ok(Some(Self { path: path.to_owned(), input, truncated: false })),
        }
    }

    pub fn next_event(&mut self) -> io::Result<Option<Event>> {
        if self.input.fill_buf()?.first() == Some(&0) {
            return Ok(None);
        }
        match Event::take(&mut self.input) {
            Ok(event) => Ok(Some(event)),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                self.truncated = true;
                Ok(None)
            }
            Err(error) if error.kind() == ErrorKind::InvalidData => Err(damaged(error)),
            Err(error) => Err(error),
        }
    }
}

pub fn damaged(what: impl std::fmt::Display) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("the trace is damaged: {what}"))
}

fn is_trace_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

/// The traces in `folder` whose names start with `prefix`, sorted.
pub fn trace_files(folder: &Path, prefix: &str) -> Result<Vec<PathBuf>, Error> {
    let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut files: Vec<PathBuf> = (entries.map_err(|error| Error::in_file(folder, error))?.into_iter())
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()))
        .map(|entry| entry.path())
        .filter(|path| is_trace_name(path))
        .collect();
    files.sort();
    Ok(files)
}

/// Puts the source lines and the outcome into each trace, so that it reads without the program.
/// They go in front, where a cut spares them.
pub fn seal(paths: &[PathBuf], outcome: Outcome) -> Result<(), Error> {
    let mut symbols = Symbols::default();
    paths.iter().try_for_each(|path| seal_one(path, outcome, &mut symbols).map_err(|error| Error::in_file(path, error)))
}

fn seal_one(path: &Path, outcome: Outcome, symbols: &mut Symbols) -> io::Result<()> {
    let mut trace = Trace::open(path)?.ok_or_else(|| damaged("it has no header"))?;
    let mut head = [&MAGIC[..], &[VERSION]].concat();
    Event::Ended { outcome }.put(&mut head);
    let mut callers = 0..;
    while let Some(event) = trace.next_event()? {
        if let Event::Caller { caller } = event {
            Event::Located { caller: callers.next().unwrap_or(0), place: symbols.place(&caller) }.put(&mut head);
        }
    }
    // The zero byte at the end goes along.
    let length = (trace.input.stream_position()? + 1).saturating_sub(HEAD_BYTES);
    trace.input.seek(io::SeekFrom::Start(HEAD_BYTES))?;
    let mut sealed = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    sealed.as_file().set_permissions(path.metadata()?.permissions())?;
    sealed.write_all(&head)?;
    io::copy(&mut trace.input.take(length), sealed.as_file_mut())?;
    sealed.persist(path)?;
    Ok(())
}

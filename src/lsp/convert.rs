//! URIs and UTF-16 positions.

use std::path::{Path, PathBuf};

use gen_lsp_types::{Position, Range, Uri};

use crate::project::resolve;
use crate::report::encode_path;

pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let path = uri.0.strip_prefix("file:")?;
    let path = path.strip_prefix("//localhost").or_else(|| path.strip_prefix("//")).unwrap_or(path);
    let path = percent_encoding::percent_decode_str(path).decode_utf8().ok()?;
    Some(resolve(Path::new(&match path.strip_prefix('/') {
        Some(with_drive) if cfg!(windows) => with_drive.to_owned(),
        Some(_) => path.into_owned(),
        None => format!("//{path}"),
    })))
}

pub fn to_uri(path: &Path) -> Uri {
    let path = path.to_string_lossy();
    let path = if cfg!(windows) { format!("/{}", path.replace('\\', "/")) } else { path.into_owned() };
    Uri(format!("file://{}", encode_path(&path)))
}

/// A text's lines as the protocol counts them, for which a lone CR ends one too.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        Self { text, starts: std::iter::once(0).chain(ends.map(|at| at + 1)).collect() }
    }

    /// A position past the end of its line or of the text stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let mut units = 0;
        let beyond = self.text[start..].char_indices().find(|&(_, character)| {
            units += character.len_utf16();
            units > position.character as usize || character == '\r' || character == '\n'
        });
        beyond.map_or(self.text.len(), |(at, _)| start + at)
    }

    pub fn offsets(&self, range: Range) -> std::ops::Range<usize> {
        let start = self.offset(range.start);
        start..self.offset(range.end).max(start)
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        Position { line: line as u32, character: self.text[self.starts[line]..offset].encode_utf16().count() as u32 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_utf_16_units_and_every_line_end() {
        let text = "a\r\né😀x\ry\n";
        let lines = Lines::new(text);
        for (letter, line, character) in [('a', 0, 0), ('x', 1, 3), ('y', 2, 0)] {
            let (offset, position) = (text.find(letter).unwrap(), Position { line, character });
            assert_eq!((lines.position(offset), lines.offset(position)), (position, offset));
        }
        assert_eq!(lines.offset(Position { line: 0, character: 9 }), 1);
        assert_eq!(lines.offset(Position { line: 9, character: 0 }), text.len());
    }

    #[test]
    fn a_path_survives_its_uri() {
        let path = resolve(&std::env::temp_dir()).join("é 100%#?.c");
        assert_eq!(to_path(&to_uri(&path)), Some(path));
    }
}

//! The C preprocessor, for all three languages.

use std::ops::Range;

use super::{BuildOptions, Configuration, FileId, Files, Includes, Language, MappedText, Span};

/// A limit that the text passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limit {
    pub span: Span,
    /// One sentence that names the limit, without a full stop.
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Preprocessed {
    /// Without `#` lines and the arms not taken. Fortran keeps its comments, columns and line
    /// ends (`\r` too). In C each pragma stands alone on one line that starts with `#`.
    pub text: MappedText,
    /// The files included, directly or not.
    pub includes: Vec<FileId>,
    /// The offsets in `text` where an include was not found that could declare anything.
    pub missing_includes: Vec<usize>,
    /// Sorted, disjoint ranges of `text` from arms that nothing settles and that hold no directive.
    pub doubtful: Vec<Range<usize>>,
    /// Each limit passed, with the offset in `text` where something is left out for it.
    pub limits: Vec<(usize, Limit)>,
    /// An `#error` was reached.
    pub has_error: bool,
}

#[derive(Clone, Copy)]
pub struct Preprocessor<'a> {
    pub files: &'a Files,
    pub includes: &'a Includes,
    pub options: &'a BuildOptions,
    pub configuration: &'a Configuration,
}

impl Preprocessor<'_> {
    /// A file that cannot be read gives empty text.
    pub fn file(&self, file: FileId, _language: Language) -> Preprocessed {
        let text = self.files.text(file).map_or("", |text| text.as_str());
        Preprocessed { text: MappedText::of_file(file, text), ..Preprocessed::default() }
    }

    /// Like [`Self::file`], for text that an earlier step made from `file`.
    pub fn text(&self, text: MappedText, _file: FileId, _language: Language) -> Preprocessed {
        Preprocessed { text, ..Preprocessed::default() }
    }
}

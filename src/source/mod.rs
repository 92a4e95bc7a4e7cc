//! Turns a file into text that parses cleanly, with a map back to what the user wrote.

mod build;
mod files;
mod includes;
mod language;
mod mapped;
mod preprocess;
mod span;

pub use build::{BuildOptions, Configuration, SourceForm};
pub use files::{Files, Position, ReadError, Text};
pub use includes::Includes;
pub use language::Language;
pub use mapped::MappedText;
pub use preprocess::{Limit, Preprocessed, Preprocessor};
pub use span::{FileId, Span};

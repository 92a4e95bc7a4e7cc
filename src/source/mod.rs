//! Turns a file into text that parses cleanly, with a map back to what the user wrote.

mod build;
mod files;
mod language;
mod span;

pub use build::{BuildOptions, Configuration, SourceForm};
pub use files::{Files, Position, ReadError, Text};
pub use language::Language;
pub use span::{FileId, Span};

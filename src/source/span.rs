//! Places in the files as the user wrote them.

use serde::{Deserialize, Serialize};

/// A file in [`Files`](super::Files). Its number depends on timing, so never order output by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileId(pub u32);

/// A byte range of a file's decoded [`Text`](super::Text).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
    /// A macro produced the code, so the range shows the macro's use and must not be edited.
    pub from_macro: bool,
}

impl Span {
    pub fn new(file: FileId, start: u32, end: u32) -> Self {
        Self { file, start, end, from_macro: false }
    }

    /// All of a file, however long.
    pub fn whole(file: FileId) -> Self {
        Self::new(file, 0, u32::MAX)
    }

    /// Whether the two overlap or meet.
    pub fn touches(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.end && other.start <= self.end
    }

    /// The smallest span over both, or `self` when `other` lies in another file.
    pub fn to(self, other: Span) -> Span {
        if self.file != other.file {
            return self;
        }
        Span {
            file: self.file,
            start: self.start.min(other.start),
            end: self.end.max(other.end),
            from_macro: self.from_macro || other.from_macro,
        }
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    /// The empty span just after this one.
    pub fn after(self) -> Span {
        Span { start: self.end, ..self }
    }
}

//! Text put together from pieces of files, with a map back to them.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use super::{FileId, Span};

/// How many inner segments [`MappedText::span`] looks at, which keeps it constant in time.
const INNER_SEGMENTS: usize = 24;

/// A run of text that lasts until the next segment's offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Segment {
    offset: u32,
    origin: Span,
    /// The run matches `origin` byte for byte. Otherwise each of its bytes stands for all of `origin`.
    verbatim: bool,
}

impl Segment {
    /// The origin of the bytes `start..end`, which lie in this segment.
    fn part(&self, start: usize, end: usize) -> Span {
        if !self.verbatim {
            return self.origin;
        }
        let shift = |offset: usize| self.origin.start + (offset as u32 - self.offset);
        Span { start: shift(start), end: shift(end), ..self.origin }
    }
}

#[derive(Clone, Debug, Default)]
pub struct MappedText {
    text: String,
    segments: Vec<Segment>,
    /// The segment of another text that was last appended. The next append most often starts near it.
    bookmark: usize,
}

impl PartialEq for MappedText {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, &self.segments) == (&other.text, &other.segments)
    }
}

impl Eq for MappedText {}

impl Hash for MappedText {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.text, &self.segments).hash(state);
    }
}

impl MappedText {
    /// The whole text of `file`.
    pub fn of_file(file: FileId, text: &str) -> Self {
        let mut mapped = Self::default();
        mapped.push_verbatim(text, file, 0);
        mapped
    }

    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ..Self::default() }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Appends text that stands at byte `start` of `file`.
    pub fn push_verbatim(&mut self, text: &str, file: FileId, start: u32) {
        self.push(text, Span::new(file, start, start + text.len() as u32), true);
    }

    /// Appends made-up text, all of which stands for `origin`.
    pub fn push_at(&mut self, text: &str, origin: Span) {
        self.push(text, origin, false);
    }

    /// Appends made-up text that stands for the empty place after what came before.
    pub fn push_filler(&mut self, text: &str) {
        self.push_at(text, self.span(self.len()..self.len()));
    }

    /// Appends a range of `other`, with its origins.
    pub fn append(&mut self, other: &MappedText, range: Range<usize>) {
        let mut start = range.start;
        let mut index = other.segment_from(self.bookmark, start);
        while start < range.end {
            let end = other.segments.get(index + 1).map_or(range.end, |next| range.end.min(next.offset as usize));
            let segment = &other.segments[index];
            self.push(&other.text[start..end], segment.part(start, end), segment.verbatim);
            (start, self.bookmark) = (end, index);
            index += 1;
        }
    }

    pub fn slice(&self, range: Range<usize>) -> MappedText {
        let mut slice = Self::with_capacity(range.len());
        slice.append(self, range);
        slice
    }

    pub fn truncate(&mut self, len: usize) {
        self.text.truncate(len);
        self.segments.truncate(self.segments.partition_point(|segment| (segment.offset as usize) < len));
    }

    /// Replaces the bytes at `start` with as many others, keeping their origins.
    pub fn overwrite(&mut self, start: usize, text: &str) {
        self.text.replace_range(start..start + text.len(), text);
    }

    /// Overwrites a range with spaces.
    pub fn blank(&mut self, range: Range<usize>) {
        self.overwrite(range.start, &" ".repeat(range.len()));
    }

    /// Where the user wrote a range. It is `from_macro` if a macro made its first or last byte, or
    /// if it joins several arguments of one.
    pub fn span(&self, range: Range<usize>) -> Span {
        let end = range.end.min(self.len());
        let start = range.start.min(end);
        let first = self.segment_at(start);
        let Some(segment) = self.segments.get(first) else { return Span::default() };
        let next = self.segments.get(first + 1).map_or(usize::MAX, |next| next.offset as usize);
        if end <= next {
            let span = segment.part(start, end);
            return if start == self.len() { span.after() } else { span };
        }
        let last = self.segment_at(end - 1);
        let ends = segment.part(start, start + 1).to(self.segments[last].part(end - 1, end));
        let inner = self.segments[first + 1..last].iter().take(INNER_SEGMENTS).map(|segment| segment.origin);
        inner.filter(|origin| origin.from_macro && !ends.contains(*origin)).fold(ends, Span::to)
    }

    fn segment_at(&self, offset: usize) -> usize {
        self.segments.partition_point(|segment| segment.offset as usize <= offset).saturating_sub(1)
    }

    /// Like [`Self::segment_at`], but quick if the answer is `guess` or soon after it.
    fn segment_from(&self, guess: usize, offset: usize) -> usize {
        let nearby = self.segments.iter().skip(guess).take(4);
        match nearby.take_while(|segment| segment.offset as usize <= offset).count() {
            passed @ 1..4 => guess + passed - 1,
            _ => self.segment_at(offset),
        }
    }

    /// Gives back the room that it has not used.
    pub fn shrink(&mut self) {
        self.text.shrink_to_fit();
        self.segments.shrink_to_fit();
    }

    fn push(&mut self, text: &str, origin: Span, verbatim: bool) {
        if text.is_empty() {
            return;
        }
        let offset = self.text.len() as u32;
        self.text.push_str(text);
        // A verbatim segment keeps only its start, so that equal texts have equal maps.
        let origin = if verbatim { Span { end: origin.start, ..origin } } else { origin };
        let continues = self
            .segments
            .last()
            .is_some_and(|last| last.verbatim == verbatim && last.part(offset as usize, offset as usize) == origin);
        if !continues {
            self.segments.push(Segment { offset, origin, verbatim });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: FileId = FileId(3);

    #[test]
    fn a_slice_keeps_its_origins() {
        let mut text = MappedText::default();
        text.push_verbatim("copyin(a, ", FILE, 10);
        text.push_filler(" ");
        text.push_verbatim("b)", FILE, 40);
        let slice = text.slice(7..13);
        assert_eq!(slice.as_str(), "a,  b)");
        assert_eq!(slice.span(0..1), Span::new(FILE, 17, 18));
        assert_eq!(slice.span(0..5), Span::new(FILE, 17, 41));
        assert_eq!(slice.span(6..6), Span::new(FILE, 42, 42));
    }

    #[test]
    fn a_range_over_two_arguments_shows_the_whole_macro_use() {
        let invocation = Span { from_macro: true, ..Span::new(FILE, 0, 8) };
        let mut text = MappedText::default();
        text.push_verbatim("a", FILE, 3);
        text.push_at(" > ", invocation);
        text.push_verbatim("b", FILE, 6);
        assert_eq!(text.span(0..1), Span::new(FILE, 3, 4));
        assert_eq!(text.span(0..5), invocation);
    }
}

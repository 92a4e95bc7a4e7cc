//! Blanks after each procedure of a long Fortran file, which take up the change in length of an edit.
//!
//! The analysis knows places by their byte offsets. With slack, the procedures after an edit keep
//! theirs, and so all that is known of them still holds. Trailing blanks change no finding.

use std::path::Path;

use crate::frontend::Frontend;
use crate::source::{Files, Language, line_end, shared_ends};

/// A shorter file is read again in no time.
const LONG_FILE_BYTES: usize = 16 << 10;
const BLANKS: usize = 256;

/// Each offset of a line's end in the editor's text, with the number of blanks before it. Sorted.
#[derive(Default)]
pub struct Slack(Vec<(usize, usize)>);

impl Slack {
    pub fn new(path: &Path, text: &str) -> Self {
        if text.len() < LONG_FILE_BYTES || Language::of(path) != Some(Language::Fortran) {
            return Self::default();
        }
        let mut files = Files::default();
        let file = files.add(path);
        files.set_text(file, Some(text.to_owned()));
        let unit = Frontend::default().unit(&files, file, Language::Fortran, &Default::default(), &Default::default());
        let spans = unit.modules.iter().map(|it| it.span).chain(unit.procedures.iter().map(|it| it.span));
        let end_of_line =
            |at: u32| text[..line_end(text, text.floor_char_boundary(at as usize))].trim_end_matches('\r').len();
        let mut ends: Vec<usize> = spans.filter(|span| span.file == file).map(|span| end_of_line(span.end)).collect();
        ends.sort_unstable();
        ends.dedup();
        Self(ends.into_iter().map(|end| (end, BLANKS)).collect())
    }

    /// Moves with the text from `old` to `new`.
    pub fn follow(&mut self, path: &Path, old: &str, new: &str) {
        let (head, tail) = shared_ends(old, new);
        let (old_end, new_end, count) = (old.len() - tail, new.len() - tail, self.0.len());
        let mut growth = new.len() as isize - old.len() as isize;
        self.0.retain_mut(|(at, blanks)| {
            if *at < head {
                return true;
            }
            let is_kept =
                *at >= old_end && matches!(new.as_bytes()[*at - old_end + new_end..], [] | [b'\r' | b'\n', ..]);
            // Blanks must not part a carriage return from its line feed.
            if !is_kept || new[..*at - old_end + new_end].ends_with('\r') {
                growth -= *blanks as isize;
                return false;
            }
            let taken = growth.min(*blanks as isize);
            (*at, *blanks, growth) = (*at - old_end + new_end, blanks.saturating_add_signed(-taken), growth - taken);
            true
        });
        let spare: usize = self.0.iter().map(|(_, blanks)| blanks).sum();
        let has_grown_long = old.len() < LONG_FILE_BYTES && new.len() >= LONG_FILE_BYTES;
        if has_grown_long || 2 * self.0.len() < count || spare > count * BLANKS + new.len() {
            *self = Self::new(path, new);
        }
    }

    /// The text that the analysis is given.
    pub fn pad(&self, text: &str) -> String {
        let mut padded = String::with_capacity(text.len() + self.0.iter().map(|(_, blanks)| blanks).sum::<usize>());
        let mut copied = 0;
        for &(at, blanks) in &self.0 {
            padded.push_str(&text[std::mem::replace(&mut copied, at)..at]);
            padded.push_str(&" ".repeat(blanks));
        }
        padded + &text[copied..]
    }

    pub fn to_padded(&self, offset: usize) -> usize {
        offset + self.0.iter().take_while(|(at, _)| *at < offset).map(|(_, blanks)| blanks).sum::<usize>()
    }

    pub fn to_plain(&self, mut offset: usize) -> usize {
        for &(at, blanks) in &self.0 {
            if offset <= at + blanks {
                return offset.min(at);
            }
            offset -= blanks;
        }
        offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_moves_nothing_past_its_procedure() {
        let path = Path::new("/project/a.f90");
        let old: String = (0..600).map(|number| format!("subroutine s{number}\r\nx = {number}\r\nend\r\n")).collect();
        let mut slack = Slack::new(path, &old);
        let before = slack.pad(&old);
        for statement in ["x = 7 + é\r\ny = 1\r\n", ""] {
            let new = old.replace("x = 7\r\n", statement);
            slack.follow(path, &old, &new);
            let (after, at) = (slack.pad(&new), new.find("subroutine s8").unwrap());
            assert_eq!(after.find("subroutine s8"), before.find("subroutine s8"));
            assert_eq!(after.find("subroutine s8"), Some(slack.to_padded(at)));
            assert_eq!(slack.to_plain(slack.to_padded(at)), at);
            assert!(after.lines().map(str::trim_end).eq(new.lines()));
            slack.follow(path, &new, &old);
        }
        assert_eq!(slack.pad(&old), before);
    }
}

//! The first statement of a procedure.

use super::classify::TypeText;
use super::scanner::Scanner;

/// A `subroutine`, `function` or `entry` statement.
pub struct Heading<'a> {
    pub name: Scanner<'a>,
    pub is_function: bool,
    pub is_cuda: bool,
    pub ty: Option<TypeText<'a>>,
    /// What follows the name.
    pub rest: Scanner<'a>,
}

impl<'a> Heading<'a> {
    /// Also takes a keyword that runs into the name, which NVHPC accepts in free form too.
    pub fn parse_loosely(text: Scanner<'a>) -> Option<Self> {
        let mut loose = text;
        loose.fixed = true;
        Self::parse(text).or_else(|| Self::parse(loose))
    }

    /// `real function f(x)` is also a declaration in fixed form, so ask only where a procedure may start.
    pub fn parse(mut text: Scanner<'a>) -> Option<Self> {
        const PREFIXES: [&str; 7] = ["pure", "impure", "elemental", "recursive", "non_recursive", "module", "simple"];
        let (mut is_cuda, mut ty) = (false, None);
        loop {
            let is_function = text.heading_keyword("function");
            if is_function || text.heading_keyword("subroutine") || text.keyword("entry") {
                // In old code the length follows the name: `character function f*8(x)`.
                let name = text.word()?;
                if text.eat("*") {
                    text.digits().or_else(|| text.group());
                }
                return (!is_function || text.peek() == b'(' || ty.is_none()).then_some(Self {
                    name,
                    is_function,
                    is_cuda,
                    ty,
                    rest: text,
                });
            }
            if let Some(found) = text.type_text() {
                ty = Some(found);
            } else if text.keyword("attributes") {
                is_cuda |= text.group()?.words().any(|word| word.to_name() != "host");
            } else if !PREFIXES.iter().any(|prefix| text.keyword(prefix)) {
                // A macro that we were not given.
                let length = text.strict().word()?.rest().len();
                text.skip(length);
                text.group();
            }
        }
    }
}

impl Scanner<'_> {
    /// Reads `keyword`, or a macro that is named after it, such as `DEVICE_SUBROUTINE`.
    fn heading_keyword(&mut self, keyword: &str) -> bool {
        let word = self.strict().word().map_or(&[][..], |word| word.rest());
        let last = word.rsplit(|&byte| byte == b'_').next().unwrap_or_default();
        let is_macro = last.len() < word.len() && last.eq_ignore_ascii_case(keyword.as_bytes());
        if is_macro && !{ *self }.keyword(keyword) {
            self.skip(word.len());
            return true;
        }
        self.keyword(keyword)
    }
}

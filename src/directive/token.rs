//! Cuts a directive's text into tokens.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    Quoted,
    /// Punctuation, and Fortran's `.and.` and `.true.`.
    Sign,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub start: usize,
    pub end: usize,
}

const C_PAIRS: [&str; 12] = ["->", "::", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--"];
const FORTRAN_PAIRS: [&str; 5] = ["**", "<=", ">=", "==", "/="];

/// The last token is always an `End`.
pub fn tokenize(text: &str, fortran: bool) -> Vec<Token> {
    let bytes = text.as_bytes();
    let pairs: &[&str] = if fortran { &FORTRAN_PAIRS } else { &C_PAIRS };
    let mut tokens = Vec::with_capacity(text.len() / 3 + 2);
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        if byte.is_ascii_whitespace() {
            at += 1;
            continue;
        }
        let rest = &bytes[at..];
        let (kind, length) = match byte {
            b'0'..=b'9' => (TokenKind::Number, number_length(rest, fortran)),
            b'.' if rest.get(1).is_some_and(u8::is_ascii_digit) => (TokenKind::Number, number_length(rest, fortran)),
            b'.' if fortran => (TokenKind::Sign, dotted_length(rest).unwrap_or(1)),
            b'"' | b'\'' => (TokenKind::Quoted, quoted_length(rest, fortran)),
            _ if is_word_byte(byte) => (TokenKind::Word, rest.iter().take_while(|&&byte| is_word_byte(byte)).count()),
            _ if pairs.iter().any(|pair| rest.starts_with(pair.as_bytes())) => (TokenKind::Sign, 2),
            _ => (TokenKind::Sign, 1),
        };
        tokens.push(Token { kind, start: at, end: at + length });
        at += length;
    }
    let end = tokens.last().map_or(0, |token| token.end);
    tokens.push(Token { kind: TokenKind::End, start: end, end });
    tokens
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

/// The length of the `.name.` that `text` starts with.
fn dotted_length(text: &[u8]) -> Option<usize> {
    let letters = text[1..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    (letters > 0 && text.get(letters + 1) == Some(&b'.')).then_some(letters + 2)
}

fn number_length(text: &[u8], fortran: bool) -> usize {
    let hexadecimal = matches!(text, [b'0', b'x' | b'X', ..]);
    let belongs = |at: usize| match text[at] {
        b'.' => !fortran || dotted_length(&text[at..]).is_none(),
        b'+' | b'-' => !hexadecimal && matches!(text[at - 1] | 0x20, b'e' | b'd') && !text[..at].contains(&b'_'),
        b'\'' => !fortran && text.get(at + 1).is_some_and(u8::is_ascii_digit),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    const LONGEST: usize = 128;
    (1..text.len().min(LONGEST)).find(|&at| !belongs(at)).unwrap_or(text.len().min(LONGEST))
}

fn quoted_length(text: &[u8], fortran: bool) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] {
        at += if text[at] == b'\\' && !fortran { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

//! Tells what kind of statement a line is, from its first words.
//!
//! Fortran reserves no words, so a statement is an assignment if it has that shape, and only
//! otherwise does its first word count.

use super::kind::{Action, Block, Kind, Specification, UnitKind};
use super::scanner::Scanner;

use {Action as A, Specification as S};

const fn spec(specification: Specification) -> Kind {
    Kind::Specification(specification)
}

/// A keyword stands before any other that it starts with.
static KEYWORDS: &[(&str, Kind)] = &[
    ("end if", Kind::Close(Block::If)),
    ("end do", Kind::Close(Block::Do)),
    ("if", Kind::Action(A::If)),
    ("call", Kind::Action(A::Call)),
    ("use", spec(S::Use)),
    ("do", Kind::Open(Block::Do)),
    ("else where", Kind::Arm(Block::Where)),
    ("else if", Kind::Arm(Block::If)),
    ("else", Kind::Arm(Block::If)),
    ("write", Kind::Action(A::Write)),
    ("allocate", Kind::Action(A::Allocate)),
    ("deallocate", Kind::Action(A::Deallocate)),
    ("implicit", spec(S::Implicit)),
    ("return", Kind::Action(A::Return)),
    ("subroutine", Kind::Unit(UnitKind::Procedure)),
    ("function", Kind::Unit(UnitKind::Procedure)),
    ("end subroutine", Kind::End),
    ("end function", Kind::End),
    ("end module", Kind::End),
    ("end submodule", Kind::End),
    ("end program", Kind::End),
    ("end procedure", Kind::End),
    ("end select", Kind::Close(Block::Select)),
    ("end where", Kind::Close(Block::Where)),
    ("end forall", Kind::Close(Block::Forall)),
    ("end associate", Kind::Close(Block::Associate)),
    ("end block data", Kind::End),
    ("end block", Kind::Close(Block::Plain)),
    ("end critical", Kind::Close(Block::Plain)),
    ("end team", Kind::Close(Block::Plain)),
    ("end type", spec(S::EndType)),
    ("end interface", spec(S::EndInterface)),
    ("end enum", spec(S::Irrelevant)),
    ("end file", Kind::Action(A::File)),
    ("end", Kind::End),
    ("case default", Kind::Arm(Block::Select)),
    ("case", Kind::Arm(Block::Select)),
    ("continue", Kind::Action(A::Continue)),
    ("common", spec(S::Common)),
    ("parameter", spec(S::Parameter)),
    ("go to", Kind::Action(A::Goto)),
    ("format", spec(S::Irrelevant)),
    ("read", Kind::Action(A::Read)),
    ("print", Kind::Action(A::Print)),
    ("data", spec(S::Data)),
    ("public", spec(S::Public)),
    ("private", spec(S::Private)),
    ("cycle", Kind::Action(A::Cycle)),
    ("exit", Kind::Action(A::Exit)),
    ("stop", Kind::Action(A::Stop)),
    ("error stop", Kind::Action(A::Stop)),
    ("fail image", Kind::Action(A::Stop)),
    ("select case", Kind::Open(Block::Select)),
    ("select type", Kind::Open(Block::Select)),
    ("select rank", Kind::Open(Block::Select)),
    ("class is", Kind::Arm(Block::Select)),
    ("class default", Kind::Arm(Block::Select)),
    ("rank default", Kind::Arm(Block::Select)),
    ("rank", Kind::Arm(Block::Select)),
    ("type is", Kind::Arm(Block::Select)),
    ("type", spec(S::Type)),
    ("where", Kind::Action(A::Where)),
    ("forall", Kind::Action(A::Forall)),
    ("associate", Kind::Open(Block::Associate)),
    ("block data", Kind::Unit(UnitKind::BlockData)),
    ("block", Kind::Open(Block::Plain)),
    ("critical", Kind::Open(Block::Plain)),
    ("change team", Kind::Open(Block::Plain)),
    ("nullify", Kind::Action(A::Nullify)),
    ("inquire", Kind::Action(A::Inquire)),
    ("open", Kind::Action(A::File)),
    ("close", Kind::Action(A::File)),
    ("rewind", Kind::Action(A::File)),
    ("backspace", Kind::Action(A::File)),
    ("flush", Kind::Action(A::File)),
    ("wait", Kind::Action(A::File)),
    ("pause", Kind::Action(A::Continue)),
    ("sync all", Kind::Action(A::Continue)),
    ("sync images", Kind::Action(A::Continue)),
    ("sync memory", Kind::Action(A::Continue)),
    ("sync team", Kind::Action(A::Continue)),
    ("form team", Kind::Action(A::Continue)),
    ("event post", Kind::Action(A::Continue)),
    ("event wait", Kind::Action(A::Continue)),
    ("assign", Kind::Action(A::AssignLabel)),
    ("contains", Kind::Contains),
    ("entry", Kind::Entry),
    ("program", Kind::Unit(UnitKind::Program)),
    ("module procedure", Kind::Unit(UnitKind::Separate)),
    ("module", Kind::Unit(UnitKind::Module)),
    ("submodule", Kind::Unit(UnitKind::Submodule)),
    ("interface", spec(S::Interface)),
    ("abstract interface", spec(S::Interface)),
    ("equivalence", spec(S::Equivalence)),
    ("namelist", spec(S::Namelist)),
    ("enumerator", spec(S::Enumerator)),
    ("enum", spec(S::Enum)),
    ("generic", spec(S::Generic)),
    ("final", spec(S::Final)),
    ("import", spec(S::Irrelevant)),
    ("sequence", spec(S::Irrelevant)),
    ("intrinsic", spec(S::Irrelevant)),
    ("volatile", spec(S::Irrelevant)),
    ("asynchronous", spec(S::Irrelevant)),
    ("protected", spec(S::Irrelevant)),
    ("contiguous", spec(S::Irrelevant)),
    ("automatic", spec(S::Irrelevant)),
    ("codimension", spec(S::Irrelevant)),
];

const ATTRIBUTES: [&str; 12] = [
    "save",
    "dimension",
    "external",
    "allocatable",
    "pointer",
    "target",
    "optional",
    "intent",
    "value",
    "bind",
    "attributes",
    "static",
];

/// The type keywords. The last three need brackets after them.
const TYPES: [&str; 11] = [
    "real",
    "integer",
    "logical",
    "character",
    "complex",
    "double precision",
    "double complex",
    "byte",
    "procedure",
    "type",
    "class",
];

/// A type as written, such as `real*8` or `type(grid)`.
#[derive(Clone, Copy)]
pub struct TypeText<'a> {
    pub keyword: &'static str,
    /// What is in the brackets, or after the `*`.
    pub parameters: Option<Scanner<'a>>,
    pub starred: bool,
}

impl<'a> Scanner<'a> {
    /// Reads a statement's construct name and keyword. An assignment or a declaration keeps its start.
    pub fn kind(&mut self) -> Kind {
        if self.at_end() {
            return Kind::Action(A::Continue);
        }
        if let Some(action) = self.strict().assignment() {
            return Kind::Action(action);
        }
        self.construct_name();
        let start = *self;
        if { start }.type_text().is_some() {
            return spec(S::Declaration);
        }
        let first = self.peek().to_ascii_lowercase();
        for &(keyword, kind) in KEYWORDS.iter().filter(|(keyword, _)| keyword.as_bytes()[0] == first) {
            if self.keyword(keyword)
                && let Some(kind) = self.confirm(keyword, kind)
            {
                return kind;
            }
            *self = start;
        }
        self.kind_without_keyword()
    }

    /// What a statement that starts with `keyword` is, given the rest of it.
    fn confirm(mut self, keyword: &str, kind: Kind) -> Option<Kind> {
        Some(match kind {
            Kind::Action(action @ (A::If | A::Where | A::Forall)) => {
                self.group()?;
                match action {
                    A::If if self.keyword("then") && self.at_end() => Kind::Open(Block::If),
                    A::Where if self.at_end() => Kind::Open(Block::Where),
                    A::Forall if self.at_end() => Kind::Open(Block::Forall),
                    _ => kind,
                }
            }
            Kind::End | Kind::Contains if matches!(keyword, "end" | "contains") && !self.at_end() => return None,
            Kind::Arm(_) if matches!(keyword, "type is" | "else if" | "case" | "rank") && self.peek() != b'(' => {
                return None;
            }
            Kind::Open(Block::Do) if self.split_once("=").is_some_and(|(_, value)| value.split_once(",").is_none()) => {
                return None;
            }
            // VAX and PGI spell `print` so.
            Kind::Specification(S::Type) if matches!(self.peek(), b'*' | b'0'..=b'9') => Kind::Action(A::Print),
            _ => kind,
        })
    }

    fn kind_without_keyword(mut self) -> Kind {
        if let Some(action) = self.assignment() {
            return Kind::Action(action);
        }
        if ATTRIBUTES.iter().any(|attribute| { self }.keyword(attribute)) {
            return spec(S::Attribute);
        }
        // Its type is a macro that we were not given.
        if self.split_once("::").is_some() {
            return spec(S::Declaration);
        }
        self = self.strict();
        let is_macro = self.word().is_some() && (self.at_end() || self.group().is_some() && self.at_end());
        if is_macro { Kind::Macro } else { Kind::Unknown }
    }

    fn assignment(mut self) -> Option<Action> {
        let is_do = self.rest().get(..2).is_some_and(|start| start.eq_ignore_ascii_case(b"do"));
        self.word()?;
        while self.group().or_else(|| self.enclosed(b'[')).is_some() || self.eat("%") && self.word().is_some() {}
        if self.eat("=>") {
            return Some(A::Point);
        }
        // `do10i=1,5` differs from an assignment only by its comma.
        (self.eat("=") && !(is_do && self.split_once(",").is_some())).then_some(A::Assign)
    }

    /// Reads the `name:` before a construct.
    pub fn construct_name(&mut self) -> Option<Scanner<'a>> {
        let mut ahead = *self;
        let name = ahead.word().filter(|_| ahead.eat(":") && ahead.peek() != b':')?;
        *self = ahead;
        Some(name)
    }

    pub fn type_text(&mut self) -> Option<TypeText<'a>> {
        let mut ahead = *self;
        let first = self.peek().to_ascii_lowercase();
        let keyword = *TYPES.iter().find(|keyword| keyword.as_bytes()[0] == first && ahead.keyword(keyword))?;
        let starred = !matches!(keyword, "type" | "class") && ahead.eat("*");
        let parameters = ahead.group().or_else(|| if starred { ahead.digits() } else { None });
        if parameters.is_none() && matches!(keyword, "type" | "class") {
            return None;
        }
        *self = ahead;
        Some(TypeText { keyword, parameters, starred })
    }
}

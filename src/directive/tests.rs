use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::ir::{ClauseKind, ExprKind, FlawKind};
use crate::source::FileId;

fn read(text: &str, syntax: Syntax) -> (Parsed, Vec<Flaw>) {
    let locate = |range: Range<usize>| Span::new(FileId(0), range.start as u32, range.end as u32);
    let mut flaws = Vec::new();
    (parse(text, syntax, locate(0..text.len()), &locate, &mut flaws), flaws)
}

fn directive(text: &str, syntax: Syntax) -> Directive {
    match read(text, syntax) {
        (Parsed::Directive(directive), flaws) if flaws.is_empty() && !directive.malformed => directive,
        other => panic!("{text}: {other:?}"),
    }
}

const RIGHT: [(&str, Syntax); 14] = [
    ("parallel loop gang(static:*), vector(length: 32) collapse(force:2) reduction(+:s) tile(*,8)", Syntax::C),
    ("data copy(always, zero: a[:n], p->q[0:(size_t)n*sizeof(double)]) if(n > 0 ? x : !y)", Syntax::C),
    ("enter data pcopyin(this[0:1], ns::v[0:v.size()]) async(static_cast<int>(q))", Syntax::C),
    ("wait(devnum: 1 : queues: 2, 3) async", Syntax::C),
    ("routine(ns::f) seq bind(\"g\")", Syntax::C),
    ("cache(readonly: a[i:2])", Syntax::C),
    ("region for parallel local(a[0:n-1])", Syntax::C),
    ("atomic capture", Syntax::C),
    ("UPDATE HOST(A(1:N:2, :)%B) IF(N.GT.1.AND..NOT.DONE) IF_PRESENT", Syntax::FreeForm),
    ("declare create(/block/)", Syntax::FreeForm),
    ("parallelloop gangvector default(present)", Syntax::FreeForm),
    ("data region copyin(a(:size(a, dim=1))) update device(b)", Syntax::FreeForm),
    ("reflected(a)", Syntax::FreeForm),
    ("ker nels pre sent(lo ng)", Syntax::FixedForm),
];

#[test]
fn accepts_what_compilers_accept() {
    for (text, syntax) in RIGHT {
        directive(text, syntax);
    }
    for text in ["end parallel loop", "ENDPARALLEL", "end data region", "end host_data"] {
        assert!(matches!(read(text, Syntax::FreeForm), (Parsed::End { .. }, flaws) if flaws.is_empty()), "{text}");
    }
}

#[test]
fn operands_keep_their_spelling_and_place() {
    let update = directive("update self(Sky%Layer(i)%Depth(1:n))", Syntax::FreeForm);
    let (clause, operand) = update.operands().next().unwrap();
    assert_eq!(clause.kind, ClauseKind::UpdateSelf);
    assert_eq!((operand.symbol.as_str(), operand.text.as_str()), ("Sky%Layer%Depth", "Sky%Layer(i)%Depth(1:n)"));
    assert_eq!((operand.expr.span.start, operand.expr.span.end), (12, 35));
}

#[test]
fn only_the_pgi_dialect_has_upper_bounds_in_c() {
    let subscript = |text| match directive(text, Syntax::C).clauses.remove(0).operands.remove(0).expr.kind {
        ExprKind::Index(_, subscript) => subscript.kind,
        other => panic!("{other:?}"),
    };
    assert!(matches!(subscript("data copy(a[1:n])"), ExprKind::Section { .. }));
    assert!(matches!(subscript("data region copy(a[1:n])"), ExprKind::Range { .. }));
}

#[test]
fn each_mistake_gives_one_flaw() {
    for (text, syntax, message, symbol) in [
        ("data copyout(b[0:n]", Syntax::C, "never closed", Some("b")),
        ("data copy(a[1]([0:8]))", Syntax::C, "expected a name", Some("a")),
        ("data copy(a(0:n))", Syntax::C, "square brackets", Some("a")),
        ("parallel loop present(a,", Syntax::C, "ends where a variable", Some("a")),
        ("paralel loop", Syntax::C, "nearest is `parallel`", None),
        ("data copyinn(a) creat(b)", Syntax::C, "nearest is `copyin`", Some("a")),
        ("enter data copyin(c(1:n), 1)", Syntax::FreeForm, "`1` is not a variable", Some("c")),
        ("enter data (table)", Syntax::FreeForm, "name of a clause", Some("table")),
        ("delete(this%x)", Syntax::FreeForm, "is a clause", Some("this%x")),
        ("end data copyout(j)", Syntax::FreeForm, "takes no clauses", Some("j")),
        ("enter data copyout(a)", Syntax::FixedForm, "not allowed on `enter data`", Some("a")),
        ("update async", Syntax::FreeForm, "does nothing", None),
    ] {
        let (_, flaws) = read(text, syntax);
        assert!(flaws.len() == 1 && flaws[0].message.contains(message), "{text}: {flaws:?}");
        assert_eq!(flaws[0].symbol.map(|name| name.as_str()), symbol, "{text}");
    }
}

#[test]
fn an_unknown_macro_is_no_flaw_and_other_clauses_are_kept() {
    let (Parsed::Directive(directive), flaws) = read("parallel QUEUE(1) copy(a)", Syntax::C) else { panic!() };
    assert!(flaws.is_empty() && directive.malformed && directive.has(ClauseKind::Copy));
}

#[test]
fn deep_nesting_meets_the_limit() {
    for piece in ["(", "-", "a+", "a[", "a."] {
        let (_, flaws) = read(&format!("parallel if({}1)", piece.repeat(5_000)), Syntax::C);
        assert_eq!(flaws[0].kind, FlawKind::Limit, "{piece}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damaged_text_gives_at_most_one_flaw_inside_it(which in 0..RIGHT.len(), cut in 0..100usize, noise in "[ -~é]{0,6}") {
        let (text, syntax) = RIGHT[which];
        let (before, after) = text.split_at(cut.min(text.len()));
        for text in [format!("{before}{noise}"), format!("{before}{noise}{after}")] {
            let (_, flaws) = read(&text, syntax);
            prop_assert!(flaws.len() <= 1 && flaws.iter().all(|flaw| flaw.span.end as usize <= text.len()));
        }
    }
}

use super::{check, lowered, subroutine};
use crate::frontend::testing::{flaws, show, unit_of};
use crate::ir::{Flaw, FlawKind};

#[test]
fn directives_nest() {
    check(&[
        (
            "!$acc data copy(a)\n!$acc parallel loop\ndo i=1,n\n!$acc loop\ndo j=1,n\nend do\nend do\n\
             !$acc end parallel loop\n!$acc update self(a)\n!$acc end data",
            "#data [#parallel [i=1..n [#loop [j=1..n []]]] #update]",
        ),
        ("!$acc kernels loop\ndo 1 i=1,n\n1 continue\n!$acc end loop\nx=1", "#kernels [i=1..n []] x=1"),
        ("!$acc serial\n!$acc atomic\nx=x+1\n!$acc end atomic\n!$acc end serial", "#serial [#atomic x=Add(x 1)]"),
        ("!$acc enter data &\n! why\n!$acc& create(a)\nreal b\n!$acc declare create(b)", "#enter data"),
    ]);
}

#[test]
fn each_misplaced_directive_is_one_flaw() {
    for (code, message) in [
        ("!$acc data copy(a)\nx=1", "this `data` region is never closed by `end data`"),
        ("!$acc end kernels", "this `end kernels` closes no `kernels` region"),
        ("!$acc parallel\n!$acc end kernels", "`end kernels` cannot close a `parallel` region"),
        ("!$acc data\nif (a) then\n!$acc end data\nend if", "this `end data` is not in the same block"),
        ("!$acc data\n!$acc kernels\n!$acc end data\n!$acc end kernels", "this `end kernels` is not in the same block"),
        ("!$acc parallel loop\nx=1\n!$acc end parallel loop", "`parallel loop` must stand right before a `do` loop"),
        ("!$acc paralel\n!$acc end parallel", "`paralel` is not an OpenACC directive"),
        ("!$acc exit data delete(a)\n!$acc delete(b)", "`delete` is a clause"),
        ("!$acc update self(a) &\nx=1", "this `&` continues the directive"),
        ("!acc data copy(a)\n!acc end data", "`!acc` does not start a directive"),
    ] {
        let found = flaws(&unit_of("a.f90", &subroutine(code)));
        assert!(found.len() == 1 && found[0].message.starts_with(message), "{code}: {found:?}");
    }
}

#[test]
fn a_near_miss_is_repaired() {
    let past_72 = format!("{:72}async", "!$acc update self(a)");
    for (name, wrong, right) in [
        ("a.f90", "  !acc update self(a)", "  !$acc update self(a)"),
        ("a.f90", "!$ acc wait", "!$acc wait"),
        ("a.f90", "! $acc wait ! now", "!$acc wait ! now"),
        ("a.f90", "$acc wait", "!$acc wait"),
        ("a.f90", "c$acc wait", "!$acc wait"),
        ("a.F90", "#pragma acc wait", "!$acc wait"),
        ("a.f90", "!$acc update self(a, &\n b)", "!$acc update self(a, &\n !$acc b)"),
        ("a.f90", "!$acc update self(a) &\n!acc async", "!$acc update self(a) &\n!$acc async"),
        ("a.f", "      !$acc wait", "!$acc wait"),
        ("a.f", "!$acc update self(a)\n     & async", "!$acc update self(a)\n!$acc& async"),
        ("a.f", &past_72, "!$acc update self(a)\n!$acc& async"),
    ] {
        let file = |code| format!("      subroutine s\n{code}\n      end\n");
        let mut text = file(wrong);
        let found = flaws(&unit_of(name, &text));
        let [Flaw { kind: FlawKind::Ignored, repair: Some((span, repair)), .. }] = &found[..] else {
            panic!("{wrong}: {found:?}")
        };
        text.replace_range(span.start as usize..span.end as usize, repair);
        assert_eq!(text, file(right));
        assert!(lowered(name, &text).starts_with('#'));
    }
}

#[test]
fn a_comment_is_no_near_miss() {
    for line in
        ["!!$acc wait", "! !$acc wait", "cc$acc wait", "c!$acc wait", "c$$$acc wait", "! acc data", "!acc is the sum"]
    {
        assert_eq!(lowered("a.f", &format!("      subroutine s\n{line}\n      end")), "", "{line}");
    }
}

#[test]
fn spans_cover_continuations_and_leave_out_end_directives() {
    let text = subroutine("!$acc data copy(a, &\n  !$acc b) ! why\n!$acc end data");
    let unit = unit_of("a.f90", &text);
    let spans = show::list(&unit.procedures[0].directives, |span| text[span.start as usize..span.end as usize].into());
    assert_eq!(spans, "!$acc data copy(a, &\n  !$acc b)");
}

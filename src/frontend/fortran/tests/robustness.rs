use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{lowered, subroutine};
use crate::frontend::survey;
use crate::frontend::testing::{Project, flaws, halves};
use crate::ir::FlawKind;
use crate::source::Language;

/// Valid in both source forms.
const SAMPLE: &str = "      subroutine s(a, n)
      use m, only: b => c
      real*8 a(0:n), t /1.5/
      common /c/ u, v(2)
      data k, l /2*3/
! é
!$acc data copy(a(1:n))
!$acc parallel loop
      do 10 i = 1, n
      if (a(i) .gt. 0) a(i) = -f(g%x(i:), 'é;') + [1, 2]
   10 continue
!$acc end data
      select case (n)
      case (1:2)
      read(5, *, end=20) (a(i), i=1,n); goto 20
      end select
   20 return
      end
";

const ODDITIES: &str = "#:def F(x, *y)\n${x[0]}$ @{F(1)}@\n#:enddef\n#:for i in range(2)\n@:F(é, &\n#:endfor\n#if A\n\
    module m\ntype t\ncontains\nend type\ninterface\n!acc wait\n     & 3habc\n\t1é\n!$ x = &\ninclude 'a.f'\nentry e\n";

fn spans_lie_in_the_text(text: &str) {
    survey(text, Language::Fortran);
    for name in ["a.f90", "a.f"] {
        let unit = Project::new(&[(name, text)]).unit(0);
        let repairs = flaws(&unit).into_iter().flat_map(|flaw| [flaw.span, flaw.repair.unwrap_or_default().0]);
        let mut spans = repairs.chain(unit.procedures.iter().map(|it| it.span));
        assert!(spans.all(|span| span.start <= span.end && span.end as usize <= text.len()), "{text}");
        assert!(unit.procedures.iter().all(|it| it.words.is_sorted()));
    }
}

#[test]
fn text_cut_at_any_byte_gives_a_result() {
    halves(SAMPLE).for_each(|half| spans_lie_in_the_text(&half));
}

#[test]
fn what_passes_a_limit_names_it() {
    let nested = |open: &str, close: &str| subroutine(&(open.repeat(20_000) + &close.repeat(20_000)));
    let texts = [
        nested("if (a) then\n", "end if\n"),
        nested("!$acc data\n", "!$acc end data\n"),
        nested("!$acc loop\n", ""),
        nested("#:if True\n", "#:endif\n"),
        subroutine(&format!("x = {}1{}", "-(".repeat(2000), ")".repeat(2000))),
        subroutine(&format!("x = 1{}", "+1".repeat(200_000))),
        subroutine("include 'a.f90'\ninclude 'a.f90'"),
        subroutine("#:def F()\n$:F() + F()\n#:enddef\n$:F()"),
        subroutine(&("#:for i in range(9999)\n".repeat(3) + &"#:endfor\n".repeat(3))),
    ];
    let check = move || {
        for text in texts {
            let found = flaws(&Project::new(&[("a.f90", &text)]).unit(0));
            assert!(
                found.iter().any(|flaw| flaw.kind == FlawKind::Limit && flaw.message.contains("limit")),
                "{text:.60}"
            );
        }
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(check).unwrap().join().unwrap();
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn shuffled_text_gives_a_result(parts in prop::collection::vec((0..SAMPLE.len() + ODDITIES.len(), 1..40usize), 0..24)) {
        let part = |&(start, length): &(usize, usize)| SAMPLE.bytes().chain(ODDITIES.bytes()).skip(start).take(length);
        spans_lie_in_the_text(&String::from_utf8_lossy(&parts.iter().flat_map(part).collect::<Vec<u8>>()));
    }

    #[test]
    fn the_way_a_file_is_saved_changes_nothing(habits in prop::collection::vec(any::<[bool; 4]>(), 18)) {
        let saved = SAMPLE.lines().zip(habits).map(|(line, [upper, tab, blanks, crlf])| {
            let line = if upper { line.to_ascii_uppercase() } else { line.to_owned() };
            let line = if tab { line.replacen("      ", "\t", 1) } else { line };
            line + if blanks { " \t" } else { "" } + if crlf { "\r\n" } else { "\n" }
        });
        let saved: String = saved.collect();
        for name in ["a.f90", "a.f"] {
            prop_assert_eq!(lowered(name, saved.trim_end()), lowered("a.f90", SAMPLE));
        }
    }
}

use super::{check, lowered, subroutine};
use crate::frontend::testing::{show, unit_of};

#[test]
fn expressions_and_simple_statements() {
    check(&[
        ("A(i, 2:n)%B = -x + f(k=1)*2", "a(i 2:n:).b=Add(-x Multiply(f(k=1) 2))"),
        ("class = type(1) ; if = end", "class=type(1) if=end"),
        ("ok = .not. a .and. n.lt.3", "ok=And(!a Less(n 3))"),
        ("p => q(::2)\nnullify(p)\np => null()", "p=>q(::2) p=>Null p=>Null"),
        ("call grid%step(a(1:n+1), dt=dt)\ncall f", "grid.step(a(1:Add(n 1):) dt=dt) f()"),
        ("allocate(real :: a(0:n), g%b(m), source=z, stat=e)", "allocate(a [0:n:] z) allocate(g.b [m] z) io(|e)"),
        ("if (x) deallocate(a, b)", "if x [deallocate(a) deallocate(b)|]"),
        ("call f(%val(p), [point :: a])", "f(val(p) {a})"),
        ("x = 1\nTIMER(a)", "x=1 ?(a)"),
    ]);
}

#[test]
fn blocks() {
    check(&[
        ("if (a) then\nx=1\nelseif (b) then\nx=2\nelse\nx=3\nendif", "if a [x=1|if b [x=2|x=3]]"),
        ("o: do i=1,n,2\ndo while (a)\ncycle o\nexit\nend do\nend do o", "i=1..n:2 [while a [>L0 >L1] L1 L0]"),
        ("do 10 i=1,n\ndo 10, j=1,m\n10 a(i,j)=0\nx=1", "i=1..n [j=1..m [a(i j)=0]] x=1"),
        (
            "select case (k)\ncase default\nx=0\ncase (1, 3:)\nx=1\nend select",
            "if Or(Equal(k 1) GreaterOrEqual(k 3)) [x=1|x=0]",
        ),
        (
            "select type (t => g%f)\ntype is (real)\nx=t\nclass default\nend select",
            "{t:&Unknown=g.f if type is(t real) [x=t|]}",
        ),
        ("associate (u => g%u(:))\nu=0\nend associate", "{u:&Unknown=g.u(::) u=0}"),
        ("block\ninteger :: k\nk=1\nend block", "{k:Integer k=1}"),
        ("where (m)\na=1\nelsewhere\na=2\nend where", "if ?(m) [a=1|a=2]"),
        ("forall (i=1:n, m(i)) a(i)=0", "i=1..n [if m(i) [a(i)=0|]]"),
    ]);
}

#[test]
fn a_long_chain_of_arms_does_not_nest() {
    let arms = "else if (b) then\nx=2\n".repeat(3000);
    let shown = lowered("a.f90", &subroutine(&format!("if (a) then\n{arms}else\nx=3\nend if")));
    assert!(shown.starts_with("{if a [>L0|] if b [x=2 >L0|]") && shown.ends_with("if b [x=2 >L0|] x=3 L0}"));
}

#[test]
fn jumps() {
    check(&[
        ("go to (10, 20) k\n10 x=1\n20 continue\n30 x=2", "if Equal(k 1) [>L0|] if Equal(k 2) [>L1|] L0 x=1 L1 x=2"),
        ("if (k) 1, 1, 2\n1 x=1\n2 return", "if Less(k 0) [>L0|] if Equal(k 0) [>L0|] >L1 L0 x=1 L1 return()"),
        ("call f(a, *9)\nx=1\n9 continue", "f(a ?()) if ?() [>L0|] x=1 L0"),
    ]);
    assert!(lowered("a.f90", &subroutine("5 x=x+1\nif (a) goto 5")).contains("forever"));
}

#[test]
fn input_and_output() {
    check(&[
        ("read(u, *, iostat=e, end=9) n, (a(i), i=1,n)\n9 stop", "io(u|e n) i=1..n [io(|a(i))] if ?() [>L0|] L0 Stop"),
        ("print *, a, b(1)\nprint 10, c\n10 format(1x, a)", "io(a b(1)|) io(c|)"),
        ("character(9) s\nwrite(s, '(i3)') n", "io(Literal(Character, None) n|s)"),
        ("namelist /input/ n, dt\nread(5, input)\nwrite(6, nml=other)", "io(|n dt) io(other|)"),
        ("inquire(file=f, exist=there)", "io(f|there)"),
    ]);
}

#[test]
fn other_offloading_models_are_foreign() {
    check(&[
        ("do concurrent (i=1:n)\na(i)=0\nend do", "foreign [i=1..n [a(i)=0]]"),
        ("!$cuf kernel do <<<*,*>>>\ndo i=1,n\nend do\nx=1", "foreign [i=1..n []] x=1"),
        ("!$omp target map(a)\nx=1\n!$omp end target\n!$omp target update to(a)\nx=2", "foreign [x=1] x=2"),
        ("call k<<<g, 32>>>(a)", "foreign [k(a)]"),
        ("x=1\nGPU_LOOP\ndo i=1,n\nend do", "x=1 ?() foreign [i=1..n []]"),
        ("!$acc parallel loop\ndo concurrent (i=1:n)\nend do", "#parallel [i=1..n []]"),
    ]);
}

#[test]
fn an_entry_is_a_procedure_that_starts_later() {
    let unit = unit_of("a.f90", "subroutine s(a)\na=1\nentry e(b, c)\nb=2\nend");
    let entry = &unit.procedures[1];
    assert_eq!((entry.name.as_str(), entry.body.parameters.len()), ("e", 2));
    assert_eq!(show::block(&entry.body.statements), ">L0 a=1 L0 b=2");
}

#[test]
fn a_syntax_error_costs_one_procedure() {
    for broken in ["x = = 1\nend", "call f(a\nend", "do i=1,n\nend", "end if\nend", "x=1\nnot fortran\nend", "x=1"] {
        let unit = unit_of("a.f90", &format!("subroutine a\nend\nsubroutine b\n{broken}\nsubroutine c\nx=1\nend"));
        let shown = show::list(&unit.procedures, |it| format!("{}:{}", it.name, it.body.syntax_error.is_some()));
        assert_eq!(shown, "a:false b:true c:false", "{broken}");
    }
}

//! What statements, expressions and declarations lower to.

use super::show::{self, list};
use super::unit_of;

/// Each case is the inside of a function and its IR.
fn check(name: &str, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(code, expected)| {
        let unit = unit_of(name, &format!("void f() {{\n{code}\n}}"));
        let body = &unit.procedures[0].body;
        let shown = show::block(&body.statements);
        let is_right = shown == *expected && body.syntax_error.is_none() && body.flaws.is_empty();
        (!is_right).then(|| format!("{code}\n  gives {shown} {:?} {:?}\n", body.syntax_error, body.flaws))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{name}:\n{wrong}");
}

#[test]
fn both_languages_lower_alike() {
    let cases = [
        ("const double *a[3], (*b)[n], *const c = 0;", "a:[3]*Real8 b:*[n]Real8+in c:*Real8+const+in=0"),
        ("static unsigned long n; uint16_t k; long double x;", "n:Integer8+saved k:Integer2 x:Real16"),
        ("double _Complex z; complex float *__restrict__ w;", "z:Complex8 w:*Complex4"),
        ("p = (T *) malloc(sizeof(T) * n + sizeof(a[0]));", "p=as(*T malloc(Add(Multiply(size(T) n) size(a[0]))))"),
        ("x = (n) - 1 + (a) * (b); y = (real)(n); z = -1;", "x=Add(Subtract(n 1) Multiply(a b)) y=as(real n) z=-1"),
        ("s->a.b[i] += ++k; struct S v = {.a = 1, 2};", "(*s).a.b[i] Add=k Add=1 v:S={a=1 2}"),
        ("for (int i = 0; i < n; i++) g(i);", "{i:Integer4 i=0..Subtract(n 1) [g(i)]}"),
        ("for (i = n; 0 <= i; i -= 2) { if (a) break; }", "i=n..0:-2 [{if a [>L0|]}] L0"),
        ("for (i = 0; i < 8; i++) i = g();", "{i=0 while Less(i 8) [i=g() i+1]}"),
        ("for (; p; p = p->next) continue;", "while p [>L0 L0 p=(*p).next]"),
        ("do { g(); } while (0); while (1) return;", "{{g()}} forever [return()]"),
        (
            "switch (k) { case 1: a(); default: b(); break; case 2: c(); }",
            "{if Equal(k 1) [>L1|] if Equal(k 2) [>L3|] >L2 L1 a() L2 b() >L0 L3 c() L0}",
        ),
        ("again: g(); if (a) goto again;", "L0 forever [g() if a [>L1|] >L2 L1] L2"),
        ("if (a)\n#pragma acc data copy(x)\n#pragma acc kernels\nx++;\nelse g();", "if a [#data [#kernels [x+1]]|g()]"),
        ("double (*a)[n] = p; T (*restrict b)[2]; void (*h)();", "a:*[n]Real8=p b:*[2]T h:*Procedure"),
        ("printf(\"%\" PRId64 \"x\", n); noreturn();", "printf(Literal(Character, None) n) noreturn()"),
        ("p = NEW(double *, n);", "p=NEW(double * n)"),
        ("for (int i = 0, m = g(); i != m; ++i);", "{i:Integer4=0 m:Integer4=g() i=0..Subtract(m 1) []}"),
        ("g();\n#pragma acc wait", "g() #wait"),
        ("#pragma acc atomic\nx++;", "#atomic x+1"),
        ("#pragma omp target\nx = 1;\nk<<<1, n>>>(x);", "foreign [x=1] foreign [k(x)]"),
        ("#ifndef X\na();\n#endif\nb();", "~a() b()"),
        ("if (i < 0 || j > (n)) g();", "if Or(Less(i 0) Greater(j n)) [g()|]"),
        (r#"asm volatile("op" : "=r"(n), [k] "+m"(a[1]) : "r"(b) : "cc");"#, "?(a[1] b n=?() a[1]=?())"),
        (r#"__asm__ __volatile__("op" :: "r"(b)); asm(UNKNOWN_TEXT "op" ::: "cc");"#, "?(b)"),
        ("x = va_arg(ap, char *); asm volatile(\"\" ::: \"memory\"); typeof(x) y;", "x=va_arg(ap) y:Unknown"),
        ("ALIGNED(64) double a[2]; double *RESTRICT p;\nCHECK(a)\ng();", "a:[2]Real8 p:*Real8 CHECK(a) g()"),
    ];
    check("a.c", &cases);
    check("a.cpp", &cases);
}

#[test]
fn cpp_lowers() {
    check(
        "a.cpp",
        &[
            (
                "std::vector<T> v(n), w(nx * ny, a[0]), u{1};",
                "v:vector<T>={n} w:vector<T>={Multiply(nx ny) a[0]} u:vector<T>={1}",
            ),
            ("T y(f(x)); T g(int); std::complex<float> z;", "y:T={f(x)} z:Complex4"),
            ("p = new T *[n]; q = new int[n][3]; delete[] p;", "p=new(*T [n] ) q=new([3]Integer4 [n] ) delete(p)"),
            ("x = static_cast<int>(y) + double(z);", "x=Add(as(Integer4 y) as(Real8 z))"),
            ("a::b<T>::c(this->x); o.template g<3>();", "b::c((*this).x) o.g<3>()"),
            ("for (const auto &x : v) throw x;", "x:&Unknown+in in v [Stop]"),
            ("auto l = [&](int i) {\n#pragma acc wait\n};", "l:Unknown=|i:Integer4|{#wait}"),
            ("try { a(); } catch (...) {\n#pragma acc wait\n}", "{a()}"),
            ("delete[] (p); (this->*m)(x); struct C { void (C::*q)(); };", "delete(p) ?(this m)(x)"),
            ("auto l = [](T t = {}) {}; p = new char const *[n];", "l:Unknown=|t:T={}|{} p=new(*Integer1 [n] )"),
            ("const W &t(m.find(k)->second);", "t:&W+in={(*m.find(k)).second}"),
            ("S s(g<char *>(p));", "s:S={g<*Integer1>(p)}"),
            ("if (auto k = g()) a();", "{k:Unknown=g() if k [a()|]}"),
        ],
    );
}

#[test]
fn file_scope_declarations_lower() {
    let unit = unit_of(
        "a.cpp",
        "extern double a[]; double a[4]; enum E { A, B = N, C }; typedef struct { int n; union { float x; }; } S, *P;\n\
         using R = float; __device__ int d; int bad bad bad; std::vector<R> v(n);\n\
         #pragma acc routine seq\nvoid g(R);\n#pragma acc declare create(a)\n",
    );
    let scope = &unit.modules[0].body.scope;
    assert_eq!(
        list(&scope.variables, |it| show::variable(it)),
        "a:[4]Real8 A:Integer4+const=0 B:Integer4+const=N C:Integer4+const=Add(B 1) d:Integer4+device v:vector<R>={n}"
    );
    assert_eq!(list(&scope.aliases, |(name, ty)| format!("{name}={}", show::ty(ty))), "E=Integer4 P=*S R=Real4");
    assert_eq!(list(&scope.records[0].fields, |it| show::variable(it)), "n:Integer4 x:Real4+overlaid");
    assert_eq!(list(&scope.directives, |it| format!("{:?}", it.routine.map(|name| name.as_str()))), "Some(\"g\") None");
    assert!(scope.incomplete);
}

#[test]
fn methods_are_procedures_and_bindings() {
    let unit = unit_of(
        "a.cpp",
        "namespace n { template <class T, int N = 2> class V final : public B<T> { public:\n\
         V(int k) : p{0}, B<T>(k) {} virtual ~V() {}\n#pragma acc routine seq\n\
         T &operator[](int i) const { return p[i]; } bool operator<(V o) { return 1; } operator int() const { return 1; }\n\
         void operator()(int) {} void m(); T *p, *q = 0; static int s; };\n\
         template <class T, int N> void V<T, N>::m() {} namespace { void hidden() {} } }\n\
         template class V<float>; auto l = [](int a) { return a; }; extern \"C\" { int main() {} }",
    );
    assert_eq!(
        list(&unit.procedures, |it| it.name.to_string()),
        "V ~ operator[] operator< operatorint operator() m hidden l main"
    );
    assert!(unit.procedures.iter().all(|it| it.body.syntax_error.is_none()));
    assert!(unit.procedures[..7].iter().all(|it| it.owner == crate::ir::Owner::Class("V".into())));
    let [constructor, _, index, .., method, hidden, _, main] = &unit.procedures[..] else { panic!() };
    assert_eq!(
        list(&constructor.body.initializers, |(name, values)| format!("{name}={}", list(values, show::expr))),
        "p=0 B=k"
    );
    assert!(index.body.is_const && index.body.scope.directives.len() == 1 && hidden.is_local && main.is_main);
    assert_eq!(method.body.template_parameters, ["T", "N"]);
    let module = &unit.modules[0];
    let record = &module.body.scope.records[0];
    assert!(module.directives.is_empty());
    assert_eq!(list(&record.fields, |it| show::variable(it)), "p:*T q:*T=0 s:Integer4+saved");
    assert_eq!(list(&record.bindings, |it| it.name.to_string()), "V ~ operator[] operator< operatorint operator() m");
    assert_eq!((list(&record.bases, |it| show::ty(it)), record.template_parameters.len()), ("B<T>".to_owned(), 2));
}

#[test]
fn old_and_decorated_headings_are_read() {
    for (heading, parameters) in [
        ("f(a, n) double *a; int n;", "a:*Real8 n:Integer4"),
        ("f()", ""),
        ("static struct S *f(const double a[n], ...)", "a:[n]Real8+in"),
        ("int (*f(void))(int)", ""),
        ("API_CALL real __attribute__((cold)) f(real *RESTRICT a)", "a:*real"),
        ("BEGIN(x)\nvoid f(int a) NO_THROW", "a:Integer4"),
    ] {
        let unit = unit_of("a.c", &format!("{heading} {{ return 0; }}"));
        let function = &unit.procedures[0];
        assert_eq!((function.name.as_str(), function.body.syntax_error), ("f", None), "{heading}");
        assert_eq!(list(&function.body.parameters, |it| show::variable(it)), parameters, "{heading}");
    }
}

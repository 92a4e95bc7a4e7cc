use crate::analysis::hazard::HazardKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "missing-section",
    group: "sections",
    severity: Severity::Error,
    summary: "A pointer or assumed-size array in a clause has no length",
    page: r#"## What it does
Reports a C pointer that a clause copies without a section, and a Fortran assumed-size array without
its last upper bound.

## Why it matters
The compiler does not know how much lies behind the name. With GCC the clause moves the pointer
itself and none of the data.

## Example
```c
double *a = malloc(n * sizeof *a);
#pragma acc enter data copyin(a)
```

Use instead:
```c
double *a = malloc(n * sizeof *a);
#pragma acc enter data copyin(a[0:n])
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let HazardKind::MissingSection { origin, assumed_size } = &hazard.kind else { return None };
        let (what, effect) = match assumed_size {
            true => ("an assumed-size array", "most compilers reject this, and the others must guess the size"),
            false => {
                ("a pointer", "what moves depends on the compiler: with GCC it is the pointer, and none of the data")
            }
        };
        let found = RULE.at_clause(origin, format!("`{}` is {what}, and the clause gives no length", origin.symbol));
        let found =
            found.label("how much of it?").storage(hazard).note(effect).rewrite(origin, hazard.section.as_ref(), false);
        Some(if found.help.is_some() { found } else { found.help("give the section that is needed") })
    })
}

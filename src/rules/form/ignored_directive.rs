use crate::ir::FlawKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "ignored-directive",
    group: "form",
    severity: Severity::Warning,
    summary: "A line that looks like a directive but is a comment",
    page: r#"## What it does
Reports text that was meant as a directive and that compilers skip: `!$ acc`, `!acc`, `#pragma
parallel`, a wrong sentinel, or a clause past the last column of fixed form. A directive that is
commented out on purpose, as in `!!$acc`, is left alone.

## Why it matters
The program builds without a word. The loop then runs on the host, or the data never moves.

## Example
```fortran
!acc update self(a)
```

Use instead:
```fortran
!$acc update self(a)
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.flaws(&RULE, FlawKind::Ignored, "the program builds, and runs as if this text were not there")
}

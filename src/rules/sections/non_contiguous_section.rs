use crate::analysis::hazard::HazardKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "non-contiguous-section",
    group: "sections",
    severity: Severity::Error,
    summary: "A mapped section has gaps",
    page: r#"## What it does
Reports a section in a mapping clause that has a stride, or that takes a part of an inner dimension
for several values of an outer one. `update` may have gaps.

## Why it matters
OpenACC maps one block of memory for each operand. GCC rejects the section or maps the wrong bytes.
NVHPC maps the gaps too, so that a second such section is partly present.

## Example
```fortran
!$acc enter data copyin(a(2:n-1, 1:m))
```

Use instead:
```fortran
!$acc enter data copyin(a(:, 1:m))
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let HazardKind::NonContiguous { strided } = &hazard.kind else { return None };
        let label = if *strided { "a stride leaves gaps" } else { "a part of an inner dimension leaves gaps" };
        let found = RULE
            .at(hazard.at.span, format!("this section of `{}` is not contiguous", hazard.symbol))
            .label(label)
            .storage(hazard);
        Some(
            found
                .note("a data clause must name one block of memory; what happens otherwise depends on the compiler")
                .help("map whole rows, and move the part with `update`"),
        )
    })
}

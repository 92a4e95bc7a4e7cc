use crate::analysis::hazard::HazardKind;
use crate::ir::FlawKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "malformed-directive",
    group: "form",
    severity: Severity::Error,
    summary: "A directive that a compiler rejects",
    page: r#"## What it does
Reports bad syntax, a clause on a directive that does not take it, a region that is never closed, a
`loop` with no loop, and an array that `default(none)` leaves without a clause.

## Why it matters
The build fails, but often only the GPU build, which a change may not have been tried with.

## Example
```c
#pragma acc enter data a[0:n]
```

Use instead:
```c
#pragma acc enter data copyin(a[0:n])
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    let mut found = context.flaws(&RULE, FlawKind::Malformed, "an OpenACC compiler rejects this");
    found.extend(context.hazards(|hazard| {
        let HazardKind::Unlisted { directive } = hazard.kind else { return None };
        let message = format!("`{}` is in no data clause, which `default(none)` forbids", hazard.symbol);
        Some(
            RULE.at(hazard.at.span, message)
                .label("used here")
                .see(directive, "in this construct")
                .help("name it in a data clause"),
        )
    }));
    found
}

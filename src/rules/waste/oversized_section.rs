use crate::analysis::hazard::HazardKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "oversized-section",
    group: "waste",
    severity: Severity::Note,
    summary: "A kernel uses half of its section or less",
    page: r#"## What it does
Reports a section on a compute construct of which the kernel touches at most half.

## Why it matters
The rest is allocated, and perhaps copied, for nothing.

## Example
```c
#pragma acc parallel loop copy(a[0:1000])
for (int i = 0; i < 10; i++)
    a[i] += 1;
```

Use instead:
```c
#pragma acc parallel loop copy(a[0:10])
for (int i = 0; i < 10; i++)
    a[i] += 1;
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let HazardKind::Oversized { origin } = &hazard.kind else { return None };
        let found =
            RULE.at_clause(origin, format!("the kernel uses at most half of this section of `{}`", origin.symbol));
        Some(found.label("all of this is mapped").help("map only the part that is used"))
    })
}

use crate::analysis::hazard::HazardKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "section-too-small",
    group: "sections",
    severity: Severity::Error,
    summary: "Device code uses more of an array than is mapped",
    page: r#"## What it does
Compares the indices that a kernel reaches, through its loop bounds, with the section that is
present. It also reports `sizeof` of a pointer as the size in a runtime call, and warns of `a[0:n-1]`
in an `update` or `declare` of `n` elements.

## Why it matters
The kernel reads or writes device memory beyond the section. It faults, or silently uses whatever
lies there, and what it writes never comes back.

## Example
```c
#pragma acc parallel loop copyout(edge[0:n])
for (int i = 0; i <= n; i++)
    edge[i] = i;
```

Use instead:
```c
#pragma acc parallel loop copyout(edge[0:n + 1])
for (int i = 0; i <= n; i++)
    edge[i] = i;
```

## Limits
An access under a condition inside the kernel is not compared, as the condition may keep it in
range.
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let origin = match &hazard.kind {
            HazardKind::TooSmall { origin } => origin,
            HazardKind::Miscounted { origin, size_of_pointer } => {
                let (what, label) = match size_of_pointer {
                    true => ("only the first bytes", "this is the size of the pointer, not of its target"),
                    false => ("all but the last element", "the number after `:` is a length, not the last index"),
                };
                let found = RULE.at_clause(origin, format!("this covers {what} of `{}`", origin.symbol)).label(label);
                return Some(found.storage(hazard).note("the rest is left out").rewrite(
                    origin,
                    hazard.section.as_ref(),
                    false,
                ));
            }
            _ => return None,
        };
        let found = RULE.at_clause(origin, format!("device code uses more of `{}` than is mapped", origin.symbol));
        let found = found.label("only this much is mapped").step(&hazard.at, "this reaches outside it");
        Some(
            found
                .note("the kernel faults with an illegal address, or uses whatever lies next in device memory")
                .rewrite(origin, hazard.section.as_ref(), false),
        )
    })
}

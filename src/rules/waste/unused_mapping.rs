use crate::analysis::hazard::HazardKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Edit, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "unused-mapping",
    group: "waste",
    severity: Severity::Note,
    summary: "A region maps an array that no device code uses",
    page: r#"## What it does
Reports an array that a `data` or compute construct puts on the device, when no device code touches
it before the construct ends.

## Why it matters
It takes device memory and transfer time, and often stands where another array was meant.

## Example
```c
#pragma acc parallel loop copy(a) copyin(b)
for (int i = 0; i < N; i++)
    a[i] += 1;
```

Use instead:
```c
#pragma acc parallel loop copy(a)
for (int i = 0; i < N; i++)
    a[i] += 1;
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let HazardKind::Unused { origin } = &hazard.kind else { return None };
        let found = RULE
            .at_clause(origin, format!("no device code uses `{}` while this region maps it", origin.symbol))
            .label("mapped for nothing");
        Some(found.fix(
            "take it out of the clause".to_owned(),
            false,
            Edit::RemoveOperand { clause: origin.clause, operand: origin.event.span },
        ))
    })
}

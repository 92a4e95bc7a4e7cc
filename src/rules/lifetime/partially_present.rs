use crate::analysis::hazard::HazardKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "partially-present",
    group: "lifetime",
    severity: Severity::Error,
    summary: "A clause names more than the part that is mapped",
    page: r#"## What it does
Reports a clause whose data overlaps a mapping and reaches beyond it.

## Why it matters
The runtime cannot extend a mapping. It stops the program with "partially present" or "already
mapped".

## Example
```fortran
!$acc enter data create(pool(1:512))
!$acc parallel loop create(pool(1:2048))
```

Use instead:
```fortran
!$acc enter data create(pool)
!$acc parallel loop create(pool(1:2048))
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let HazardKind::PartiallyPresent { origin, mapped } = &hazard.kind else { return None };
        let found = RULE
            .at_clause(origin, format!("only a part of `{}` is on the device", origin.symbol))
            .label("this reaches outside the mapped part");
        let found = found
            .clause(mapped, "mapped less here")
            .note("the runtime stops the program, saying that the data is partially present");
        Some(found.help("map all that will be needed at once, or remove the first mapping before this"))
    })
}

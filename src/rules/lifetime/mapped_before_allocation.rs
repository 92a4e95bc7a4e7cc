use crate::analysis::hazard::HazardKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "mapped-before-allocation",
    group: "lifetime",
    severity: Severity::Error,
    summary: "A clause runs before its array is allocated",
    page: r#"## What it does
Reports an allocatable or pointer that a clause maps while it has no storage, when it is then
allocated and not mapped again.

## Why it matters
The clause has nothing to map, and the storage that comes later is not on the device.

## Example
```fortran
!$acc enter data create(table)
allocate(table(n))
```

Use instead:
```fortran
allocate(table(n))
!$acc enter data create(table)
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let HazardKind::MappedBeforeAllocation { origin } = &hazard.kind else { return None };
        let found = RULE
            .at_clause(origin, format!("`{}` is mapped before it is allocated", origin.symbol))
            .label("there is nothing to map yet");
        Some(
            found
                .step(&hazard.at, "it gets its storage here")
                .note("that storage is not on the device")
                .help("move the directive after the allocation"),
        )
    })
}

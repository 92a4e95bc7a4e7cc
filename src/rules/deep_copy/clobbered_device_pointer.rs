use crate::analysis::hazard::HazardKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "clobbered-device-pointer",
    group: "deep copy",
    severity: Severity::Error,
    summary: "Copying a parent overwrites an attached pointer",
    page: r#"## What it does
Reports a transfer of a whole struct while one of its pointers is attached, when that pointer is
followed afterwards on the side that received it.

## Why it matters
The transfer copies the pointer as it is. The device gets a host address, or the host a device
address, and the next use faults.

## Example
```c
tank.inflow = 2;
#pragma acc update device(tank)
```

Use instead:
```c
tank.inflow = 2;
#pragma acc update device(tank.inflow)
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let HazardKind::Clobbered { update } = &hazard.kind else { return None };
        let found = RULE.at_clause(
            update,
            format!("copying all of `{}` overwrites the attached pointer `{}`", update.symbol, hazard.symbol),
        );
        let found =
            found.label("this copies the address too").step(&hazard.at, "the other side's address is followed here");
        Some(found.note("the program faults there").help("copy only the members that changed"))
    })
}

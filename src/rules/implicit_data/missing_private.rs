use crate::analysis::hazard::HazardKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Edit, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "missing-private",
    group: "implicit data",
    severity: Severity::Warning,
    summary: "The rounds of a parallel loop share a scratch array",
    page: r#"## What it does
Reports an array that every round of a parallel loop writes at the same indices and then reads.

## Why it matters
Arrays are shared unless a clause makes them private, so the rounds overwrite each other's values.
The result changes from run to run.

## Example
```c
#pragma acc parallel loop
for (int i = 0; i < n; i++) {
    work[0] = a[i];
    b[i] = work[0] * work[0];
}
```

Use instead:
```c
#pragma acc parallel loop private(work)
for (int i = 0; i < n; i++) {
    work[0] = a[i];
    b[i] = work[0] * work[0];
}
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let HazardKind::MissingPrivate { directive, read } = &hazard.kind else { return None };
        let (symbol, clause) = (hazard.symbol, format!("private({})", hazard.symbol));
        let found = RULE
            .at(*directive, format!("all rounds of this loop share the scratch array `{symbol}`"))
            .label("its rounds run at once");
        let found = found
            .see(hazard.at.span, "each writes the same elements")
            .see(*read, "and reads them back")
            .note("the rounds race, so the result changes from run to run");
        Some(found.fix(format!("add `{clause}`"), false, Edit::AddClause { directive: *directive, clause }))
    })
}

use crate::analysis::hazard::HazardKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "device-use-after-free",
    group: "lifetime",
    severity: Severity::Error,
    summary: "A device buffer is used after it is freed",
    page: r#"## What it does
Reports a buffer from `acc_malloc` or `cudaMalloc` that is freed while queued work uses it, or used
after it was freed.

## Why it matters
The kernel faults with an illegal address, often in a later and innocent launch.

## Example
```c
#pragma acc parallel loop deviceptr(v) async(1)
for (int i = 0; i < n; i++)
    a[i] = v[i];
acc_free(v);
```

Use instead:
```c
#pragma acc parallel loop deviceptr(v) async(1)
for (int i = 0; i < n; i++)
    a[i] = v[i];
#pragma acc wait(1)
acc_free(v);
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let HazardKind::DeviceUseAfterFree { other, in_flight } = &hazard.kind else { return None };
        let (span, symbol) = (hazard.at.span, hazard.symbol);
        let found = if *in_flight {
            let found =
                RULE.at(span, format!("`{symbol}` is freed while a queued kernel still uses it")).label("freed here");
            found
                .storage(hazard)
                .step(other, "nothing has waited for this kernel")
                .insert_before(hazard.at.statement, Some("wait".to_owned()))
        } else {
            RULE.at(span, format!("`{symbol}` is used after it was freed"))
                .label("used here")
                .storage(hazard)
                .step(other, "freed here")
                .help("free it after its last use")
        };
        Some(found.calls(&hazard.at.trail).note("the kernel faults with an illegal address"))
    })
}

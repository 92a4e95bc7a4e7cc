use crate::analysis::hazard::{Form, HazardKind};
use crate::ir::DirectiveKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Edit, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "attach-order",
    group: "deep copy",
    severity: Severity::Error,
    summary: "A member and its parent are mapped, but the pointer is not attached",
    page: r#"## What it does
Reports device code that follows a pointer member when both the parent and the target are present,
but no clause named the member while the parent was.

## Why it matters
The runtime sets the pointer in the device's parent only when the member is mapped after it.
Otherwise the pointer keeps its host address, and the kernel faults.

## Example
```c
#pragma acc enter data copyin(rod.strain[0:n])
#pragma acc enter data copyin(rod)
```

Use instead:
```c
#pragma acc enter data copyin(rod)
#pragma acc enter data copyin(rod.strain[0:n])
```
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let HazardKind::AttachOrder { parent, member } = &hazard.kind else { return None };
        let found =
            RULE.at_clause(member, format!("`{}` is mapped but never attached to `{}`", member.symbol, parent.symbol));
        let found = found
            .label("this does not set the pointer in the device's parent")
            .clause(parent, "copies the parent with a host address in it");
        let found = found
            .step(&hazard.at, "device code follows that address")
            .note("the kernel faults with an illegal address");
        let found = found.help("map the parent first and then the member through it, or add an `attach` clause");
        Some(
            match parent.directive_kind == DirectiveKind::EnterData
                && parent.form != Form::Call
                && member.symbol.starts_with(parent.symbol.as_str())
            {
                true => {
                    let directive = format!("enter data attach({})", member.symbol);
                    found.fix(
                        format!("add `{directive}`"),
                        false,
                        Edit::InsertAfter { statement: parent.directive, directive },
                    )
                }
                false => found,
            },
        )
    })
}

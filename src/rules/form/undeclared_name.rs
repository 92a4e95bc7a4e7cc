use crate::analysis::hazard::HazardKind;
use crate::rules::context::Context;
use crate::rules::{Diagnostic, Edit, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "undeclared-name",
    group: "form",
    severity: Severity::Error,
    summary: "A clause names a variable that does not exist",
    page: r#"## What it does
Reports a name in a clause that nothing declares and no statement of the procedure uses.

## Why it matters
A build without OpenACC never reads the clause, so a rename leaves it behind. Under Fortran's
implicit typing the name becomes a new scalar, and the array that was meant never moves.

## Example
```c
double *speed = load();
#pragma acc enter data copyin(velocity[0:n])
```

Use instead:
```c
double *speed = load();
#pragma acc enter data copyin(speed[0:n])
```

## Limits
In Fortran it is silent when a missing module or include file could declare the name. In C it is
silent for names in capitals that a build could define as macros.
"#,
    check: Some(check),
};

fn check(context: &Context) -> Vec<Diagnostic> {
    context.hazards(|hazard| {
        let HazardKind::Undeclared { similar } = &hazard.kind else { return None };
        let found =
            RULE.at(hazard.at.span, format!("`{}` is not declared here", hazard.symbol)).label("no such variable");
        let found =
            found.note("the compiler rejects the clause or, under implicit typing, takes the name for a new scalar");
        Some(match similar {
            Some(name) => found.fix(
                format!("write `{name}`"),
                false,
                Edit::Replace { span: hazard.at.span, text: name.to_string() },
            ),
            None => found,
        })
    })
}

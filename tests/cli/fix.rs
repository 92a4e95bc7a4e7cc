//! `--fix` and `--diff`.

use std::fs;

use crate::scratch::{Scratch, WRONG, right};

#[test]
fn fixes_once_and_only_in_the_paths_given() {
    let project = Scratch::new(&[("a.c", WRONG), ("b.c", &WRONG.replace("total", "other"))]);
    for fixed in [1, 0] {
        let run = project.check("--fix a.c");
        assert_eq!((run.code, run.json()["summary"]["fixed"].as_u64()), (0, Some(fixed)));
        assert_eq!(project.read("a.c"), right());
    }
    assert_eq!(project.findings("").len(), 1);
}

#[test]
fn keeps_every_other_byte() {
    let saved =
        |text: &str| [b"\xef\xbb\xbf/* \xe9t\xe9 */\r\n", text.replace('\n', " \r\n").trim_end().as_bytes()].concat();
    let project = Scratch::new(&[]);
    project.write("a.c", saved(WRONG));
    assert_eq!(project.check("--fix").code, 0);
    assert_eq!(fs::read(project.path("a.c")).unwrap(), saved(&right()));
}

#[test]
fn a_diff_changes_nothing() {
    let project = Scratch::new(&[("a.c", WRONG)]);
    let run = project.run("check --diff");
    assert!(run.out.starts_with("--- a.c\n+++ a.c\n@@ -2,7 +2,7 @@\n"), "{}", run.out);
    assert!(run.out.contains("\n+#pragma acc parallel loop copyin(points[0:64])"));
    assert_eq!((run.code, project.read("a.c").as_str()), (1, WRONG));
}

#[test]
fn a_host_change_is_sent_before_it_is_overwritten() {
    let text = "int main(void)\n{\n    int v[8] = {0};\n#pragma acc data copy(v)\n    {\n        v[0] = 12;\n    }\n    return v[0];\n}\n";
    let project = Scratch::new(&[("a.c", text)]);
    assert_eq!(project.check("--fix --unsafe-fixes").code, 0);
    assert_eq!(project.read("a.c"), text.replace("12;\n", "12;\n#pragma acc update device(v)\n"));
}

#[test]
fn a_macro_is_not_edited() {
    let text = "#define MAP _Pragma(\"acc enter data copyin(a[8])\")\ndouble a[8];\nvoid f(void) { MAP }\n";
    let project = Scratch::new(&[("a.c", text)]);
    let run = project.check("--fix --unsafe-fixes");
    assert!(run.code == 1 && run.json()["diagnostics"][0]["fix"].is_null());
    assert_eq!(project.read("a.c"), text);
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::Command;

    use super::*;
    use crate::scratch::Run;

    #[test]
    fn keeps_permissions_and_links() {
        let project = Scratch::new(&[("a.c", WRONG)]);
        fs::set_permissions(project.path("a.c"), fs::Permissions::from_mode(0o751)).unwrap();
        symlink("a.c", project.path("link.c")).unwrap();
        assert_eq!(project.check("--fix link.c").code, 0);
        assert!(project.path("link.c").is_symlink() && project.read("a.c") == right());
        assert_eq!(project.path("a.c").metadata().unwrap().permissions().mode() & 0o777, 0o751);
    }

    #[test]
    fn follows_no_link_out_of_the_project() {
        let (project, outside) = (Scratch::new(&[]), Scratch::new(&[("a.c", WRONG)]));
        symlink(outside.path("a.c"), project.path("a.c")).unwrap();
        assert_eq!(project.check("--fix").code, 1);
        assert_eq!(outside.read("a.c"), WRONG);
    }

    /// A cap on file size stops the write halfway: by a signal that kills, or else as a full disk would.
    #[test]
    fn a_kill_or_a_full_disk_leaves_the_old_file() {
        let text = format!("{WRONG}{}", "/* padding */\n".repeat(1000));
        for (prelude, code) in [("", -1), ("trap '' XFSZ;", 2)] {
            let project = Scratch::new(&[("a.c", &text)]);
            let script = format!("{prelude} ulimit -c 0; ulimit -f 4; exec \"$0\" check --fix");
            let run = Run::of(
                Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_acclint")]).current_dir(project.path("")),
            );
            assert_eq!((run.code, project.read("a.c")), (code, text.clone()), "{}", run.err);
            assert_eq!(project.findings("").len(), 1);
        }
    }
}

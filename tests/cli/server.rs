//! The language server under load. `tests/integrations` tests its features with independent clients.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::scratch::{Scratch, WRONG};

struct Editor {
    server: Child,
    replies: BufReader<ChildStdout>,
    uri: String,
    version: i32,
    _project: Scratch,
}

impl Editor {
    fn new(text: &str) -> Self {
        let project = Scratch::new(&[("a.c", "")]);
        let mut server = project.command("server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let uri = format!(
            "file:///{}",
            acclint::report::encode_path(project.path("a.c").to_str().unwrap().trim_start_matches('/'))
        );
        let mut editor = Self { server, replies, uri, version: 0, _project: project };
        editor.send(Request::new(0.into(), "initialize".into(), json!({"capabilities": {}})));
        editor.notify("initialized", json!({}));
        editor.notify(
            "textDocument/didOpen",
            json!({"textDocument": {"uri": editor.uri, "languageId": "c", "version": 0, "text": text}}),
        );
        editor
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn notify(&mut self, method: &str, parameters: Value) {
        self.send(Notification::new(method.into(), parameters));
    }

    /// Replaces the text, and waits for the number of its findings.
    fn findings_after(&mut self, text: &str) -> usize {
        self.version += 1;
        let document = json!({"uri": self.uri, "version": self.version});
        self.notify("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": text}]}));
        loop {
            if let Message::Notification(Notification { method, params }) =
                Message::read(&mut self.replies).unwrap().unwrap()
            {
                assert_eq!(method, "textDocument/publishDiagnostics", "{params}");
                if params["version"] == self.version {
                    return params["diagnostics"].as_array().unwrap().len();
                }
            }
        }
    }

    fn quit(mut self) {
        self.send(Request::new(1.into(), "shutdown".into(), ()));
        self.notify("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn survives_a_program_typed_letter_by_letter() {
    let mut editor = Editor::new("");
    for length in 0..WRONG.len() {
        editor.findings_after(&WRONG[..length]);
    }
    assert_eq!(editor.findings_after(WRONG), 1);
    editor.quit();
}

#[cfg(target_os = "linux")]
#[test]
fn memory_is_flat_over_ten_thousand_edits() {
    let mut editor = Editor::new(WRONG);
    let mut kilobytes_after = |edits: std::ops::Range<usize>| {
        for edit in edits {
            assert_eq!(
                editor.findings_after(&format!("{}/* {edit:2000} */", WRONG.replace("sum", &format!("sum{edit}")))),
                1
            );
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", editor.server.id())).unwrap();
        status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<usize>().unwrap()
    };
    let (early, late) = (kilobytes_after(0..1_000), kilobytes_after(1_000..10_000));
    // Keeping each edit's text alone would take 20 MB.
    assert!(late < early + 10_000, "{early} kB grew to {late} kB");
    editor.quit();
}

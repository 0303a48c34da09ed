//! As much of an editor as it takes to ask rust-analyzer questions.

use std::env;
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use ptx_tests::target_dir;
use serde_json::{Value, json};

pub struct Editor {
    server: Child,
    replies: BufReader<ChildStdout>,
    /// Numbers both requests and versions of files.
    count: i32,
    /// What the check on saving has reported.
    published: Vec<Value>,
    has_checked: bool,
}

/// A file as the editor has it, which need not be as it is on disk.
pub struct Buffer {
    uri: String,
    text: String,
}

impl Editor {
    /// Starts the program that `RUST_ANALYZER` names, and waits until it has loaded the project.
    pub fn start(folder: &Path, settings: Value) -> Self {
        let program =
            env::var_os("RUST_ANALYZER").expect("RUST_ANALYZER names the program; `make test-editor` sets it");
        let mut server = Command::new(program)
            .current_dir(folder)
            // In the checkout's own folder, the build scripts find their kernels built.
            .env("CARGO_TARGET_DIR", target_dir().parent().unwrap())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { server, replies, count: 0, published: Vec::new(), has_checked: false };
        let capabilities = json!({
            "experimental": {"serverStatusNotification": true},
            "general": {"positionEncodings": ["utf-8"]},
            "textDocument": {"diagnostic": {}},
            "window": {"workDoneProgress": true},
        });
        editor.request(
            "initialize",
            json!({"rootUri": uri(folder), "capabilities": capabilities, "initializationOptions": settings}),
        );
        editor.send(Notification::new("initialized".into(), json!({})));
        loop {
            if let Message::Notification(status) = editor.receive()
                && status.params["quiescent"] == true
            {
                assert_eq!(status.params["health"], "ok", "{}", status.params["message"]);
                return editor;
            }
        }
    }

    pub fn open(&mut self, path: &Path, text: &str) -> Buffer {
        self.count += 1;
        let document = json!({"uri": uri(path), "languageId": "rust", "version": self.count, "text": text});
        self.send(Notification::new("textDocument/didOpen".into(), json!({"textDocument": document})));
        Buffer { uri: uri(path), text: text.into() }
    }

    pub fn close(&mut self, buffer: Buffer) {
        self.send(Notification::new("textDocument/didClose".into(), json!({"textDocument": {"uri": buffer.uri}})));
    }

    /// rust-analyzer's own errors in a file, each as `line: message`.
    pub fn errors(&mut self, path: &Path) -> Vec<String> {
        let report = self.request("textDocument/diagnostic", json!({"textDocument": {"uri": uri(path)}}));
        errors(report["items"].as_array().unwrap())
    }

    /// The errors of the check that runs on loading and on saving.
    pub fn checked_errors(&mut self, expected: usize) -> Vec<String> {
        while !self.has_checked {
            self.receive();
        }
        // The last reports follow the end of the check, and come before the answer to anything that is asked now.
        while errors(&self.published).len() < expected && self.count < 100 {
            self.request("rust-analyzer/analyzerStatus", json!({}));
        }
        errors(&self.published)
    }

    /// Asks about the place in `buffer` where `before` ends.
    pub fn ask(&mut self, method: &str, buffer: &Buffer, before: &str) -> Value {
        let start = &buffer.text[..buffer.text.find(before).unwrap() + before.len()];
        let position =
            json!({"line": start.matches('\n').count(), "character": start.rsplit('\n').next().unwrap().len()});
        let parameters = json!({"textDocument": {"uri": buffer.uri}, "position": position, "newName": "renamed"});
        self.request(&format!("textDocument/{method}"), parameters)
    }

    fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.count += 1;
        self.send(Request::new(self.count.into(), method.into(), &parameters));
        let response = loop {
            if let Message::Response(response) = self.receive() {
                break serde_json::to_value(response).unwrap();
            }
        };
        let is_outdated = [ErrorCode::ContentModified, ErrorCode::ServerCancelled].map(|code| json!(code as i32));
        if is_outdated.contains(&response["error"]["code"]) {
            return self.request(method, parameters);
        }
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].clone()
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Message {
        let message = Message::read(&mut self.replies).unwrap().expect("rust-analyzer is running");
        match &message {
            Message::Request(request) => self.send(Response::new_ok(request.id.clone(), ())),
            Message::Notification(Notification { params, .. }) => {
                self.has_checked |=
                    params["token"].to_string().contains("flycheck") && params["value"]["kind"] == "end";
                if let Some(diagnostics) = params["diagnostics"].as_array().filter(|all| !all.is_empty()) {
                    self.published.clone_from(diagnostics);
                }
            }
            Message::Response(_) => {}
        }
        message
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

fn uri(path: &Path) -> String {
    format!("file://{}", path.display())
}

fn errors(diagnostics: &[Value]) -> Vec<String> {
    let describe = |error: &Value| {
        format!("{}: {}", error["range"]["start"]["line"].as_u64().unwrap() + 1, error["message"].as_str().unwrap())
    };
    diagnostics.iter().filter(|diagnostic| diagnostic["severity"] == 1).map(describe).collect()
}

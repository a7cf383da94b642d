use std::fmt::Display;
use std::io::{Write, stderr, stdout};

use clap::Args;
use serde::Serialize;
use tenfoot_core::Error;

#[derive(Args, Clone, Copy, Default)]
pub struct Output {
    /// Print JSON.
    #[arg(long)]
    pub json: bool,
}

/// Unlike `println!`, this does not panic when the reader has gone, as `head` does.
pub fn say(line: impl Display) {
    let _ = writeln!(stdout(), "{line}");
}

/// For the person at the terminal, rather than for a program that reads the output.
pub fn note(line: impl Display) {
    let _ = writeln!(stderr(), "{line}");
}

impl Output {
    pub fn report(self, value: &impl Serialize, text: impl Display) {
        match serde_json::to_string(value) {
            Ok(json) if self.json => say(json),
            _ => say(text),
        }
    }

    pub fn error(self, error: &Error) {
        if self.json {
            say(serde_json::json!({"error": error.to_string()}));
        }
        note(format!("tenfoot: {error}"));
    }
}

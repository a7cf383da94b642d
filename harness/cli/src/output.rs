use std::fmt::Display;
use std::io::{Write, stderr, stdout};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;
use serde::Serialize;
use tenfoot_core::Error;

#[derive(Args, Clone, Copy, Default)]
pub struct Output {
    /// Print JSON.
    #[arg(long, global = true)]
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

/// One line that is redrawn on a terminal. In a log, it is a line now and then.
pub struct Status {
    bar: ProgressBar,
    logged: Mutex<Instant>,
}

impl Status {
    const LOG_EVERY: Duration = Duration::from_secs(15);

    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
            .unwrap_or(ProgressStyle::default_spinner());
        let bar = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        Self { bar, logged: Instant::now().into() }
    }

    pub fn show(&self, text: String) {
        let mut logged = self.logged.lock();
        if self.bar.is_hidden() && logged.elapsed() >= Self::LOG_EVERY {
            *logged = Instant::now();
            note(format!("{} s: {text}", self.bar.elapsed().as_secs()));
        }
        self.bar.set_message(text);
    }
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

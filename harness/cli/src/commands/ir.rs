use std::io::{IsTerminal, stderr};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::json;
use tenfoot_core::{Cancel, Error, Key, Result, seconds};
use tenfoot_ir::{Codes, Learned, Notebook, USUAL_CARRIER_HZ};
use tenfoot_remote::Receiver;

use crate::output::{Output, note, say};

/// Look into infrared code files, and record new ones.
#[derive(Args)]
pub struct Ir {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    Encode(Encode),
    Keys(Keys),
    Learn(Learn),
}

impl Ir {
    pub fn output(&self) -> Output {
        match &self.action {
            Action::Encode(Encode { file, .. }) | Action::Keys(Keys { file }) => file.output,
            Action::Learn(_) => Output::default(),
        }
    }

    pub fn run(&self, cancel: &Cancel) -> Result<i32> {
        match &self.action {
            Action::Encode(encode) => encode.run(),
            Action::Keys(keys) => keys.run(),
            Action::Learn(learn) => learn.run(cancel),
        }
        .map(|()| 0)
    }
}

#[derive(Args)]
struct CodeFile {
    /// A lircd.conf, a Flipper .ir, a kernel keymap, an IRDB table, or a list of Pronto or protocol codes.
    file: PathBuf,
    /// One of the file's remotes.
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl CodeFile {
    fn load(&self) -> Result<Codes> {
        self.remote.iter().try_fold(Codes::load(&self.file)?, |codes, name| codes.only(name))
    }
}

/// Print one press of a key as `pulse` and `space` lines, in microseconds.
#[derive(Args)]
struct Encode {
    #[command(flatten)]
    file: CodeFile,
    key: Key,
    /// Add this many of the repeats that a held key sends.
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=1000))]
    repeats: u32,
    /// Print the next press, whose toggle bit is the other way.
    #[arg(long)]
    toggled: bool,
}

impl Encode {
    fn run(&self) -> Result<()> {
        let codes = self.file.load()?;
        let signal = codes.signal(&self.key, self.toggled)?;
        let durations: Vec<u32> = signal.with_repeats(self.repeats).collect();
        let lines = ["pulse", "space"]
            .iter()
            .cycle()
            .zip(&durations)
            .map(|(kind, micros)| format!("{kind} {micros}"));
        let facts = json!({
            "carrier_hz": signal.carrier_hz,
            "duty_percent": signal.duty_percent,
            "least_repeats": signal.least_repeats,
            "durations": durations,
        });
        self.file.output.report(&facts, lines.collect::<Vec<_>>().join("\n"));
        // Whoever compares the output with irsimsend's is not reading notes.
        if !stderr().is_terminal() {
            return Ok(());
        }
        if let [chosen, others @ ..] = &codes.rivals(&self.key)[..] {
            note(format!("This is {chosen}'s {}. --remote picks another's: {}", self.key, others.join(", ")));
        }
        if self.repeats < signal.least_repeats {
            note(format!(
                "A transmitter also sends the file's min_repeat; see --repeats {}",
                signal.least_repeats
            ));
        }
        Ok(())
    }
}

/// List the keys in a file.
#[derive(Args)]
struct Keys {
    #[command(flatten)]
    file: CodeFile,
}

impl Keys {
    fn run(&self) -> Result<()> {
        let (codes, mut seen) = (self.file.load()?, std::collections::HashSet::new());
        let keys: Vec<_> = codes.keys().filter(|&key| seen.insert(key)).collect();
        self.file.output.report(&keys, keys.join("\n"));
        Ok(())
    }
}

/// Record a real remote, key by key. Each is saved as soon as it has been seen.
#[derive(Args)]
struct Learn {
    /// The keys to ask for.
    #[arg(value_name = "KEY", default_values = ["KEY_UP", "KEY_DOWN", "KEY_LEFT", "KEY_RIGHT", "KEY_OK", "KEY_BACK", "KEY_HOME"])]
    keys: Vec<Key>,
    /// blaster:SERIAL-PORT or lirc-device:/dev/lircN.
    #[arg(long, value_name = "URI")]
    receiver: String,
    /// The key list to make, or to add to, such as config/remote-control/tv.codes.
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The carrier for codes of no known protocol, since a receiver cannot measure it.
    #[arg(long, value_name = "HZ", default_value_t = USUAL_CARRIER_HZ, value_parser = clap::value_parser!(u32).range(15_000..=500_000))]
    carrier: u32,
    /// How long to wait for each key.
    #[arg(long, value_name = "SECS", default_value_t = 30.0)]
    timeout_secs: f64,
}

impl Learn {
    const LISTEN: Duration = Duration::from_millis(200);

    fn run(&self, cancel: &Cancel) -> Result<()> {
        self.keys.iter().try_for_each(Notebook::check)?;
        let (mut notebook, mut receiver) =
            (Notebook::open(&self.out)?, tenfoot_remote::receiver(&self.receiver)?);
        let mut learned: Vec<(String, &Key)> = Vec::new();
        for key in &self.keys {
            let code = self.listen(receiver.as_mut(), key, cancel)?;
            notebook.record(key, &code)?;
            say(format!("{key}: {}", code.summary()));
            if let Some((_, twin)) = learned.iter().find(|(earlier, _)| *earlier == code.to_string()) {
                note(format!("That is the same code as {twin}'s. If it was a slip, learn {key} again."));
            }
            learned.push((code.to_string(), key));
        }
        Ok(())
    }

    fn listen(&self, receiver: &mut dyn Receiver, key: &Key, cancel: &Cancel) -> Result<Learned> {
        let deadline = cancel.within(seconds("--timeout-secs", self.timeout_secs)?);
        // The key before may still be down.
        while deadline.next_slice()?.is_some() && !receiver.receive(Self::LISTEN)?.is_empty() {}
        note(format!("Point the remote at the receiver, and hold {key} for half a second."));
        while deadline.next_slice()?.is_some() {
            if let Some(code) = Learned::recognise(&receiver.receive(Self::LISTEN)?, self.carrier) {
                return Ok(code);
            }
        }
        let cause = format!(
            "no code for {key} within {} s. Is the remote infrared? Many are Bluetooth",
            self.timeout_secs
        );
        Err(Error::Remote { remote: self.receiver.clone(), cause })
    }
}

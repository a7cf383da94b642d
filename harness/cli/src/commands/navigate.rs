use clap::Args;
use tenfoot_core::{Cancel, Result};
use tenfoot_device::config::secrets;
use tenfoot_navigate::{Described, Mind, Pilot, USUAL_TIMEOUT_SECS};
use tenfoot_screen::Screen;

use crate::options::DeviceOptions;
use crate::output::Output;

/// Move the focus to a label. With several, OK is pressed on each but the last.
#[derive(Args)]
pub struct Goto {
    #[arg(required = true, value_name = "LABEL")]
    labels: Vec<String>,
    /// Press OK on the last label too.
    #[arg(long)]
    select: bool,
    /// The limit for each label.
    #[arg(long, value_name = "SECS", default_value_t = USUAL_TIMEOUT_SECS)]
    timeout_secs: f64,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Goto {
    pub fn run(&self, cancel: &Cancel) -> Result<i32> {
        let screen =
            fly(&self.device, "goto", self.timeout_secs, cancel, |pilot| match self.labels.split_last() {
                Some((last, [])) if !self.select => pilot.goto(last),
                Some((last, path)) if !self.select => pilot.select(path).and_then(|_| pilot.goto(last)),
                _ => pilot.select(&self.labels),
            })?;
        self.output.report(&Described::from(screen.clone()), screen);
        Ok(0)
    }
}

/// Type on the keyboard that is on the screen.
#[derive(Args)]
pub struct Type {
    #[arg(required_unless_present = "secret", allow_hyphen_values = true)]
    text: Option<String>,
    /// Type the secret of this name, which a command line would give away.
    #[arg(long, value_name = "NAME", conflicts_with = "text")]
    secret: Option<String>,
    /// Delete what the field has first.
    #[arg(long)]
    clear: bool,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Type {
    pub fn run(&self, cancel: &Cancel) -> Result<i32> {
        let folder = self.device.selection().working_folder()?;
        let secret = self.secret.as_ref().map(|name| secrets::named(&folder, name)).transpose()?;
        let screen = fly(&self.device, "type", USUAL_TIMEOUT_SECS, cancel, |pilot| {
            secret.iter().for_each(|secret| pilot.trace().secrecy().add(secret.clone()));
            pilot.type_text(secret.as_ref().or(self.text.as_ref()).map_or("", String::as_str), self.clear)
        })?;
        // The field now shows the secret.
        if secret.is_none() {
            self.output.report(&Described::from(screen.clone()), screen);
        }
        Ok(0)
    }
}

fn fly(
    device: &DeviceOptions,
    command: &str,
    timeout_secs: f64,
    cancel: &Cancel,
    work: impl FnOnce(&mut Pilot) -> Result<Screen>,
) -> Result<Screen> {
    let mut mind = Mind::new(&device.selection().settings()?, cancel)?;
    let session = device.session(Some(command), cancel)?;
    work(&mut Pilot::new(&session, &mut mind, timeout_secs, None, cancel)?)
}

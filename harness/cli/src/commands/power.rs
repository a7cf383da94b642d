use clap::{Args, ValueEnum};
use tenfoot_core::{Cancel, Error, Result, seconds};

use crate::options::{DeviceOptions, holder};
use crate::output::Output;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Action {
    On,
    Off,
    /// Off, and then on again.
    Cycle,
    Status,
}

/// Switch a device's power, and print the state that its outlet then reports.
#[derive(Args)]
pub struct Power {
    action: Action,
    /// An outlet's URI or name, in place of the device's own.
    #[arg(long, value_name = "URI")]
    power_outlet: Option<String>,
    /// How long `cycle` leaves it off.
    #[arg(long, value_name = "SECS", default_value_t = 5.0)]
    off_secs: f64,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Power {
    pub fn run(&self, cancel: &Cancel) -> Result<i32> {
        let selection = self.device.selection();
        let on = if self.power_outlet.is_some() || !selection.has_device()? {
            let outlet = selection.outlet(self.power_outlet.as_deref())?;
            self.act(|on, cancel| outlet.power(on, cancel), cancel)?
        } else {
            let device = selection.open(cancel)?;
            if self.action != Action::Status {
                device.lease(&holder("power"), cancel)?;
            }
            self.act(|on, cancel| device.power(on, cancel), cancel)?
        };
        let on = on.ok_or_else(|| {
            Error::config("there is no power switch: set `power` in tenfoot.yaml, or pass --power-outlet")
        })?;
        self.output.report(&serde_json::json!({"on": on}), if on { "ON" } else { "OFF" });
        Ok(0)
    }

    fn act(
        &self,
        power: impl Fn(Option<bool>, &Cancel) -> Result<Option<bool>>,
        cancel: &Cancel,
    ) -> Result<Option<bool>> {
        match self.action {
            Action::Status => power(None, cancel),
            Action::On | Action::Off => power(Some(self.action == Action::On), cancel),
            Action::Cycle => {
                let pause = seconds("--off-secs", self.off_secs)?;
                // Neither Ctrl-C nor a failure may leave the box off.
                let waited = power(Some(false), &Cancel::never()).and_then(|_| cancel.sleep(pause));
                let on = power(Some(true), &Cancel::never());
                waited.and(on)
            }
        }
    }
}

use clap::Args;
use tenfoot_core::{Error, Result};
use tenfoot_device::config::Config;
use tenfoot_remote::needs_pairing;

use crate::Python;
use crate::options::DeviceOptions;

/// Pair with an Apple TV, an Android TV, or a Samsung or LG TV.
#[derive(Args)]
pub struct Pair {
    /// Such as appletv:192.0.2.10, in place of the device's remote.
    uri: Option<String>,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Pair {
    pub fn run(&self, python: &Python) -> Result<i32> {
        let remotes = match self.uri.as_ref().or(self.device.rig.control.as_ref()) {
            Some(uri) => vec![uri.clone()],
            None => {
                let selection = self.device.selection();
                let config = Config::load(&selection)?;
                let device = selection.name(&config).map(|name| config.device(&name, None)).transpose()?;
                device.flatten().map_or_default(|device| device.remotes)
            }
        };
        let uris =
            remotes.iter().filter_map(|uri| needs_pairing(uri).transpose()).collect::<Result<Vec<_>>>()?;
        if uris.is_empty() {
            return Err(Error::invalid(
                "give an appletv:, androidtv:, samsungtv: or lg: URI, or a --device that has one",
            ));
        }
        uris.iter().try_fold(0, |worst, uri| Ok(worst.max(python.run("tenfoot._remotes.pair", uri)?)))
    }
}

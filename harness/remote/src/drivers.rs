//! Which driver a URI means.

use tenfoot_core::{Error, Key, NameKind, Result};

use crate::ir::{self, Infrared};
use crate::net::Address;
use crate::subprocess::Subprocess;
use crate::{
    Context, Fault, Remote, Uri, adb, android_keys, cec, file, keysyms, kodi, lirc, redrat_hub, roku,
    samsung, vnc, x11,
};

/// The remotes that run on their makers' or the community's Python libraries.
const ON_LIBRARIES: [&str; 4] = ["androidtv", "appletv", "lg", "samsungtv"];

#[rustfmt::skip]
const SCHEMES: &[&str] = &[
    "adb", "blaster", "bluerat", "demo", "error", "exec", "file", "hdmi-cec", "irnetbox", "itach", "kodi", "lirc",
    "lirc-device", "none", "redrat-bt", "redrat-ir", "rfb", "roku", "samsung", "test", "vnc", "x11",
];

/// Makes the driver for a URI such as `roku:192.0.2.10`. It does not connect yet.
pub fn from_uri(text: &str, context: &Context) -> Result<Box<dyn Remote>> {
    let (scheme, rest) = text.split_once(':').unwrap_or((text, ""));
    let scheme = scheme.split(',').next().unwrap_or(scheme).to_lowercase();
    let uri = || text.parse::<Uri>();
    Ok(match scheme.as_str() {
        "adb" => Box::new(adb::Adb::from_uri(&uri()?, context)?),
        "blaster" => Box::new(Infrared::new(&uri()?, context, ir::blaster::transmitter)?),
        "bluerat" | "redrat-bt" | "redrat-ir" => Box::new(redrat_hub::Hub::new(&uri()?)?),
        "error" if rest.is_empty() => Box::new(Refuse("this remote refuses every key".into())),
        "error" => Box::new(Refuse(rest.into())),
        "exec" => Box::new(Subprocess::of_the_user(rest, context)?),
        "file" => Box::new(file::KeyLog::new((!rest.is_empty()).then(|| context.folder.join(rest)))),
        "hdmi-cec" => Box::new(cec::Cec::new(&uri()?, context)?),
        "irnetbox" => ir::irnetbox::remote(uri()?, context)?,
        "itach" => Box::new(Infrared::new(&uri()?, context, ir::itach::transmitter)?),
        "kodi" => Box::new(kodi::Kodi::new(&uri()?)?),
        "lirc" => Box::new(lirc::Lirc::new(rest, context)?),
        "lirc-device" => Box::new(Infrared::new(&uri()?, context, ir::kernel::transmitter)?),
        "none" => Box::new(Ignore),
        "rfb" | "vnc" => Box::new(vnc::Vnc::new(&uri()?, context)?),
        "roku" => Box::new(roku::Roku::new(&uri()?)?),
        "samsung" => Box::new(samsung::Samsung::new(&uri()?)?),
        "x11" => Box::new(x11::X11::new(rest, &context.folder)?),
        _ => match needs_pairing(text)? {
            Some(uri) => Box::new(Subprocess::on_a_library(uri, context)),
            None => {
                return Err(Error::unknown(NameKind::Remote, &scheme, SCHEMES.iter().chain(&ON_LIBRARIES)));
            }
        },
    })
}

/// The URI, if it is of a remote that `tenfoot pair` is for.
pub fn needs_pairing(text: &str) -> Result<Option<Uri>> {
    if !ON_LIBRARIES.contains(&text.split(':').next().unwrap_or(text).to_lowercase().as_str()) {
        return Ok(None);
    }
    let uri: Uri = text.parse()?;
    Address::of(uri.allow(&[])?, 0)?;
    Ok(Some(uri))
}

/// The `KEY_` names that the built-in drivers know between them.
pub fn common_keys() -> impl Iterator<Item = &'static str> {
    let named = [kodi::KEYS, roku::KEYS, keysyms::KEYS].into_iter().flatten().map(|(name, _)| *name);
    named.chain(android_keys()).chain(cec::KEYS.iter().map(|(name, _)| *name))
}

/// The `none` remote.
struct Ignore;

impl Remote for Ignore {
    fn press(&mut self, _: &Key) -> Result<(), Fault> {
        Ok(())
    }

    fn key_down(&mut self, _: &Key) -> Result<(), Fault> {
        Ok(())
    }

    fn key_up(&mut self, _: &Key) -> Result<(), Fault> {
        Ok(())
    }

    fn probe(&mut self) -> Result<String, Fault> {
        Ok("ignores every key".into())
    }
}

/// The `error:MESSAGE` remote.
struct Refuse(String);

impl Remote for Refuse {
    fn press(&mut self, _: &Key) -> Result<(), Fault> {
        Err(Fault::peer(&self.0))
    }

    fn key_down(&mut self, key: &Key) -> Result<(), Fault> {
        self.press(key)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        Ok("refuses every key".into())
    }
}

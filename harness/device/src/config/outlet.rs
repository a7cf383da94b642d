//! A power outlet is a URI, or the name of a section such as `[power_outlet rack]`.

use tenfoot_core::{Error, Result};
use tenfoot_remote::Uri;

use super::Layers;

pub fn named(text: &str, layers: &Layers) -> Result<Uri> {
    let section = format!("power_outlet {text}");
    let mut options = layers.own_section(&section);
    if options.is_empty() {
        return match text.split_once(':') {
            // Its arguments may have commas.
            Some((scheme, command)) if scheme.eq_ignore_ascii_case("exec") => {
                Ok(Uri { scheme: "exec".into(), address: command.into(), ..Uri::default() })
            }
            _ => text.parse(),
        };
    }
    let place = options.keys().find_map(|key| layers.place(&section, key));
    let untyped = || Error::Config { place, problem: format!("[{section}] has no type") };
    options.retain(|_, value| !value.is_empty());
    let scheme = options.remove("type").ok_or_else(untyped)?.to_lowercase();
    let address = options.remove("filename").or(options.remove("address")).unwrap_or_default();
    if ["aviosys-8800-pro", "file"].contains(&scheme.as_str()) {
        // These have one outlet, and stb-tester reads nothing else for them.
        options.clear();
    }
    Ok(Uri { scheme, address, options })
}

/// The outlet that stb-tester's settings give the device, if they give it one.
pub fn of_the_pack(layers: &Layers) -> Option<Result<Uri>> {
    let get = |section| layers.get(section, "power_outlet").filter(|name| !name.is_empty());
    get("device_under_test").or(get("global")).map(|name| named(&name, layers))
}

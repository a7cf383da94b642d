//! `SCHEME:ADDRESS[,OPTION=VALUE…]`, and what drivers need to know beside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, NameKind, Result};

const SECRET: &str = "secret:";
/// stb-tester's URIs whose last part, a path or a community, may have commas.
const ENDS_IN_TEXT: [&str; 4] = ["aviosys-8800-pro", "file", "irnetbox", "rittal"];

/// What a pack's settings say about a remote whose URI does not.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PackDefaults {
    /// The pack's `config/remote-control`.
    pub codes_folder: PathBuf,
    /// `default_remote_control`.
    pub codes: Option<String>,
    pub ip_address: Option<String>,
    pub adb_binary: Option<String>,
    pub adb_server: Option<String>,
}

#[derive(Clone)]
pub struct Context {
    /// Where relative paths start.
    pub folder: PathBuf,
    pub pack: PackDefaults,
    /// Looks up a secret by its name, for the pack in that folder.
    pub secret: fn(&Path, &str) -> Result<String>,
    /// Names a private file that outlasts this process.
    pub scratch_file: fn(&str) -> Result<PathBuf>,
}

impl Context {
    /// An option's value, or the secret that it names as `secret:NAME`.
    pub(crate) fn reveal(&self, value: &str) -> Result<String> {
        value.strip_prefix(SECRET).map_or_else(|| Ok(value.into()), |name| (self.secret)(&self.folder, name))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Uri {
    /// In lower case.
    pub scheme: String,
    pub address: String,
    pub options: BTreeMap<String, String>,
}

impl FromStr for Uri {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.split(',').map(str::trim).peekable();
        let start = parts.next().unwrap_or_default();
        let (scheme, address) = start.split_once(':').unwrap_or((start, ""));
        let (scheme, mut address) = (scheme.to_lowercase(), address.trim().to_owned());
        while let Some(more) = parts.next_if(|part| ENDS_IN_TEXT.contains(&&*scheme) && !part.contains('=')) {
            address = format!("{address},{more}");
        }
        let option = |part: &str| match part.split_once('=') {
            Some((name, value)) => Ok((name.trim().to_lowercase(), value.trim().to_owned())),
            // It is not quoted, since it may be the rest of a password.
            None => Err(Error::invalid(format!(
                "after each comma in a {scheme} URI comes NAME=VALUE; give a password that has a comma as {SECRET}NAME"
            ))),
        };
        let options = parts.filter(|part| !part.is_empty()).map(option).collect::<Result<_>>()?;
        Ok(Self { scheme, address, options })
    }
}

impl Uri {
    pub(crate) fn allow(&self, known: &[&str]) -> Result<&Self> {
        match self.options.keys().find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(Error::invalid(format!(
                "{}: {}",
                self.scheme,
                Error::unknown(NameKind::Setting, name, known)
            ))),
            None => Ok(self),
        }
    }

    pub(crate) fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }

    /// An output or an outlet, counted from 1.
    pub(crate) fn ordinal(&self, name: &str, most: u8) -> Result<Option<u8>> {
        let parse = |text: &str| {
            let number = text.parse().ok().filter(|number| (1..=most).contains(number));
            number.ok_or_else(|| {
                Error::invalid(format!("{}'s {name} is 1 to {most}, not {text:?}", self.scheme))
            })
        };
        self.option(name).map(parse).transpose()
    }

    pub(crate) fn malformed(&self, form: &str) -> Error {
        Error::invalid(format!("a {0} URI has the form {0}:{form}", self.scheme))
    }
}

/// A remote's URI as messages may show it.
pub fn without_secrets(uri: &str) -> String {
    match uri.split_once(':') {
        // Its arguments may be anything.
        Some((scheme, command)) if scheme.eq_ignore_ascii_case("exec") => {
            format!("exec:{}", command.split_whitespace().next().unwrap_or_default())
        }
        _ => {
            let secret = |part: &&str| part.trim_start().to_lowercase().starts_with("password");
            uri.split(',').take_while(|part| !secret(part)).collect::<Vec<_>>().join(",")
        }
    }
}

//! Where a lab's server is, and the credentials for it.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use tenfoot_core::{Error, Result, read_text_file};
use tenfoot_device::config::{read_yaml, xdg_folder};
use tenfoot_device::variable;

/// It starts the files that `tenfoot lab up` writes, which keeps a stray copy out of a snapshot.
pub const HEADING: &str = "# Credentials for a Tenfoot lab.";

#[derive(Clone, Copy)]
pub enum Role {
    Rig,
    Submitter,
}

impl Role {
    pub fn name(self) -> &'static str {
        ["rig", "submitter"][self as usize]
    }

    pub fn file(self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.yaml", self.name()))
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Access {
    version: Option<u32>,
    pub(crate) url: String,
    pub(crate) user: Option<String>,
    pub password: Option<String>,
    pub token: Option<String>,
    /// The authority of the server's certificate, as PEM or as a file.
    pub(crate) ca: Option<String>,
    /// The name in the server's certificate, if that is not the URL's.
    pub(crate) server_name: Option<String>,
    pub(crate) certificate: Option<PathBuf>,
    pub(crate) key: Option<PathBuf>,
    /// Allows a server on another host to have no TLS.
    #[serde(default)]
    pub(crate) insecure: bool,
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

/// Where `tenfoot lab up` keeps its files unless it is told otherwise.
pub fn usual_folder() -> PathBuf {
    xdg_folder("XDG_STATE_HOME", ".local/state").unwrap_or_default().join("tenfoot/lab")
}

impl Access {
    /// From a file or a URL, or else from `TENFOOT_LAB`, or else from this user's `tenfoot lab up`.
    pub fn find(given: Option<&str>, role: Role) -> Result<Self> {
        let usual = role.file(&usual_folder());
        match given.map(str::to_owned).or_else(|| variable("TENFOOT_LAB")) {
            Some(url) if url.contains("://") => Self { url, ..Self::default() }.with_the_urls_credentials(),
            Some(path) => Self::read(Path::new(&path)),
            None if usual.exists() => Self::read(&usual),
            None => Err(Error::config(
                "no lab is named: pass --lab FILE or set TENFOOT_LAB, or start one here with `tenfoot lab up`",
            )),
        }
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let mut access: Self = read_yaml(path)?;
        if access.version.is_some_and(|version| version != 1) {
            return Err(Error::config_at(path, None, "this Tenfoot reads version 1; upgrade it"));
        }
        let beside = |file: PathBuf| path.with_file_name("").join(file);
        if let Some(file) = access.ca.take_if(|ca| !ca.contains("-----BEGIN")) {
            access.ca = Some(read_text_file(&beside(file.into()))?);
        }
        let (certificate, key) = (access.certificate.map(beside), access.key.map(beside));
        let access = Self { certificate, key, path: Some(path.into()), ..access }.with_the_urls_credentials();
        access.map_err(|problem| Error::config_at(path, None, problem))
    }

    /// Moves them out of the URL, which is shown in messages.
    fn with_the_urls_credentials(mut self) -> Result<Self> {
        let address = self
            .url
            .trim()
            .parse::<async_nats::ServerAddr>()
            .ok()
            .filter(|address| !address.host().is_empty());
        let mut url =
            address.ok_or_else(|| Error::config("the lab's url must be like tls://HOST:4222"))?.into_inner();
        let decoded = |text: &str| Some(percent_decode_str(text).decode_utf8_lossy().into_owned());
        match (url.username(), url.password()) {
            ("", None) => {}
            (token, None) => self.token = decoded(token),
            (user, Some(password)) => (self.user, self.password) = (decoded(user), decoded(password)),
        }
        let _ = (url.set_username(""), url.set_password(None));
        if self.password.is_none() && self.token.is_none() && self.certificate.is_none() {
            return Err(Error::config(
                "a lab needs credentials: a user and a password, a token, or a certificate",
            ));
        }
        Ok(Self { url: url.into(), ..self })
    }
}

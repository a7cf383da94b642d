//! APC's, ATEN's and Rittal's switches, where an outlet is an integer in SNMP.

use std::time::Duration;

use snmp2::v3::{Auth, AuthProtocol, Cipher, Security};
use snmp2::{Oid, SyncSession, Value};
use tenfoot_core::{Error, Key, NameKind, Result};

use crate::net::{Address, UNREACHABLE};
use crate::{Context, Fault, Power, Uri};

const PORT: u16 = 161;
/// Setting an outlet twice does no harm, so a lost datagram is sent again.
const ATTEMPTS: u32 = 3;
const ATTEMPT: Duration = Duration::from_millis(1500);
const OPTIONS: [&str; 8] = [
    "auth_passphrase",
    "auth_protocol",
    "community",
    "outlet",
    "priv_passphrase",
    "priv_protocol",
    "username",
    "version",
];

const AUTH_PROTOCOLS: &[(&str, AuthProtocol)] = &[
    ("MD5", AuthProtocol::Md5),
    ("SHA", AuthProtocol::Sha1),
    ("SHA-224", AuthProtocol::Sha224),
    ("SHA-256", AuthProtocol::Sha256),
    ("SHA-384", AuthProtocol::Sha384),
    ("SHA-512", AuthProtocol::Sha512),
];
const CIPHERS: &[(&str, Cipher)] = &[("DES", Cipher::Des), ("AES", Cipher::Aes128)];

pub struct Snmp {
    address: Address,
    oid: String,
    on: i64,
    off: i64,
    /// The community that it comes with.
    community: &'static str,
    version: &'static str,
    auth_protocol: AuthProtocol,
    cipher: Cipher,
    uri: Uri,
    context: Context,
}

/// The option's value in the table, or the table's first.
fn chosen<T: Copy>(uri: &Uri, option: &str, table: &[(&str, T)]) -> Result<T> {
    let Some(name) = uri.option(option) else { return Ok(table[0].1) };
    let unknown = |_| Error::unknown(NameKind::Value, name, table.iter().map(|(name, _)| name));
    name.parse::<Key>().and_then(|name| name.look_up(table).copied()).map_err(unknown)
}

impl Snmp {
    pub fn new(uri: &Uri, context: &Context) -> Result<Self> {
        let outlet = uri.allow(&OPTIONS)?.ordinal("outlet", 79)?;
        let outlet = u32::from(outlet.ok_or_else(|| uri.malformed("HOST[:PORT]:OUTLET[:COMMUNITY]"))?);
        let (oid, on, off, community) = match uri.scheme.as_str() {
            "apc" => (format!("318.1.1.12.3.3.1.1.4.{outlet}"), 1, 2, "private"),
            "aten" => (
                format!("21317.1.3.2.2.2.2.{}.0", outlet + if outlet > 8 { 2 } else { 1 }),
                2,
                1,
                "administrator",
            ),
            _ => (format!("2606.7.4.2.2.1.11.1.{}", 45 + 7 * outlet), 1, 0, "private"),
        };
        let usual = match (uri.option("username"), uri.option("community")) {
            (Some(_), _) => "3",
            // APC's cards speak only versions 1 and 3 as they come.
            (None, None) if uri.scheme == "apc" => "1",
            _ => "2c",
        };
        let versions = [(usual, usual), ("1", "1"), ("2c", "2c"), ("2", "2c"), ("3", "3")];
        Ok(Self {
            address: Address::of(uri, PORT)?,
            oid: format!("1.3.6.1.4.1.{oid}"),
            on,
            off,
            community,
            version: chosen(uri, "version", &versions)?,
            auth_protocol: chosen(uri, "auth_protocol", AUTH_PROTOCOLS)?,
            cipher: chosen(uri, "priv_protocol", CIPHERS)?,
            uri: uri.clone(),
            context: context.clone(),
        })
    }

    fn session(&self) -> Result<SyncSession, Fault> {
        let secret = |name| self.uri.option(name).map(|value| self.context.reveal(value)).transpose();
        let (address, id) = (self.address.to_string(), std::process::id() as i32);
        let community = secret("community")?.unwrap_or(self.community.into());
        let session = match self.version {
            "1" => SyncSession::new_v1(address, community.as_bytes(), Some(ATTEMPT), id),
            "2c" => SyncSession::new_v2c(address, community.as_bytes(), Some(ATTEMPT), id),
            _ => {
                let user =
                    secret("username")?.ok_or_else(|| Error::config("SNMP version 3 needs a username"))?;
                let passphrase = secret("auth_passphrase")?;
                let level = match (&passphrase, secret("priv_passphrase")?) {
                    (None, None) => Auth::NoAuthNoPriv,
                    (Some(_), None) => Auth::AuthNoPriv,
                    (Some(_), Some(privacy)) => {
                        Auth::AuthPriv { cipher: self.cipher, privacy_password: privacy.into() }
                    }
                    (None, Some(_)) => {
                        return Err(Error::config("a priv_passphrase needs an auth_passphrase").into());
                    }
                };
                let security = Security::new(user.as_bytes(), passphrase.unwrap_or_default().as_bytes());
                SyncSession::new_v3(
                    address,
                    Some(ATTEMPT),
                    id,
                    security.with_auth_protocol(self.auth_protocol).with_auth(level),
                )
            }
        };
        session.map_err(|cause| Fault::Peer(format!("cannot reach {}: {cause}. {UNREACHABLE}", self.address)))
    }

    /// Sets the integer if there is a value, and returns it.
    fn exchange(&self, value: Option<i64>) -> Result<i64, Fault> {
        let oid: Oid = self.oid.parse().map_err(|_| Error::internal("a malformed OID"))?;
        let attempt = |session: &mut SyncSession| {
            session.init()?;
            let mut ask = || {
                let mut answer = match value {
                    Some(value) => session.set(&[(&oid, Value::Integer(value))]),
                    None => session.get(&oid),
                }?;
                Ok(match (answer.error_status, answer.varbinds.next()) {
                    (0, Some((_, Value::Integer(value)))) => Some(value),
                    _ => None,
                })
            };
            // Version 3 learns the agent's clock from its first answer.
            match ask() {
                Err(snmp2::Error::AuthUpdated) => ask(),
                answer => answer,
            }
        };
        let (mut session, mut tried) = (self.session()?, 0);
        loop {
            tried += 1;
            return Err(Fault::Peer(match attempt(&mut session) {
                Ok(Some(value)) => return Ok(value),
                Ok(None) => {
                    "it refuses; check the outlet's number, the switch's make, and that this login may write"
                        .into()
                }
                Err(snmp2::Error::Receive) if tried < ATTEMPTS => continue,
                Err(snmp2::Error::Receive | snmp2::Error::Send) => format!(
                    "no answer from {}. Check the address, and the community or login, and that SNMP version {} is on",
                    self.address, self.version
                ),
                Err(cause) => format!("{cause}; check the login"),
            }));
        }
    }
}

impl Power for Snmp {
    fn switch(&mut self, on: bool) -> Result<(), Fault> {
        self.exchange(Some(if on { self.on } else { self.off })).map(drop)
    }

    fn state(&mut self) -> Result<Option<bool>, Fault> {
        let value = self.exchange(None)?;
        Ok([self.on, self.off].contains(&value).then_some(value == self.on))
    }
}

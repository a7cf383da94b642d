//! Shelly's plugs and relays: the first generation's HTTP API, and the RPC of those since.

use reqwest::{Method, StatusCode, header};
use serde_json::Value;
use tenfoot_core::Result;

use crate::http::Http;
use crate::net::Address;
use crate::{Context, Fault, Power, Uri};

pub struct Shelly {
    http: Http,
    /// Counted from 0.
    channel: u8,
    username: String,
    password: Option<String>,
    context: Context,
}

impl Shelly {
    pub fn new(uri: &Uri, context: &Context) -> Result<Self> {
        Ok(Self {
            http: Http::new(Address::of(uri.allow(&["outlet", "password", "username"])?, 80)?),
            channel: uri.ordinal("outlet", 16)?.unwrap_or(1) - 1,
            username: uri.option("username").unwrap_or("admin").into(),
            password: uri.option("password").map(str::to_owned),
            context: context.clone(),
        })
    }

    fn has_rpc(&mut self) -> Result<bool, Fault> {
        match self.http.get("/shelly")?.json() {
            Value::Object(about) => Ok(about.contains_key("gen")),
            _ => Err(Fault::peer("this is no Shelly; check the address")),
        }
    }

    /// The first generation takes basic authentication, and the later ones a digest.
    fn get(&mut self, path: &str) -> Result<Value, Fault> {
        let mut answer = self.http.get(path)?;
        if let (StatusCode::UNAUTHORIZED, Some(password)) = (answer.status, &self.password) {
            let password = self.context.reveal(password)?;
            let challenge =
                answer.headers.get(header::WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
            let login = digest_auth::AuthContext::new(self.username.as_str(), password.as_str(), path);
            let digest = challenge.filter(|challenge| challenge.starts_with("Digest"));
            let digest = digest
                .map(|challenge| digest_auth::parse(challenge)?.respond(&login))
                .transpose()
                .map_err(Fault::peer)?;
            answer = self.http.send(Method::GET, path, |request| match digest {
                Some(digest) => request.header(header::AUTHORIZATION, digest.to_string()),
                None => request.basic_auth(&self.username, Some(&password)),
            })?;
        }
        match answer.status {
            status if status.is_success() => Ok(answer.json()),
            StatusCode::UNAUTHORIZED => Err(super::locked_out(self.password.is_some())),
            status => Err(Fault::Peer(format!(
                "it answered {status}; check that it has outlet {}",
                self.channel + 1
            ))),
        }
    }
}

impl Power for Shelly {
    fn switch(&mut self, on: bool) -> Result<(), Fault> {
        let path = match self.has_rpc()? {
            true => format!("/rpc/Switch.Set?id={}&on={on}", self.channel),
            false => format!("/relay/{}?turn={}", self.channel, if on { "on" } else { "off" }),
        };
        self.get(&path).map(drop)
    }

    fn state(&mut self) -> Result<Option<bool>, Fault> {
        let (path, field) = match self.has_rpc()? {
            true => (format!("/rpc/Switch.GetStatus?id={}", self.channel), "output"),
            false => (format!("/relay/{}", self.channel), "ison"),
        };
        self.get(&path)?[field].as_bool().map(Some).ok_or_else(|| Fault::peer("its answer has no state"))
    }
}

//! Talking to a daemon.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder, Response};
use serde::de::DeserializeOwned;
use tenfoot_core::{Cancel, Error, Result};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

use crate::open::variable;
use crate::wire::{API, ErrorBody};

#[derive(Debug, Clone)]
pub enum Endpoint {
    Url(String),
    Socket(PathBuf),
}

impl From<String> for Endpoint {
    fn from(url: String) -> Self {
        url.strip_prefix("unix:").map_or_else(|| Self::Url(url.clone()), |path| Self::Socket(path.into()))
    }
}

impl Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Url(url) => url.fmt(f),
            Self::Socket(path) => write!(f, "unix:{}", path.display()),
        }
    }
}

/// Blocking, cancellable HTTP. Dropping a request closes its connection, which cancels it in the daemon.
pub struct Http {
    pub endpoint: Endpoint,
    base: String,
    token: Option<String>,
    client: reqwest::Client,
    runtime: Runtime,
}

pub struct Held(JoinHandle<()>);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub fn device_path(name: &str, path: &str) -> String {
    format!("/devices/{}{path}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

impl Http {
    pub fn new(endpoint: Endpoint) -> Result<Self> {
        let builder = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        let (builder, base, token) = match &endpoint {
            Endpoint::Socket(path) => (builder.unix_socket(path.clone()), "http://localhost", None),
            Endpoint::Url(url) if url.starts_with("http://") => {
                (builder, url.trim_end_matches('/').trim_end_matches(API), variable("TENFOOT_TOKEN"))
            }
            Endpoint::Url(url) => {
                return Err(Error::config(format!("TENFOOT_URL must be like http://HOST:PORT, not {url:?}")));
            }
        };
        let runtime =
            Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(Error::internal)?;
        let client = builder.build().map_err(Error::internal)?;
        Ok(Self { base: format!("{base}{API}"), endpoint, token, client, runtime })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.base));
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    pub fn failed(&self, cause: impl Display) -> Error {
        Error::Daemon { address: self.endpoint.to_string(), cause: cause.to_string() }
    }

    pub fn broken(&self, error: reqwest::Error) -> Error {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        self.failed(causes.last().unwrap_or(&error))
    }

    pub fn block<T>(
        &self,
        limit: Duration,
        cancel: &Cancel,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (deadline, mut work) = (cancel.within(limit), std::pin::pin!(work));
        while let Some(slice) = deadline.next_slice()? {
            if let Ok(result) = self.runtime.block_on(async { tokio::time::timeout(slice, &mut work).await })
            {
                return result;
            }
        }
        Err(self.failed(format!("no answer within {:.0} s", limit.as_secs_f64())))
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| self.broken(error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        Err(response
            .json()
            .await
            .map_or_else(|_| self.failed(format!("it answered {status}")), |body: ErrorBody| body.detail))
    }

    /// The first line of an answer that stays open, and what keeps it open until it is dropped.
    pub async fn first_line(&self, request: RequestBuilder) -> Result<(Vec<u8>, Held)> {
        let (mut response, mut line) = (self.send(request).await?, Vec::new());
        while !line.contains(&b'\n') {
            let chunk = response.chunk().await.map_err(|error| self.broken(error))?;
            let chunk = chunk.ok_or_else(|| self.failed("it stopped before it gave the device"))?;
            line.extend(if line.is_empty() { chunk.trim_ascii_start() } else { &chunk });
        }
        Ok((line, Held(tokio::spawn(async move { while let Ok(Some(_)) = response.chunk().await {} }))))
    }

    pub fn call<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<T> {
        self.block(limit, cancel, async {
            self.send(request).await?.json().await.map_err(|error| self.broken(error))
        })
    }
}

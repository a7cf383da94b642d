//! The port, on a device that a daemon has open.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder, Response};
use serde::de::DeserializeOwned;
use tenfoot_capture::{FrameQuery, Pick};
use tenfoot_core::clock::Time;
use tenfoot_core::{Cancel, Error, Event, Frame, KeyAction, Result, seconds};
use tenfoot_demo_box::{DemoCommand, DemoState};
use tenfoot_remote::{App, Gesture};
use tokio::runtime::{Builder, Runtime};

use crate::open::variable;
use crate::shared_memory::{Reader, Ticket};
use crate::waits::{Outcome, Wait};
use crate::wire::{
    API, DeviceInfo, ErrorBody, EventsRequest, FrameRequest, LEASE_HEADER, LaunchRequest, LeaseGrant,
    LeaseRequest, MEMORY_HEADER, PowerRequest, PowerState, WireFrame,
};
use crate::{Device, Health, KeyRequest, Keypress};

/// For calls that the daemon answers at once.
const PROMPTLY: Duration = Duration::from_secs(5);
/// Added to a call's own time, and longer than any wait for video or a remote on the other side.
const MARGIN: Duration = Duration::from_secs(25);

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
            Self::Socket(path) => path.display().fmt(f),
        }
    }
}

/// Blocking, cancellable HTTP. Dropping a request closes its connection, which cancels it in the daemon.
struct Http {
    endpoint: Endpoint,
    base: String,
    token: Option<String>,
    client: reqwest::Client,
    runtime: Runtime,
}

impl Http {
    fn new(endpoint: Endpoint) -> Result<Self> {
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

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.base));
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    fn failed(&self, cause: impl Display) -> Error {
        Error::Daemon { address: self.endpoint.to_string(), cause: cause.to_string() }
    }

    fn broken(&self, error: reqwest::Error) -> Error {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        self.failed(causes.last().unwrap_or(&error))
    }

    fn block<T>(&self, limit: Duration, cancel: &Cancel, work: impl Future<Output = Result<T>>) -> Result<T> {
        let (deadline, mut work) = (cancel.within(limit), std::pin::pin!(work));
        while let Some(slice) = deadline.next_slice()? {
            if let Ok(result) = self.runtime.block_on(async { tokio::time::timeout(slice, &mut work).await })
            {
                return result;
            }
        }
        Err(self.failed(format!("no answer within {:.0} s", limit.as_secs_f64())))
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response> {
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

    fn call<T: DeserializeOwned>(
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

pub struct Client {
    http: Http,
    name: String,
    memory: Option<Reader>,
    lease: OnceLock<String>,
    /// A picture that repeats is neither copied nor converted again.
    last_shared: Mutex<Option<(Ticket, Frame)>>,
}

impl Client {
    pub fn device_names(endpoint: &Endpoint, cancel: &Cancel) -> Result<Vec<String>> {
        let http = Http::new(endpoint.clone())?;
        let devices: Vec<Health> = http.call(http.request(Method::GET, "/devices"), PROMPTLY, cancel)?;
        Ok(devices.into_iter().map(|device| device.name).collect())
    }

    pub fn connect(endpoint: Endpoint, name: &str, cancel: &Cancel) -> Result<Self> {
        let http = Http::new(endpoint)?;
        let mut client =
            Self { http, name: name.into(), memory: None, lease: OnceLock::new(), last_shared: None.into() };
        client.memory = Reader::open(client.info(cancel)?.shared_memory);
        Ok(client)
    }

    fn plain_request(&self, method: Method, path: &str) -> RequestBuilder {
        let path = format!("/devices/{}{path}", utf8_percent_encode(&self.name, NON_ALPHANUMERIC));
        self.lease
            .get()
            .iter()
            .fold(self.http.request(method, &path), |request, token| request.header(LEASE_HEADER, *token))
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.memory.iter().fold(self.plain_request(method, path), |request, memory| {
            request.header(MEMORY_HEADER, &memory.id)
        })
    }

    fn info(&self, cancel: &Cancel) -> Result<DeviceInfo> {
        self.http.call(self.request(Method::GET, ""), PROMPTLY, cancel)
    }

    fn unpack(&self, mut wire: WireFrame, cancel: &Cancel) -> Result<Frame> {
        let (Some(ticket), Some(memory)) = (wire.ticket, &self.memory) else {
            let data = std::mem::take(&mut wire.data);
            return wire.to_frame(data);
        };
        if let Some((_, frame)) = self.last_shared.lock().as_ref().filter(|(last, _)| *last == ticket) {
            return Ok(frame.repeated(wire.number, wire.time));
        }
        if let Some(data) = memory.read(ticket) {
            let frame = wire.to_frame(data)?;
            *self.last_shared.lock() = Some((ticket, frame.clone()));
            return Ok(frame);
        }
        // Other clients used every slot before we had copied ours, so fetch it from the history.
        let again = FrameRequest {
            after: Some(wire.time.next_down()),
            pick: Some(Pick::Next),
            patience_secs: Some(0.0),
        };
        let again: WireFrame =
            self.http.call(self.plain_request(Method::GET, "/frame").query(&again), MARGIN, cancel)?;
        match again.number == wire.number {
            true => wire.to_frame(again.data),
            false => Err(self.http.failed("a frame was gone before this process could copy it")),
        }
    }
}

impl Device for Client {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_far(&self) -> bool {
        self.memory.is_none()
    }

    fn health(&self, cancel: &Cancel) -> Result<Health> {
        Ok(self.info(cancel)?.health)
    }

    fn lease(&self, holder: &str, cancel: &Cancel) -> Result<()> {
        // Having opened its memory proves that the daemon sees the same process ids as we do.
        let body =
            LeaseRequest { holder: holder.into(), pid: self.memory.as_ref().map(|_| std::process::id()) };
        let grant: LeaseGrant = self.http.block(MARGIN, cancel, async {
            let mut response = self.http.send(self.request(Method::POST, "/lease").json(&body)).await?;
            let mut line = Vec::new();
            while !line.contains(&b'\n') {
                let chunk = response.chunk().await.map_err(|error| self.http.broken(error))?;
                line.extend(chunk.ok_or_else(|| self.http.failed("it ended the lease at once"))?);
            }
            // The lease lasts for as long as this response is being read.
            tokio::spawn(async move { while let Ok(Some(_)) = response.chunk().await {} });
            serde_json::from_slice(&line).map_err(|cause| self.http.failed(cause))
        })?;
        self.lease.set(grant.token).map_err(|_| Error::LeaseEnded { device: self.name.clone() })
    }

    fn frame(&self, query: FrameQuery, patience: Duration, cancel: &Cancel) -> Result<Frame> {
        let query = FrameRequest {
            after: query.after,
            pick: Some(query.pick),
            patience_secs: Some(patience.as_secs_f64()),
        };
        let wire =
            self.http.call(self.request(Method::GET, "/frame").query(&query), patience + MARGIN, cancel)?;
        self.unpack(wire, cancel)
    }

    fn send(&self, action: KeyAction, request: &KeyRequest, cancel: &Cancel) -> Result<Keypress> {
        let path = match action {
            KeyAction::Press => "/press",
            KeyAction::Down => "/keydown",
            KeyAction::Up => "/keyup",
        };
        let limit = MARGIN + request.duration()?;
        let press: Keypress<WireFrame> =
            self.http.call(self.request(Method::POST, path).json(request), limit, cancel)?;
        press.map_frame(|wire| self.unpack(wire, cancel))
    }

    fn gesture(&self, gesture: &Gesture, cancel: &Cancel) -> Result<()> {
        self.http.call(self.request(Method::POST, "/gesture").json(gesture), MARGIN, cancel)
    }

    fn probe_remote(&self, cancel: &Cancel) -> Result<String> {
        self.http.call(self.request(Method::GET, "/remote"), MARGIN, cancel)
    }

    fn power(&self, on: Option<bool>, cancel: &Cancel) -> Result<Option<bool>> {
        let request = match on {
            Some(on) => self.request(Method::POST, "/power").json(&PowerRequest { on }),
            None => self.request(Method::GET, "/power"),
        };
        self.http.call(request, MARGIN * 3, cancel).map(|state: PowerState| state.on)
    }

    fn apps(&self, cancel: &Cancel) -> Result<Vec<App>> {
        self.http.call(self.request(Method::GET, "/apps"), MARGIN, cancel)
    }

    fn launch_app(&self, name: &str, cancel: &Cancel) -> Result<App> {
        self.http.call(
            self.request(Method::POST, "/launch").json(&LaunchRequest { app: name.into() }),
            MARGIN,
            cancel,
        )
    }

    fn wait(&self, wait: &Wait, cancel: &Cancel) -> Result<Outcome> {
        let timeout = seconds("timeout_secs", wait.timeout_secs)?;
        // JSON has no infinity.
        let body = Wait {
            timeout_secs: timeout.as_secs_f64(),
            ..wait.map_frame(|frame| Ok(WireFrame::new(frame, None)))?
        };
        let outcome: Outcome<WireFrame> =
            self.http.call(self.request(Method::POST, "/wait").json(&body), timeout + MARGIN, cancel)?;
        outcome.map_frame(|wire| self.unpack(wire, cancel))
    }

    fn events(&self, after: Time, cancel: &Cancel) -> Result<Vec<Event>> {
        self.http.call(
            self.request(Method::GET, "/events").query(&EventsRequest { after: Some(after) }),
            PROMPTLY,
            cancel,
        )
    }

    fn demo(&self, command: &DemoCommand, cancel: &Cancel) -> Result<DemoState> {
        self.http.call(self.request(Method::POST, "/demo").json(command), PROMPTLY, cancel)
    }
}

impl Drop for Client {
    /// Closing the connection would end the lease too, but the next test may ask before that is noticed.
    fn drop(&mut self) {
        if self.lease.get().is_some() {
            let _ = self.http.block(
                PROMPTLY,
                &Cancel::never(),
                self.http.send(self.request(Method::DELETE, "/lease")),
            );
        }
    }
}

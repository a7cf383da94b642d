//! The port, on a device that a daemon has open.

mod http;
mod pool;

use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder};
use tenfoot_capture::{FrameQuery, Pick, SoundQuery};
use tenfoot_core::clock::Time;
use tenfoot_core::{Cancel, Error, Event, Frame, KeyAction, Result, Sound, seconds};
use tenfoot_demo_box::{DemoCommand, DemoState};
use tenfoot_remote::{App, Gesture};

pub use http::Endpoint;
use http::{Held, Http, device_path};
pub use pool::{Booking, Pool};

use crate::playback::{Glimpse, GlimpseQuery};
use crate::shared_memory::{Reader, Ticket};
use crate::waits::{Outcome, Wait};
use crate::wire::{
    DeviceInfo, EventsRequest, FrameRequest, LEASE_HEADER, LaunchRequest, LeaseGrant, LeaseRequest,
    MEMORY_HEADER, PowerRequest, PowerState, WireFrame,
};
use crate::{Device, Health, KeyRequest, Keypress};

/// For calls that the daemon answers at once.
const PROMPTLY: Duration = Duration::from_secs(5);
/// Added to a call's own time, and longer than any wait for video or a remote on the other side.
const MARGIN: Duration = Duration::from_secs(25);

pub struct Client {
    http: Http,
    name: String,
    memory: Option<Reader>,
    /// The token, and the answer that the lease lasts as long as, unless it is a booking's.
    lease: OnceLock<(String, Option<Held>)>,
    /// A picture that repeats is neither copied nor converted again.
    last_shared: Mutex<Option<(Ticket, Frame)>>,
}

impl Client {
    /// Acts under a lease that someone else took, and will end.
    pub fn adopting(self, token: String) -> Self {
        let _ = self.lease.set((token, None));
        self
    }

    pub fn connect(endpoint: Endpoint, name: &str, cancel: &Cancel) -> Result<Self> {
        let http = Http::new(endpoint)?;
        let mut client =
            Self { http, name: name.into(), memory: None, lease: OnceLock::new(), last_shared: None.into() };
        client.memory = Reader::open(client.info(cancel)?.shared_memory);
        Ok(client)
    }

    fn plain_request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, &device_path(&self.name, path));
        self.lease.get().iter().fold(request, |request, (token, _)| request.header(LEASE_HEADER, token))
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
        if let Some((_, None)) = self.lease.get() {
            return Ok(());
        }
        // Having opened its memory proves that the daemon sees the same process ids as we do.
        let body =
            LeaseRequest { holder: holder.into(), pid: self.memory.as_ref().map(|_| std::process::id()) };
        let request = self.request(Method::POST, "/lease").json(&body);
        let (line, held) = self.http.block(MARGIN, cancel, self.http.first_line(request))?;
        let grant: LeaseGrant = serde_json::from_slice(&line).map_err(|cause| self.http.failed(cause))?;
        self.lease.set((grant.token, Some(held))).map_err(|_| Error::LeaseEnded { device: self.name.clone() })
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

    fn glimpses(&self, query: GlimpseQuery, cancel: &Cancel) -> Result<Vec<Glimpse>> {
        self.http.call(self.request(Method::GET, "/glimpses").query(&query), PROMPTLY, cancel)
    }

    fn sound(&self, query: SoundQuery, cancel: &Cancel) -> Result<Option<Sound>> {
        self.http.call(self.request(Method::GET, "/sound").query(&query), PROMPTLY, cancel)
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
        if let Some((_, Some(_))) = self.lease.get() {
            let _ = self.http.block(
                PROMPTLY,
                &Cancel::never(),
                self.http.send(self.request(Method::DELETE, "/lease")),
            );
        }
    }
}

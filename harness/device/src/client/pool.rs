//! A daemon's devices as a whole, for those who will take any that fits.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Method;
use tenfoot_core::{Cancel, Error, Result};

use super::http::{Held, Http, device_path};
use super::{Endpoint, PROMPTLY};
use crate::config::Config;
use crate::wire::{BookingAnswer, BookingRequest, LEASE_HEADER};
use crate::{Booked, Health, Selection, Service, Tags, discovery, variable};

const FOR_EVER: Duration = Duration::from_secs(10 * 365 * 86400);

#[derive(Clone)]
pub struct Pool(Arc<Http>);

/// Devices that are leased until this is dropped.
pub struct Booking {
    pub devices: Vec<Booked>,
    pool: Pool,
    holder: String,
    _held: Held,
}

impl Pool {
    pub fn at(url: &str) -> Result<Self> {
        Ok(Self(Http::new(url.to_owned().into())?.into()))
    }

    /// The daemon at `TENFOOT_URL`, or else this user's daemon for the configuration, if there is one.
    pub fn find(selection: &Selection) -> Result<Option<Self>> {
        if let Some(url) = variable("TENFOOT_URL") {
            return Self::at(&url).map(Some);
        }
        let (config, mut daemons) = (Config::load(selection)?, discovery::daemons()?);
        let ours = config.devices()?;
        if daemons.iter().any(|daemon| daemon.config == config.path) {
            daemons.retain(|daemon| daemon.config == config.path);
        } else if !ours.is_empty() {
            daemons
                .retain(|daemon| ours.iter().all(|(name, device)| daemon.devices.get(name) == Some(device)));
        }
        match &daemons[..] {
            [] => Ok(None),
            [daemon] => Self::at(&Endpoint::Socket(daemon.socket.clone()).to_string()).map(Some),
            _ => Err(Error::config("several daemons are running; pick one with TENFOOT_URL")),
        }
    }

    pub fn url(&self) -> String {
        self.0.endpoint.to_string()
    }

    pub fn devices(&self, cancel: &Cancel) -> Result<Vec<Health>> {
        self.0.call(self.0.request(Method::GET, "/devices"), PROMPTLY, cancel)
    }

    /// The screen, as a small JPEG file.
    pub fn thumbnail(&self, device: &str) -> Result<Vec<u8>> {
        let request = self.0.request(Method::GET, &device_path(device, "/live.jpg?width=480"));
        self.0.block(PROMPTLY, &Cancel::never(), async {
            Ok(self.0.send(request).await?.bytes().await.map_err(|error| self.0.broken(error))?.into())
        })
    }

    /// Waits its turn for a device for each need.
    pub fn book(&self, needs: &[Tags], holder: &str, cancel: &Cancel) -> Result<Booking> {
        let holder = crate::keypad::tidy_holder(holder);
        let body = BookingRequest { holder: holder.clone(), devices: needs.into() };
        let request = self.0.request(Method::POST, "/bookings").json(&body);
        let (line, held) = self.0.block(FOR_EVER, cancel, self.0.first_line(request))?;
        match serde_json::from_slice(&line).map_err(|cause| self.0.failed(cause))? {
            BookingAnswer::Refused(refusal) => Err(refusal.detail),
            BookingAnswer::Granted { leases } => {
                let booked = leases.into_iter().map(|lease| Booked { url: self.url(), lease });
                Ok(Booking { devices: booked.collect(), pool: self.clone(), holder, _held: held })
            }
        }
    }
}

impl Booking {
    /// False once someone else is waiting for one of its devices, or one is unwell or lost.
    pub fn is_worth_keeping(&self) -> bool {
        let is_fine = |health: &Health| {
            health.service == Service::Ready
                && health.holder.as_ref() == Some(&self.holder)
                && health.held_keys.is_empty()
                && health.waiting.iter().all(|waiter| *waiter == self.holder)
        };
        self.pool.devices(&Cancel::never()).is_ok_and(|all| {
            self.devices
                .iter()
                .all(|ours| all.iter().any(|health| health.name == ours.lease.device && is_fine(health)))
        })
    }
}

impl Drop for Booking {
    /// Closing the connection would end the leases too, but the next run may ask before that is noticed.
    fn drop(&mut self) {
        let http = &self.pool.0;
        for Booked { lease, .. } in &self.devices {
            let request = http.request(Method::DELETE, &device_path(&lease.device, "/lease"));
            let _ =
                http.block(PROMPTLY, &Cancel::never(), http.send(request.header(LEASE_HEADER, &lease.token)));
        }
    }
}

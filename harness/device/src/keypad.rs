//! Who may press keys, when, and the promise that no key stays down after its holder has gone.

use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use subtle::ConstantTimeEq;
use tenfoot_core::{Cancel, Error, Frame, Key, KeyAction, Result, clock, seconds};
use tenfoot_remote::Remotes;

use crate::config::DeviceConfig;
use crate::{Counts, KeyRequest, Keypress, RecentKey, discovery, random_token};

const LONGEST_SECS: f64 = 60.0;
const MOST_RECENT_KEYS: usize = 4;
const LONGEST_HOLDER: usize = 200;

/// Checks the length of a hold, or of the pause between keys.
pub fn bounded_secs(name: &str, secs: f64) -> Result<Duration> {
    if secs > LONGEST_SECS {
        return Err(Error::invalid(format!("{name} must be at most {LONGEST_SECS} seconds, not {secs}")));
    }
    seconds(name, secs)
}

pub fn tidy_holder(holder: &str) -> String {
    holder.chars().filter(|c| !c.is_control()).take(LONGEST_HOLDER).collect()
}

pub struct Keypad {
    device: String,
    config: DeviceConfig,
    pub remotes: Remotes,
    /// Held while a key is being sent or the lease changes hands. It holds when the last key ended.
    turn: Mutex<Option<Instant>>,
    state: Mutex<State>,
    recent: Mutex<VecDeque<RecentKey>>,
    pub counts: Mutex<Counts>,
    /// Why the last key could not be sent, if that was the remote's fault.
    pub fault: Mutex<Option<Error>>,
    /// Who is in the queue for this device.
    pub waiting: Mutex<Vec<String>>,
}

#[derive(Default)]
struct State {
    lease: Option<Lease>,
    held: Vec<Key>,
}

struct Lease {
    token: String,
    holder: String,
    _claim: Vec<File>,
}

impl Keypad {
    pub fn new(device: &str, config: &DeviceConfig, remotes: Remotes) -> Self {
        Self {
            device: device.into(),
            config: config.clone(),
            remotes,
            turn: None.into(),
            state: Mutex::default(),
            recent: Mutex::default(),
            counts: Mutex::default(),
            fault: Mutex::default(),
            waiting: Mutex::default(),
        }
    }

    pub fn holder(&self) -> Option<String> {
        self.state.lock().lease.as_ref().map(|lease| lease.holder.clone())
    }

    pub fn recent(&self) -> Vec<RecentKey> {
        self.recent.lock().iter().cloned().collect()
    }

    fn remember(&self, action: KeyAction, key: &Key, time: f64) {
        let is_an_arrow = ["KEY_UP", "KEY_DOWN", "KEY_LEFT", "KEY_RIGHT"].iter().any(|arrow| key.is(arrow));
        let mut recent = self.recent.lock();
        if recent.len() == MOST_RECENT_KEYS {
            recent.pop_front();
        }
        recent.push_back(RecentKey {
            time,
            arrow: (is_an_arrow && action == KeyAction::Press).then(|| key.clone()),
        });
    }

    pub fn held(&self) -> Vec<Key> {
        self.state.lock().held.clone()
    }

    /// Does something other than pressing, for which the right to press is needed all the same.
    pub fn act<T>(&self, token: Option<&str>, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.admit(token)?;
        let _claim = if token.is_none() { self.claim("a single request")? } else { Vec::new() };
        work()
    }

    /// Returns the token that the holder must show from now on.
    pub fn lease(&self, holder: &str, cancel: &Cancel) -> Result<String> {
        self.admit(None)?;
        let _turn = self.turn(cancel)?;
        self.admit(None)?;
        let holder = tidy_holder(holder);
        let lease = Lease { token: random_token()?, _claim: self.claim(&holder)?, holder };
        self.counts.lock().leases += 1;
        Ok(self.state.lock().lease.insert(lease).token.clone())
    }

    /// Ends a lease, after letting go of its keys. Does nothing if it has already ended.
    pub fn release(&self, token: &str) {
        let mut last_key = self.turn.lock();
        if self.admit(Some(token)).is_err() {
            return;
        }
        for key in self.held() {
            if let Err(error) = self.transmit(KeyAction::Up, &key, &Cancel::never()) {
                tracing::warn!(device = self.device, %error, "a key could not be released");
            }
            *last_key = Some(Instant::now());
        }
        *self.state.lock() = State::default();
    }

    pub fn release_any(&self) {
        let token = self.state.lock().lease.as_ref().map(|lease| lease.token.clone());
        token.inspect(|token| self.release(token));
    }

    /// Whether someone with this token, or with none, may act on the device.
    pub fn admit(&self, token: Option<&str>) -> Result<()> {
        let device = || self.device.clone();
        match (&self.state.lock().lease, token) {
            (None, None) => Ok(()),
            (None, Some(_)) => Err(Error::LeaseEnded { device: device() }),
            (Some(lease), Some(token)) if lease.token.as_bytes().ct_eq(token.as_bytes()).into() => Ok(()),
            (Some(lease), _) => Err(Error::Busy { device: device(), holder: lease.holder.clone() }),
        }
    }

    /// Keeps other processes, which have no daemon to ask, off the same box.
    fn claim(&self, holder: &str) -> Result<Vec<File>> {
        let reaches_a_box = |uri: &&String| {
            !["demo", "error", "file", "none", "test"].contains(&uri.split(':').next().unwrap_or(uri))
        };
        let uris: BTreeSet<_> = self.config.remotes.iter().filter(reaches_a_box).collect();
        uris.into_iter().map(|uri| discovery::claim(&self.device, uri, holder)).collect()
    }

    fn turn(&self, cancel: &Cancel) -> Result<MutexGuard<'_, Option<Instant>>> {
        let deadline = cancel.within(Duration::from_secs(20));
        while let Some(slice) = deadline.next_slice()? {
            if let Some(turn) = self.turn.try_lock_for(slice) {
                return Ok(turn);
            }
        }
        Err(Error::Busy { device: self.device.clone(), holder: "a queue of earlier keys".into() })
    }

    /// `look` is called at the last moment before the key is sent.
    pub fn send(
        &self,
        token: Option<&str>,
        action: KeyAction,
        request: &KeyRequest,
        look: &dyn Fn() -> Result<Option<Frame>>,
        cancel: &Cancel,
    ) -> Result<Keypress> {
        self.admit(token)?;
        match (action, request.hold_secs.map(|secs| bounded_secs("hold_secs", secs)).transpose()?, token) {
            (KeyAction::Press, None, _) | (_, None, Some(_)) => {
                self.once(token, action, request, look, cancel)
            }
            (KeyAction::Press, Some(hold), Some(token)) => self.hold(token, hold, request, look, cancel),
            (KeyAction::Press, Some(hold), None) => {
                let token = self.lease(&format!("a caller who is holding {}", request.key), cancel)?;
                let result = self.hold(&token, hold, request, look, cancel);
                self.release(&token);
                result
            }
            (_, None, None) => {
                Err(Error::invalid("holding a key down needs a lease; or press it with hold_secs"))
            }
            (_, Some(_), _) => Err(Error::invalid("hold_secs goes only with a press")),
        }
    }

    fn hold(
        &self,
        token: &str,
        duration: Duration,
        request: &KeyRequest,
        look: &dyn Fn() -> Result<Option<Frame>>,
        cancel: &Cancel,
    ) -> Result<Keypress> {
        let down = self.once(Some(token), KeyAction::Down, request, look, cancel)?;
        let slept = cancel.sleep(duration);
        let up = self.once(Some(token), KeyAction::Up, request, &|| Ok(None), &Cancel::never());
        slept?;
        Ok(Keypress { end_time: up?.end_time, ..down })
    }

    fn once(
        &self,
        token: Option<&str>,
        action: KeyAction,
        request: &KeyRequest,
        look: &dyn Fn() -> Result<Option<Frame>>,
        cancel: &Cancel,
    ) -> Result<Keypress> {
        let delay = request.interpress_delay_secs.or(self.config.interpress_delay_secs).unwrap_or(0.0);
        let delay = if action == KeyAction::Up {
            Duration::ZERO
        } else {
            bounded_secs("interpress_delay_secs", delay)?
        };
        let (mut turn, frame_before) = loop {
            // Neither sleeping nor waiting for video may keep a dead holder's key down.
            look()?;
            let turn = self.turn(cancel)?;
            match turn.and_then(|last_key| delay.checked_sub(last_key.elapsed())) {
                None => break (turn, look()?),
                Some(early) => {
                    drop(turn);
                    cancel.sleep(early)?;
                }
            }
        };
        self.admit(token)?;
        let _claim = if token.is_none() { self.claim("a single press")? } else { Vec::new() };

        let start_time = clock::now();
        let sent = self.transmit(action, &request.key, cancel);
        *turn = Some(Instant::now());
        self.remember(action, &request.key, start_time);
        sent.map(|()| Keypress { key: request.key.clone(), start_time, end_time: clock::now(), frame_before })
    }

    fn transmit(&self, action: KeyAction, key: &Key, cancel: &Cancel) -> Result<()> {
        let sent = self.remotes.send(action, self.config.renamed(key), cancel);
        match &sent {
            Ok(()) => {
                *self.fault.lock() = None;
                self.counts.lock().keys += u64::from(action != KeyAction::Up);
            }
            Err(error @ Error::Remote { .. }) => {
                *self.fault.lock() = Some(error.clone());
                self.counts.lock().failed_keys += 1;
            }
            Err(_) => {}
        }
        let held = &mut self.state.lock().held;
        match (action, &sent) {
            (KeyAction::Down, Err(Error::Unknown(_) | Error::Unsupported { .. } | Error::Config { .. })) => {}
            // A key whose sending failed or was interrupted may be down all the same.
            (KeyAction::Down, _) if !held.contains(key) => held.push(key.clone()),
            (KeyAction::Up, Ok(())) => held.retain(|other| !other.is(key.as_str())),
            _ => {}
        }
        sent
    }
}

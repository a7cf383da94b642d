//! One blaster, from being opened until it is lost, shared by every handle in the process.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use std::{io, thread};

use parking_lot::Mutex;
use tenfoot_blaster_protocol::{MEMORY_BYTES, OUTPUTS, Request, SILENCE_MILLIS, Status};

use crate::link::Link;
use crate::{Error, TIMEOUT};

const KEEP_ALIVE: Duration = Duration::from_millis(SILENCE_MILLIS as u64 / 8);

static CONNECTIONS: Mutex<Vec<Weak<Connection>>> = Mutex::new(Vec::new());

enum State {
    Unopened,
    Open(Box<Link>),
    Lost,
}

pub struct Connection {
    /// With no symbolic links, since a port has several names.
    device: PathBuf,
    state: Mutex<State>,
    lost: AtomicBool,
    listening: AtomicBool,
    /// The memory of each output that is in use.
    claims: Mutex<[Option<Range<u16>>; OUTPUTS as usize]>,
}

impl Connection {
    pub fn to(path: &Path) -> Result<Arc<Self>, Error> {
        let device = path.canonicalize().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::Missing,
            _ => Error::Open(error),
        })?;
        let mut all = CONNECTIONS.lock();
        all.retain(|each| each.upgrade().is_some_and(|each| !each.is_lost()));
        if let Some(shared) = all.iter().filter_map(Weak::upgrade).find(|each| each.device == device) {
            return Ok(shared);
        }
        let connection = Arc::new(Self {
            device,
            state: Mutex::new(State::Unopened),
            lost: false.into(),
            listening: false.into(),
            claims: Mutex::default(),
        });
        let weak = Arc::downgrade(&connection);
        thread::Builder::new().name("blaster".into()).spawn(|| keep_alive(weak)).map_err(Error::Open)?;
        all.push(Arc::downgrade(&connection));
        Ok(connection)
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    pub fn request(&self, request: Request, deadline: Instant) -> Result<Status, Error> {
        self.with_link(deadline, |link| link.request(request, deadline))
    }

    /// Returns the oldest signal that has been heard in full, and whether another is arriving.
    pub fn listen(&self, deadline: Instant) -> Result<(Option<Vec<u32>>, bool), Error> {
        let (signal, under_way) = self.with_link(deadline, |link| {
            link.request(Request::Listen, deadline)?;
            Ok((link.heard.take(), link.heard.is_under_way()))
        })?;
        self.listening.store(true, Ordering::Relaxed);
        Ok((signal.transpose()?, under_way))
    }

    /// A failure closes the port at once, so that the kernel can give its name to the blaster when it is back.
    fn with_link<T>(
        &self,
        deadline: Instant,
        act: impl FnOnce(&mut Link) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut state = self.state.try_lock_until(deadline).ok_or(Error::Late)?;
        if let State::Unopened = *state {
            *state = State::Open(Box::new(Link::open(&self.device, deadline)?));
        }
        let State::Open(link) = &mut *state else {
            return Err(Error::Lost("an earlier request failed".into()));
        };
        let outcome = act(link);
        if let Err(Error::Lost(_)) = outcome {
            *state = State::Lost;
            self.lost.store(true, Ordering::Relaxed);
        }
        outcome
    }

    /// Takes an output, counted from 0, and room for its signal.
    pub fn claim(self: &Arc<Self>, output: u8, bytes: u16) -> Result<Claim, Error> {
        let mut claims = self.claims.lock();
        if claims[usize::from(output)].is_some() {
            return Err(Error::OutputTaken(output + 1));
        }
        let taken = || claims.iter().flatten();
        let is_free = |&start: &u16| {
            start + bytes <= MEMORY_BYTES
                && taken().all(|other| other.end <= start || start + bytes <= other.start)
        };
        let offset =
            taken().map(|other| other.end).chain([0]).filter(is_free).min().ok_or(Error::MemoryTaken)?;
        claims[usize::from(output)] = Some(offset..offset + bytes);
        Ok(Claim { connection: self.clone(), output, offset })
    }
}

/// While it lasts, the blaster is told that its host is still there.
pub struct Claim {
    pub connection: Arc<Connection>,
    pub output: u8,
    pub offset: u16,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.connection.claims.lock()[usize::from(self.output)] = None;
    }
}

/// Keeps holds going, and collects what the receiver sends between calls.
fn keep_alive(connection: Weak<Connection>) {
    loop {
        thread::sleep(KEEP_ALIVE);
        let Some(connection) = connection.upgrade().filter(|each| !each.is_lost()) else { return };
        let claimed = connection.claims.lock().iter().any(Option::is_some);
        let wanted = claimed || connection.listening.load(Ordering::Relaxed);
        if wanted && matches!(*connection.state.lock(), State::Open(_)) {
            // A failure marks the connection as lost, which the next call reports.
            let _ = connection.request(Request::Poll, Instant::now() + TIMEOUT);
        }
    }
}

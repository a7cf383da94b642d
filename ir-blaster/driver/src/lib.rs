//! The host's side of Tenfoot's own infrared blaster.

mod connection;
mod error;
mod heard;
mod link;
mod program;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

pub use tenfoot_blaster_protocol::OUTPUTS;
use tenfoot_blaster_protocol::{LOAD_BYTES, Request, Status, VERSION};
use tenfoot_ir::Signal;

use crate::connection::{Claim, Connection};
pub use crate::error::Error;
use crate::program::Program;

/// The longest that a call takes, beyond the length of its signal.
const TIMEOUT: Duration = Duration::from_millis(5500);
/// The end of that time, which is kept for withdrawing a signal that has not had its turn.
const WIND_UP: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(2);
const LISTEN_INTERVAL: Duration = Duration::from_millis(20);

/// Opens its port when first used, and again after a replug. Handles for one port share a connection.
pub struct Blaster {
    path: PathBuf,
    connection: Option<Arc<Connection>>,
    holds: HashMap<u8, Playing>,
}

impl Blaster {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), connection: None, holds: HashMap::new() }
    }

    /// Returns when the last pulse has gone. Outputs count from 1.
    pub fn send(&mut self, output: u8, signal: &Signal) -> Result<(), Error> {
        let program = Program::new(signal, false)?;
        let deadline = Instant::now() + TIMEOUT;
        let playing = self.start(output, program, deadline)?;
        sleep(playing.program.length.saturating_sub(playing.asked.elapsed()));
        playing.finish(deadline + playing.program.length).map_err(may_have_been_sent)
    }

    /// Returns when the first pulse has gone. The signal repeats until it is released or this is dropped.
    pub fn hold(&mut self, output: u8, signal: &Signal) -> Result<(), Error> {
        let playing = self.start(output, Program::new(signal, true)?, Instant::now() + TIMEOUT)?;
        self.holds.insert(output, playing);
        Ok(())
    }

    /// Returns when the hold's last pulse has gone.
    pub fn release(&mut self, output: u8) -> Result<(), Error> {
        let Some(playing) = self.holds.remove(&output) else { return Ok(()) };
        let deadline = Instant::now() + TIMEOUT;
        match playing.release(deadline) {
            Ok(status) if playing.is_in(status.busy) => {
                playing.finish(deadline + playing.program.length.max(playing.program.repeat_length))
            }
            Ok(_) | Err(Error::Lost(_)) => Err(Error::HoldCutShort),
            Err(error) => Err(error),
        }
    }

    /// Reaches the blaster without sending any light, and says what is there.
    pub fn probe(&mut self) -> Result<String, Error> {
        let deadline = Instant::now() + TIMEOUT;
        self.reconnecting(deadline, |connection| connection.request(Request::Poll, deadline))?;
        Ok(format!("Tenfoot blaster with {OUTPUTS} outputs, protocol version {VERSION}"))
    }

    /// Waits for light at the receiver, then returns microseconds: pulse, space, ..., pulse. A signal ends
    /// with 200 ms of dark, or after about 1.5 s. Empty if none came. Signals between calls are kept.
    pub fn receive(&mut self, wait: Duration) -> Result<Vec<u32>, Error> {
        let start = Instant::now();
        loop {
            let deadline = Instant::now() + TIMEOUT;
            let (signal, under_way) =
                self.reconnecting(deadline, |connection| connection.listen(deadline))?;
            let limit = if under_way { wait.saturating_add(TIMEOUT) } else { wait };
            if signal.is_some() || start.elapsed() >= limit {
                return Ok(signal.unwrap_or_default());
            }
            sleep(LISTEN_INTERVAL);
        }
    }

    /// Returns when the first pulse has gone.
    fn start(&mut self, output: u8, program: Program, deadline: Instant) -> Result<Playing, Error> {
        if !(1..=OUTPUTS).contains(&output) {
            return Err(Error::NoSuchOutput(output));
        }
        if self.holds.get(&output).is_some_and(|held| !held.claim.connection.is_lost()) {
            return Err(Error::OutputTaken(output));
        }
        let claim =
            self.reconnecting(deadline, |connection| load(connection, output - 1, &program, deadline))?;
        let play = Request::Play(program.play(claim.output.into(), claim.offset));
        let playing = Playing { claim, program, asked: Instant::now() };
        playing.claim.connection.request(play, deadline).map_err(may_have_been_sent)?;
        match playing.begin(deadline) {
            Ok(true) => Ok(playing),
            Ok(false) => Err(Error::Late),
            Err(error) => Err(may_have_been_sent(error)),
        }
    }

    /// Only for what is safe to do twice: a replug comes to light when the old connection is next used.
    fn reconnecting<T>(
        &mut self,
        deadline: Instant,
        act: impl Fn(&Arc<Connection>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match act(self.connection.insert(Connection::to(&self.path)?)) {
            Err(Error::Lost(_)) if Instant::now() < deadline - WIND_UP => {
                act(self.connection.insert(Connection::to(&self.path)?))
            }
            outcome => outcome,
        }
    }
}

impl Drop for Blaster {
    fn drop(&mut self) {
        for output in 1..=OUTPUTS {
            // If this fails, the blaster ends the hold by itself.
            let _ = self.release(output);
        }
    }
}

fn may_have_been_sent(cause: Error) -> Error {
    match cause {
        Error::Refused => cause,
        _ => Error::MayHaveBeenSent(Box::new(cause)),
    }
}

/// Waits for the output and for memory to be free, and copies the signal to the blaster.
fn load(
    connection: &Arc<Connection>,
    output: u8,
    program: &Program,
    deadline: Instant,
) -> Result<Claim, Error> {
    let has_time = || Instant::now() < deadline - WIND_UP;
    let claim = loop {
        match connection.claim(output, program.bytes.len() as u16) {
            Err(_) if has_time() => sleep(POLL_INTERVAL),
            outcome => break outcome?,
        }
    };
    for (offset, data) in (claim.offset..).step_by(LOAD_BYTES).zip(program.bytes.chunks(LOAD_BYTES)) {
        connection.request(Request::Load { offset, data }, deadline)?;
        if !has_time() {
            return Err(Error::Late);
        }
    }
    Ok(claim)
}

/// A signal that the blaster has been asked to play.
struct Playing {
    claim: Claim,
    program: Program,
    asked: Instant,
}

impl Playing {
    fn is_in(&self, outputs: u8) -> bool {
        outputs & (1 << self.claim.output) != 0
    }

    fn release(&self, deadline: Instant) -> Result<Status, Error> {
        self.claim.connection.request(Request::Release { output: self.claim.output.into() }, deadline)
    }

    /// False if its turn did not come in time. It has then been withdrawn, and no pulse has gone.
    fn begin(&self, deadline: Instant) -> Result<bool, Error> {
        if self.leaves(|status| status.waiting, deadline)? {
            return Ok(true);
        }
        Ok(!self.is_in(self.release(deadline)?.waiting))
    }

    fn finish(&self, deadline: Instant) -> Result<(), Error> {
        self.leaves(|status| status.busy, deadline)?.ok_or(Error::Late)
    }

    /// Whether this output leaves a set of outputs in time.
    fn leaves(&self, outputs: fn(Status) -> u8, deadline: Instant) -> Result<bool, Error> {
        while self.is_in(outputs(self.claim.connection.request(Request::Poll, deadline)?)) {
            if Instant::now() >= deadline - WIND_UP {
                return Ok(false);
            }
            sleep(POLL_INTERVAL);
        }
        Ok(true)
    }
}

//! Requests and replies over the serial port, one at a time.

use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use serialport::{ErrorKind, TTYPort};
use tenfoot_blaster_protocol::{BAUD, Decoder, Reply, Request, Status, VERSION};

use crate::Error;
use crate::heard::Heard;

const RESEND_AFTER: Duration = Duration::from_millis(100);
/// Longer than a Nano spends in its boot loader after the port is opened.
const PATIENCE: Duration = Duration::from_secs(4);

pub struct Link {
    port: TTYPort,
    decoder: Decoder,
    sequence: u16,
    pub heard: Heard,
}

impl Link {
    pub fn open(path: &Path, deadline: Instant) -> Result<Self, Error> {
        let builder = serialport::new(path.to_string_lossy(), BAUD).timeout(RESEND_AFTER);
        let port = builder.open_native().map_err(|error| match error.kind {
            ErrorKind::NoDevice => Error::Busy,
            ErrorKind::Io(io::ErrorKind::NotFound) => Error::Missing,
            ErrorKind::Io(io::ErrorKind::PermissionDenied) => Error::Denied,
            _ => Error::Open(error.into()),
        })?;
        let mut link = Self { port, decoder: Decoder::default(), sequence: 0, heard: Heard::default() };
        let version = link.exchange(Request::Hello, deadline, |reply| match reply {
            Reply::Version(version) => Some(version),
            _ => None,
        });
        // Whatever came before the answer was meant for an earlier host.
        link.heard = Heard::default();
        match version? {
            Some(VERSION) => Ok(link),
            Some(other) => Err(Error::Version(other)),
            None => Err(Error::Silent),
        }
    }

    pub fn request(&mut self, request: Request, deadline: Instant) -> Result<Status, Error> {
        self.sequence = self.sequence.wrapping_add(1);
        let outcome = self.exchange(request, deadline, |reply| match reply {
            Reply::Done(status) => Some(Ok(status)),
            Reply::Refused => Some(Err(Error::Refused)),
            Reply::OutOfStep => Some(Err(Error::Lost("it restarted".into()))),
            Reply::Version(_) | Reply::Heard(_) => None,
        })?;
        outcome.unwrap_or_else(|| Err(Error::Lost("it stopped answering".into())))
    }

    /// Sends the same frame until it is answered. The blaster acts on each sequence number once.
    fn exchange<T>(
        &mut self,
        request: Request,
        deadline: Instant,
        accept: impl Fn(Reply) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let mut frame = Vec::new();
        request.write(self.sequence, |byte| frame.push(byte));
        let deadline = deadline.min(Instant::now() + PATIENCE);
        loop {
            unless_timed_out(self.port.write(&frame))?;
            let resend = Instant::now() + RESEND_AFTER;
            while Instant::now() < resend {
                if let Some(answer) = self.read(&accept)? {
                    return Ok(Some(answer));
                }
            }
            if Instant::now() >= deadline {
                return Ok(None);
            }
        }
    }

    fn read<T>(&mut self, accept: impl Fn(Reply) -> Option<T>) -> Result<Option<T>, Error> {
        let mut bytes = [0; 4096];
        let count = unless_timed_out(self.port.read(&mut bytes))?;
        let mut answer = None;
        for &byte in &bytes[..count] {
            let Some(frame) = self.decoder.push(byte) else { continue };
            match Reply::read(frame) {
                Some(Reply::Heard(words)) => self.heard.add(frame.sequence, words),
                Some(reply) if frame.sequence == self.sequence => answer = answer.or_else(|| accept(reply)),
                _ => {}
            }
        }
        Ok(answer)
    }
}

fn unless_timed_out(count: io::Result<usize>) -> Result<usize, Error> {
    count.or_else(|error| match error.kind() {
        io::ErrorKind::TimedOut | io::ErrorKind::Interrupted => Ok(0),
        _ => Err(Error::Lost(error.to_string())),
    })
}

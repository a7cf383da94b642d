//! The bodies of frames. Fields are little-endian words, and outputs count from 0.

use crate::frame::{self, Frame};

const HELLO: u8 = 0x01;
const LOAD: u8 = 0x02;
const PLAY: u8 = 0x03;
const RELEASE: u8 = 0x04;
const POLL: u8 = 0x05;
const LISTEN: u8 = 0x06;

const VERSION: u8 = 0x81;
const DONE: u8 = 0x82;
const REFUSED: u8 = 0x83;
const OUT_OF_STEP: u8 = 0x84;
const HEARD: u8 = 0x85;

/// Bytes of the blaster's memory that hold durations: a pulse first, and a gap last.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Span {
    pub start: u16,
    pub end: u16,
}

/// In cycles of the blaster's clock. A period of zero is light that is not modulated.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Carrier {
    pub period: u16,
    pub lit: u16,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Play {
    pub output: u16,
    pub carrier: Carrier,
    pub first: Span,
    pub repeat: Span,
    pub least_repeats: u16,
    /// From the start to the last pulse of the least repeats, so that it can be fitted between other frames.
    pub millis: u16,
    pub hold: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Request<'a> {
    /// Stops everything, and starts the sequence numbers from this frame's.
    Hello,
    Load {
        offset: u16,
        data: &'a [u8],
    },
    Play(Play),
    /// Ends a hold after its current frame, or withdraws a signal that has not begun.
    Release {
        output: u16,
    },
    /// Only gets the status, and keeps holds going.
    Poll,
    Listen,
}

/// A bit for each output.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Status {
    /// There are pulses still to go.
    pub busy: u8,
    /// None has gone yet.
    pub waiting: u8,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reply<'a> {
    Version(u8),
    /// With the status from just before the request took effect.
    Done(Status),
    Refused,
    /// The sequence number is not the next, as when the blaster has restarted.
    OutOfStep,
    /// Words from the receiver, sent unasked. The sequence number counts the words before these, of which the
    /// first was a pulse.
    Heard(&'a [u8]),
}

/// Exactly `N` words.
fn words<const N: usize>(body: &[u8]) -> Option<[u16; N]> {
    let (pairs, []) = body.as_chunks() else { return None };
    let pairs: &[[u8; 2]; N] = pairs.try_into().ok()?;
    let mut words = [0; N];
    for (word, pair) in words.iter_mut().zip(pairs) {
        *word = u16::from_le_bytes(*pair);
    }
    Some(words)
}

impl Play {
    fn to_words(self) -> [u16; 10] {
        let Self { output, carrier, first, repeat, least_repeats, millis, hold } = self;
        let (Carrier { period, lit }, hold) = (carrier, hold.into());
        [output, period, lit, first.start, first.end, repeat.start, repeat.end, least_repeats, millis, hold]
    }

    fn from_words(words: [u16; 10]) -> Self {
        let [output, period, lit, start, end, repeat_start, repeat_end, least_repeats, millis, hold] = words;
        let (first, repeat) = (Span { start, end }, Span { start: repeat_start, end: repeat_end });
        let carrier = Carrier { period, lit };
        Self { output, carrier, first, repeat, least_repeats, millis, hold: hold != 0 }
    }
}

impl<'a> Request<'a> {
    pub fn write(&self, sequence: u16, put: impl FnMut(u8)) {
        let (kind, words, data): (_, &[u16], &[u8]) = match *self {
            Self::Hello => (HELLO, &[], &[]),
            Self::Load { offset, data } => (LOAD, &[offset], data),
            Self::Play(play) => (PLAY, &play.to_words(), &[]),
            Self::Release { output } => (RELEASE, &[output], &[]),
            Self::Poll => (POLL, &[], &[]),
            Self::Listen => (LISTEN, &[], &[]),
        };
        frame::write(sequence, kind, words, data, put);
    }

    pub fn read(frame: Frame<'a>) -> Option<Self> {
        Some(match frame.kind {
            HELLO => Self::Hello,
            LOAD => {
                let (offset, data) = frame.body.split_first_chunk()?;
                Self::Load { offset: u16::from_le_bytes(*offset), data }
            }
            PLAY => Self::Play(Play::from_words(words(frame.body)?)),
            RELEASE => Self::Release { output: words::<1>(frame.body)?[0] },
            POLL => Self::Poll,
            LISTEN => Self::Listen,
            _ => return None,
        })
    }
}

impl<'a> Reply<'a> {
    pub fn write(&self, sequence: u16, put: impl FnMut(u8)) {
        let (kind, data): (_, &[u8]) = match *self {
            Self::Version(version) => (VERSION, &[version]),
            Self::Done(status) => (DONE, &[status.busy, status.waiting]),
            Self::Refused => (REFUSED, &[]),
            Self::OutOfStep => (OUT_OF_STEP, &[]),
            Self::Heard(words) => (HEARD, words),
        };
        frame::write(sequence, kind, &[], data, put);
    }

    pub fn read(frame: Frame<'a>) -> Option<Self> {
        Some(match (frame.kind, frame.body) {
            (VERSION, &[version, ..]) => Self::Version(version),
            (DONE, &[busy, waiting]) => Self::Done(Status { busy, waiting }),
            (REFUSED, []) => Self::Refused,
            (OUT_OF_STEP, []) => Self::OutOfStep,
            (HEARD, words) => Self::Heard(words),
            _ => return None,
        })
    }
}

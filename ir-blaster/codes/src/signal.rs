//! One key's light, as every transmitter takes it.

/// Durations are in microseconds, and none is zero. Each list starts with a pulse, alternates, and ends with
/// the gap that must pass before anything else is sent.
#[derive(Debug, Clone, PartialEq)]
pub struct Signal {
    /// Zero for light that is not modulated.
    pub carrier_hz: u32,
    pub duty_percent: u8,
    /// Sent once. Never empty.
    pub first: Vec<u32>,
    /// Sent over and over while the key is held. Never empty.
    pub repeat: Vec<u32>,
    /// How many times even the shortest press sends `repeat`.
    pub least_repeats: u32,
}

/// What nearly every receiver is tuned to.
pub const USUAL_CARRIER_HZ: u32 = 38_000;
pub(crate) const USUAL_DUTY_PERCENT: u8 = 33;
/// For codes that do not say how long to stay dark afterwards.
pub(crate) const USUAL_GAP: u32 = 100_000;
const MOST_DURATIONS: usize = 8192;
const LONGEST_PRESS_MICROS: u64 = 5_000_000;

impl Signal {
    /// Either part may be empty, and then the other stands in for it.
    pub(crate) fn new(
        carrier_hz: u32,
        duty_percent: u8,
        first: Train,
        repeat: Train,
    ) -> Result<Self, String> {
        let (first, repeat) = match (first.finish(), repeat.finish()) {
            (first, _) if first.len() > MOST_DURATIONS => return Err(too_long()),
            (first, repeat) if first.is_empty() && repeat.is_empty() => return Err("it has no pulses".into()),
            (only, none) | (none, only) if none.is_empty() => (only.clone(), only),
            both => both,
        };
        if carrier_hz != 0 && !(10_000..=2_000_000).contains(&carrier_hz) {
            return Err(format!("a carrier of {carrier_hz} Hz is not infrared's; most are about 38000"));
        }
        Self { carrier_hz, duty_percent: duty_percent.clamp(1, 100), first, repeat, least_repeats: 0 }
            .at_least(0)
    }

    pub(crate) fn at_least(self, least_repeats: u32) -> Result<Self, String> {
        let press =
            micros(&self.first).saturating_add(micros(&self.repeat).saturating_mul(least_repeats.into()));
        if press.max(micros(&self.repeat)) > LONGEST_PRESS_MICROS || self.repeat.len() > MOST_DURATIONS {
            return Err(too_long());
        }
        Ok(Self { least_repeats, ..self })
    }

    /// `first`, and then `repeat` so many times.
    pub fn with_repeats(&self, repeats: u32) -> impl Iterator<Item = u32> {
        let repeated = std::iter::repeat_n(&self.repeat, repeats as usize).flatten();
        self.first.iter().chain(repeated).copied()
    }
}

fn too_long() -> String {
    let seconds = LONGEST_PRESS_MICROS / 1_000_000;
    format!("a press may have at most {MOST_DURATIONS} pulses and spaces, and last {seconds} s")
}

/// How long these pulses and spaces last.
pub fn micros(durations: &[u32]) -> u64 {
    durations.iter().copied().map(u64::from).sum()
}

/// Collects pulses and spaces. Neighbours of one kind merge, and darkness at the start is dropped.
#[derive(Default, Clone)]
pub(crate) struct Train(Vec<u32>);

impl Train {
    fn add(&mut self, lit: bool, micros: u32) {
        let ends_lit = self.0.len() % 2 == 1;
        match self.0.last_mut() {
            Some(last) if ends_lit == lit => *last = last.saturating_add(micros),
            None if !lit => {}
            _ if micros == 0 => {}
            _ => self.0.push(micros),
        }
    }

    fn finish(mut self) -> Vec<u32> {
        if self.0.len() % 2 == 1 {
            self.add(false, USUAL_GAP);
        }
        self.0
    }
}

/// Takes durations that alternate, from a pulse.
impl Extend<u32> for Train {
    fn extend<I: IntoIterator<Item = u32>>(&mut self, durations: I) {
        durations.into_iter().enumerate().for_each(|(index, micros)| self.add(index % 2 == 0, micros));
    }
}

impl FromIterator<u32> for Train {
    fn from_iter<I: IntoIterator<Item = u32>>(durations: I) -> Self {
        let mut train = Self::default();
        train.extend(durations);
        train
    }
}

//! What can be told of moving pictures and sound: changes of volume, faults, and whether the two are in step.

mod cues;
mod glimpse;
mod spells;
mod volume;
mod watch;

use tenfoot_capture::SoundQuery;
use tenfoot_core::clock::Time;
use tenfoot_core::{Cancel, Result, Sound};

pub use cues::{Cues, Pair, Pattern};
pub(crate) use glimpse::glimpses;
pub use glimpse::{Glimpse, GlimpseQuery};
pub use spells::{Limits, Spell, SpellKind};
pub use volume::{Listener, VolumeChange, VolumeRule};
pub use watch::{Watch, Watched};

use crate::Device;

/// A place in a device's sound.
pub struct Ear(SoundQuery);

impl Ear {
    pub fn at(since: Time) -> Self {
        Self(SoundQuery { since, ..SoundQuery::default() })
    }

    /// Hands over all that has arrived since the last call, without waiting.
    pub fn catch_up(
        &mut self,
        device: &dyn Device,
        cancel: &Cancel,
        mut hear: impl FnMut(&Sound),
    ) -> Result<()> {
        while let Some(sound) = device.sound(self.0, cancel)? {
            self.0.position = Some(sound.end_position());
            hear(&sound);
        }
        Ok(())
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

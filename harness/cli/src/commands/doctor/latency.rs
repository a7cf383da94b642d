//! The rig's own delay: how long after a known flash or beep its capture is stamped.

use clap::Args;
use tenfoot_core::clock::Time;
use tenfoot_core::{Cancel, Error, Result, Sound};
use tenfoot_device::playback::{Cues, Ear, median};
use tenfoot_device::{AudioStatus, Beacon, DemoCommand, Device};

use super::Report;
use crate::options::holder;

const WATCH_SECS: f64 = 7.0;
/// A window that opens is no flash.
const SETTLING_SECS: f64 = 1.0;
const LEAST_CUES: usize = 4;
const MOST_SPREAD_SECS: f64 = 0.04;
/// Cues come every second, so a delay is only known within one. It starts this far below zero.
const MOST_EARLY_SECS: f64 = 0.2;

#[derive(Args)]
pub struct LatencyOptions {
    /// Measure the rig's own delay. Plug this machine's HDMI output into the card first: it will flash and beep.
    #[arg(long)]
    pub latency: bool,
    /// Where the flashes are shown.
    #[arg(long, value_name = "SINK", default_value = "autovideosink", requires = "latency")]
    video_sink: String,
    /// Where the beeps are played.
    #[arg(long, value_name = "SINK", default_value = "autoaudiosink", requires = "latency")]
    audio_sink: String,
}

pub fn check(
    report: &mut Report,
    device: &dyn Device,
    options: &LatencyOptions,
    cancel: &Cancel,
) -> Result<()> {
    if device.is_far() {
        return Err(Error::invalid("it must be measured on the rig, by the user who runs its daemon"));
    }
    device.lease(&holder("doctor"), cancel)?;
    let has_audio = device.health(cancel)?.audio.status != AudioStatus::None;
    // The demo box has no cable, but its test card says when it flashes.
    let beacon = match device.demo(&DemoCommand { channel: Some(0), ..DemoCommand::default() }, cancel) {
        Err(Error::Unsupported { .. }) => {
            Some(Beacon::start(&options.video_sink, has_audio.then_some(&options.audio_sink))?)
        }
        tuned => tuned.map(|_| None)?,
    };
    let start = device.health(cancel)?.time + SETTLING_SECS;
    let (mut cues, mut ear) = (Cues::new(start, Sound::RATE)?, Ear::at(start));
    while cues.seen_until < start + WATCH_SECS {
        cues.watch(device, cancel)?;
        if has_audio {
            ear.catch_up(device, cancel, |sound| cues.hear(sound.time, sound.powers()))?;
        }
    }
    let (flash, beep) = match beacon {
        Some(beacon) => (beacon.flash, beacon.beep),
        None => {
            device.demo(&DemoCommand::default(), cancel)?.flash_time.map_or((0.0, 0.0), |time| (time, time))
        }
    };
    tell(report, ("video delay", "flashes", "video"), &cues.flashes, flash);
    if has_audio {
        tell(report, ("audio delay", "beeps", "audio"), &cues.beeps, beep);
    }
    Ok(())
}

fn tell(report: &mut Report, (stage, cues, kind): (&'static str, &str, &str), seen: &[Time], known: Time) {
    let delays = seen.iter().map(|time| (time - known + MOST_EARLY_SECS).rem_euclid(1.0) - MOST_EARLY_SECS);
    let delay = median(delays.clone()).unwrap_or_default();
    let agreeing = delays.filter(|other| (other - delay).abs() <= MOST_SPREAD_SECS).count();
    if agreeing < LEAST_CUES.max(seen.len() * 2 / 3) {
        let remedy =
            format!("see that the card gets this machine's own output, or name that with --{kind}-sink");
        return report.fail(stage, format!("the {cues} were not captured"), &remedy);
    }
    // Adding zero turns -0 into 0.
    let delay = (delay * 1000.0).round() / 1000.0 + 0.0;
    let advice = if delay >= 0.001 {
        format!("; to take it off, add {delay} to `{kind}_delay_secs`")
    } else {
        String::new()
    };
    report.ok(stage, format!("{:.0} ms, from {agreeing} {cues}{advice}", delay * 1000.0));
    report.checks.last_mut().into_iter().for_each(|check| check.secs = Some(delay));
}

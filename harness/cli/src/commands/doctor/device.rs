//! Tries one device, stage by stage: opening it, its video and sound, its remote, and a press.

use std::time::Duration;

use tenfoot_core::{Cancel, Error, Frame, Image, Key, KeyAction, Region, Result, TransitionStatus};
use tenfoot_device::waits::{Condition, Finding, Wait};
use tenfoot_device::{AudioStatus, Device, FrameQuery, KeyRequest, Selection, SoundQuery};
use tenfoot_vision::diff::{Differ, Mask};
use tenfoot_vision::pixels;

use super::Report;
use super::latency::{self, LatencyOptions};
use crate::options::holder;

const WATCH_SECS: f64 = 1.0;
const RESPONSE_SECS: f64 = 5.0;
const PATIENCE: Duration = Duration::from_secs(2);
const BLACK: u8 = 20;

pub fn check(
    report: &mut Report,
    selection: &Selection,
    key: Option<&Key>,
    options: &LatencyOptions,
    cancel: &Cancel,
) {
    report.device = selection.device.clone();
    let device = match selection.open(cancel) {
        Ok(device) => device,
        Err(error) => return report.fail("open", error, "correct the device's settings"),
    };
    let device = device.as_ref();
    report.device = Some(device.name().into());

    let seen = video(report, device, cancel).unwrap_or_else(|error| {
        report.fail(
            "video",
            error,
            "check the `video` setting and the card's cable, and that nothing else has it open",
        );
        None
    });
    audio(report, device, cancel).unwrap_or_else(|error| {
        report.fail("audio", error, "check the `audio` setting, and that nothing else has it open")
    });
    if options.latency {
        return latency::check(report, device, options, cancel)
            .unwrap_or_else(|error| report.fail("latency", error, "mend that, and try again"));
    }
    match device.power(None, cancel) {
        Ok(None) => {}
        Ok(Some(true)) => report.ok("power", "the outlet is on"),
        Ok(Some(false)) => report.note("power", "the outlet is off; `tenfoot power on` switches it"),
        Err(error) => report.fail("power", error, "check the `power` setting"),
    }
    match device.probe_remote(cancel) {
        Ok(found) => report.ok("remote", found),
        Err(error @ Error::Unsupported { .. }) if key.is_none() => return report.note("remote", error),
        Err(error) => {
            return report.fail(
                "remote",
                error,
                "check the `remote` setting, and that what it names is running",
            );
        }
    }
    match (key, seen) {
        (None, _) => report.note("press", "--press KEY proves that a key changes the picture"),
        (Some(_), None) => {}
        (Some(key), Some(seen)) => press(report, device, key, seen, cancel).unwrap_or_else(|error| {
            report.fail("press", error, "the key was not sent: mend that, and try again")
        }),
    }
}

fn audio(report: &mut Report, device: &dyn Device, cancel: &Cancel) -> Result<()> {
    let health = device.health(cancel)?;
    if health.audio.status == AudioStatus::None {
        let cards = std::fs::read_dir("/proc/asound")
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.path().is_symlink());
        let cards: String =
            cards.map(|card| format!("; there is alsa:hw:CARD={}", card.file_name().display())).collect();
        report.note("audio", format!("it has no `audio` setting{cards}"));
        return Ok(());
    }
    let query = SoundQuery { since: health.time - WATCH_SECS, position: None, least_secs: WATCH_SECS / 2.0 };
    let sound = loop {
        if let Some(sound) = device.sound(query, cancel)? {
            break sound;
        }
    };
    match 10.0 * (sound.powers().sum::<f32>() / sound.count() as f32).log10() {
        decibels if decibels > -70.0 => report.ok("audio", format!("captured, at {decibels:.0} dBov")),
        _ => report.ok("audio", "captured, and silent just now"),
    }
    Ok(())
}

struct Seen {
    frame: Frame,
    /// The box around whatever moves with no key pressed.
    moving: Option<Region>,
}

fn video(report: &mut Report, device: &dyn Device, cancel: &Cancel) -> Result<Option<Seen>> {
    let first = device.frame(FrameQuery::default(), PATIENCE, cancel)?;
    let mut seen = Seen { frame: first.clone(), moving: None };
    while seen.frame.time - first.time < WATCH_SECS {
        seen.frame = device.frame(
            FrameQuery { after: Some(seen.frame.time), ..FrameQuery::default() },
            PATIENCE,
            cancel,
        )?;
        let change = Differ::default().compare(
            pixels(&first)?.view(),
            pixels(&seen.frame)?.view(),
            &Mask::default(),
        )?;
        seen.moving = seen.moving.into_iter().chain(change.region).reduce(Region::union);
    }
    let health = device.health(cancel)?.video;
    let fps = (seen.frame.number - first.number) as f64 / (seen.frame.time - first.time);
    let format = health.format.map_or_default(|format| format!(" {format:?}").to_uppercase());
    let source = health.source_size.unwrap_or(seen.frame.size());
    report.ok(
        "video",
        format!("{source}{format} at {fps:.0} frames a second, analysed at {}", seen.frame.size()),
    );

    if !seen.frame.signal {
        report.fail("signal", "the box sends no signal", "switch it on, and check the HDMI cable");
    } else if pixels(&seen.frame)?.data().iter().all(|&value| value <= BLACK) {
        report.note("signal", "the picture is black: the box may be in standby, or using HDCP");
    }
    Ok(Some(seen))
}

fn press(report: &mut Report, device: &dyn Device, key: &Key, seen: Seen, cancel: &Cancel) -> Result<()> {
    let size = seen.frame.size();
    let ignored = seen.moving.and_then(|moving| moving.dilate(16).intersect(size.region()));
    if ignored.is_some_and(|ignored| ignored.size().area() > size.area() / 2) {
        report.fail(
            "press",
            "most of the picture moves by itself, so a change would prove nothing",
            "go to a still menu first",
        );
        return Ok(());
    }
    let counts = |index: usize| {
        let pixel = Region::new((index % size.width) as i32, (index / size.width) as i32, 1, 1);
        u8::from(ignored.and_then(|ignored| ignored.intersect(pixel)).is_none())
    };
    let mask =
        Mask { region: None, pixels: Some(Image::new(size, 1, (0..size.area()).map(counts).collect())?) };

    device.lease(&holder("doctor"), cancel)?;
    let press = device.send(
        KeyAction::Press,
        &KeyRequest { with_frame: true, ..KeyRequest::new(key.clone()) },
        cancel,
    )?;
    let until = Condition::Transition {
        press_time: Some(press.end_time),
        stable_secs: 0.0,
        mask,
        differ: Differ::default(),
    };
    let outcome =
        device.wait(&Wait { until, timeout_secs: RESPONSE_SECS, first_frame: press.frame_before }, cancel)?;
    match outcome.finding {
        Finding::Transition(change) if change.status != TransitionStatus::StartTimeout => {
            let delay = change.animation_start_time.unwrap_or(press.end_time) - press.end_time;
            report.ok("press", format!("{key} changed the picture after {:.0} ms", delay * 1000.0));
        }
        _ => report.fail(
            "press",
            format!("{key} was sent, but the picture did not change within {RESPONSE_SECS} s"),
            "check that the remote and the video belong to the same box, that the IR emitter faces it, \
             and that this key does something on this screen",
        ),
    }
    Ok(())
}

//! Builds the pipeline for sound, and builds it again whenever it fails or stalls.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use gst::glib;
use gst::prelude::*;
use parking_lot::Mutex;
use tenfoot_core::{Error, Result, Sound, catch_panic, clock};

use super::stamps::Stamps;
use super::{Audio, SoundStore};
use crate::pipeline::{cause, chain, element, parse, start};
use crate::sample::stamped_time;
use crate::store::Store;
use crate::supervisor::{CLOSING, POLL, in_background};
use crate::{Settings, feed};

pub const CAPS: &str = "audio/x-raw,format=S16LE,rate=48000,channels=2,layout=interleaved";
const STALL_SECS: f64 = 5.0;
const RETRY: Duration = Duration::from_millis(500);
/// How long we may be kept from reading before samples are lost, in microseconds.
const CARD_BUFFER: i64 = 1_000_000;

/// Returns the input of elements that take any raw sound to the store, and their sink.
fn ending(store: &Arc<SoundStore>, trusts_timestamps: bool) -> Result<(gst::Element, gst::Element)> {
    let text =
        format!("queue ! audioconvert ! audioresample ! {CAPS} ! fakesink name=sink signal-handoffs=true");
    let bin = gst::parse::bin_from_description(&text, true).map_err(Error::config)?;
    let sink = bin.by_name("sink").ok_or_else(|| Error::internal("the sound has no sink"))?;
    let (store, stamps) = (store.clone(), Mutex::new(Stamps::default()));
    let generation = store.next_generation();
    let take = move |sink: &gst::Element, buffer: &gst::Buffer, input: &gst::Pad| {
        let (Ok(data), mut stamps) = (buffer.map_readable(), stamps.lock()) else { return };
        if buffer.flags().contains(gst::BufferFlags::DISCONT) {
            *stamps = Stamps::default();
        }
        let by_arrival = stamps.stamp((data.len() / Sound::SAMPLE_BYTES) as f64 / Sound::RATE, clock::now());
        let stamped = stamped_time(input, buffer, sink.base_time()).filter(|_| trusts_timestamps);
        store.add(generation, stamped.unwrap_or(by_arrival), &data);
    };
    let handoff = glib::closure!(move |sink: &gst::Element, buffer: &gst::Buffer, input: &gst::Pad| take(
        sink, buffer, input
    ));
    sink.connect_closure("handoff", false, handoff);
    Ok((bin.upcast(), sink))
}

/// Takes the first sound that the video's decoder finds, at the pace of the video's sink.
pub fn embed(decode: &gst::Element, video_sink: &gst::Element, store: &Arc<SoundStore>) -> Result<()> {
    let (ending, sink) = ending(store, true)?;
    sink.set_property("async", false);
    video_sink.bind_property("sync", &sink, "sync").sync_create().build();
    let (unused, store) = (ending.clone(), store.clone());
    decode.connect_no_more_pads(move |_| {
        if unused.parent().is_none() {
            store.fail("its video source has no sound that GStreamer can decode".into());
        }
    });
    decode.connect_pad_added(move |decode, pad| {
        let link = || -> Option<()> {
            pad.query_caps(None)
                .structure(0)
                .filter(|kind| kind.name() == "audio/x-raw" && ending.parent().is_none())?;
            decode.parent().and_downcast::<gst::Bin>()?.add(&ending).ok()?;
            ending.sync_state_with_parent().ok()?;
            pad.link(&ending.static_pad("sink")?).ok().map(drop)
        };
        link();
    });
    Ok(())
}

fn build(settings: &Settings, store: &Arc<SoundStore>) -> Result<(gst::Pipeline, gst::Element)> {
    let card = |name, device: &String| {
        element(name)
            .inspect(|source| source.set_properties(&[("device", device), ("buffer-time", &CARD_BUFFER)]))
    };
    let end = element("identity")?;
    let pipeline = match &settings.audio {
        Audio::Alsa(device) => chain(&[&card("alsasrc", device)?, &end])?,
        Audio::Pulse(device) => chain(&[&card("pulsesrc", device)?, &end])?,
        Audio::Feed(feed) => chain(&[&feed::sound_source(feed.clone())?, &end])?,
        Audio::Pipeline(text) => parse(text, &settings.folder, &end)?,
        Audio::None | Audio::Embedded => {
            return Err(Error::internal("this sound has no pipeline of its own"));
        }
    };
    // Left to itself, GStreamer would keep a card in step by dropping or repeating samples.
    let elements = pipeline.iterate_recurse().into_iter().flatten();
    let cards: Vec<_> = elements.filter(|element| element.has_property("slave-method")).collect();
    cards.iter().for_each(|card| card.set_property_from_str("slave-method", "none"));
    let (ending, sink) = ending(store, cards.is_empty() && matches!(settings.audio, Audio::Pipeline(_)))?;
    pipeline.add(&ending).and_then(|()| end.link(&ending)).map_err(Error::config)?;
    pipeline.use_clock(Some(&gst::SystemClock::obtain()));
    Ok((pipeline, sink))
}

/// Returns why it ended.
fn run(settings: &Settings, store: &Store) -> Result<String> {
    let ((pipeline, sink), started) = (build(settings, &store.sounds)?, clock::now());
    let bus = pipeline.bus().ok_or_else(|| Error::internal("the pipeline has no bus"))?;
    let playing = in_background(&pipeline, move |pipeline| start(pipeline, &sink));
    let ending = loop {
        let endings = [gst::MessageType::Error, gst::MessageType::Eos];
        if let Some(message) = bus.timed_pop_filtered(gst::ClockTime::try_from(2 * POLL).ok(), &endings) {
            break cause(&message);
        }
        if store.stopped() || clock::now() - store.sounds.arrived().max(started) > STALL_SECS {
            break format!("the source sent no sound for {STALL_SECS} s");
        }
    };
    let closed = in_background(&pipeline, move |pipeline| {
        let _ = playing.recv();
        pipeline.set_state(gst::State::Null)
    });
    let _ = closed.recv_timeout(CLOSING);
    Ok(ending)
}

/// `running` is dropped when the thread has ended.
pub fn spawn(settings: Settings, store: Arc<Store>, running: Sender<()>) -> Result<()> {
    if matches!(settings.audio, Audio::None | Audio::Embedded) {
        return Ok(());
    }
    let supervise = move || {
        let _running = running;
        while !store.stopped() {
            store
                .sounds
                .fail(catch_panic(|| run(&settings, &store)).unwrap_or_else(|error| error.to_string()));
            store.pause(RETRY);
        }
    };
    std::thread::Builder::new().name("sound".into()).spawn(supervise).map(drop).map_err(Error::internal)
}

//! Builds one GStreamer pipeline: source ! decodebin ! (videoconvert) ! capsfilter ! fakesink.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gst::glib;
use gst::prelude::*;
use parking_lot::Mutex;
use tenfoot_core::{Error, Result, Size, catch_panic};

use crate::sample::{RAW_FORMATS, Sampler};
use crate::store::Store;
use crate::tuning::Tuning;
use crate::{Audio, Settings, Video, audio, cards, feed, v4l2, xlib};

/// What `v4l2src` and `decklinkvideosrc` post on the bus. GStreamer does not translate these.
pub const SIGNAL_LOST: &str = "Signal lost";
pub const SIGNAL_RECOVERED: &str = "Signal recovered";
const END_NAME: &str = "tenfoot-end";
const END: &str = " ! identity name=tenfoot-end";
const X11_FPS: i32 = 30;

/// The elements that Tenfoot itself asks for, and Debian's package for each.
const ELEMENTS: [(&str, &str); 11] = [
    ("alsasrc", "gstreamer1.0-alsa"),
    ("opusenc", "gstreamer1.0-plugins-base"),
    ("appsrc", "gstreamer1.0-plugins-base"),
    ("decodebin", "gstreamer1.0-plugins-base"),
    ("videoconvert", "gstreamer1.0-plugins-base"),
    ("videotestsrc", "gstreamer1.0-plugins-base"),
    ("textoverlay", "gstreamer1.0-x"),
    ("vp8enc", "gstreamer1.0-plugins-good"),
    ("webmmux", "gstreamer1.0-plugins-good"),
    ("v4l2src", "gstreamer1.0-plugins-good"),
    ("ximagesrc", "gstreamer1.0-plugins-good"),
];

#[derive(Clone)]
pub struct Pipeline {
    pub gst: gst::Pipeline,
    /// False while the source says that it has no signal.
    pub signal: Arc<AtomicBool>,
    sink: gst::Element,
    card: Option<CardParts>,
}

#[derive(Clone)]
struct CardParts {
    output: gst::Pad,
    /// Holds the mode.
    filter: gst::Element,
    wanted: Option<Size>,
}

fn init() -> Result<()> {
    gst::init().map_err(|cause| Error::config(format!("GStreamer cannot start: {cause}")))
}

pub fn gstreamer_version() -> Result<String> {
    init().map(|()| gst::version_string().into())
}

/// A message for each element that Tenfoot may need and GStreamer lacks.
pub fn missing_elements() -> Vec<String> {
    let missing =
        ELEMENTS.iter().filter(|(name, _)| init().is_err() || gst::ElementFactory::find(name).is_none());
    missing.map(|(name, _)| lacks(name).to_string()).collect()
}

fn lacks(element: &str) -> Error {
    let package = ELEMENTS.iter().find(|(name, _)| *name == element).map_or(
        "the plugin that has it (gstreamer1.0-plugins-good, -bad, -ugly or gstreamer1.0-libav), or check the spelling",
        |(_, package)| package,
    );
    Error::config(format!("GStreamer has no element {element:?}: install {package}"))
}

pub fn element(name: &str) -> Result<gst::Element> {
    gst::ElementFactory::make(name).build().map_err(|_| lacks(name))
}

pub fn build(settings: &Settings, store: &Arc<Store>) -> Result<Pipeline> {
    init()?;
    let formats = gst::List::new(RAW_FORMATS.map(|(format, _)| format.to_str().as_str()));
    let mut accepted = gst::Caps::builder("video/x-raw").field("format", formats).build();
    accepted.merge(gst::Caps::new_empty_simple("image/jpeg"));
    let decode = element("decodebin")?;
    // An appsink would keep its last buffer, and a card cannot change its mode until it has them all back.
    let (accept, sink) = (element("capsfilter")?, element("fakesink")?);
    accept.set_property("caps", accepted);
    sink.set_properties(&[("signal-handoffs", &true), ("enable-last-sample", &false)]);
    let has_sound = matches!(settings.audio, Audio::Embedded);
    let undecoded = ["video/x-raw", "image/jpeg"]
        .into_iter()
        .chain(has_sound.then_some("audio/x-raw"))
        .map(gst::Structure::new_empty);
    if has_sound {
        audio::embed(&decode, &sink, &store.sounds)?;
    }
    decode.set_property("caps", gst::Caps::from_iter(undecoded));
    decode.set_property("expose-all-streams", false);

    let mut card = None;
    let pipeline = match &settings.video {
        Video::Pipeline(text) => parse(text, &settings.folder, &decode)?,
        Video::Feed(feed) => chain(&[&element("appsrc").map(|_| feed::source(feed.clone()))?, &decode])?,
        Video::Card(path) => {
            let (source, filter) = (element("v4l2src")?, element("capsfilter")?);
            source.set_property("device", path.to_string_lossy().as_ref());
            let pipeline = chain(&[&source, &filter, &decode])?;
            let output = source.static_pad("src").ok_or_else(|| Error::internal("v4l2src has no output"))?;
            card = Some(CardParts { output, filter, wanted: settings.size });
            pipeline
        }
        Video::X11(display) => {
            let (source, filter) = (element("ximagesrc")?, element("capsfilter")?);
            source.set_property("display-name", Some(display).filter(|display| !display.is_empty()));
            source.set_properties(&[("use-damage", &false), ("show-pointer", &false)]);
            let rate = gst::Caps::builder("video/x-raw").field("framerate", gst::Fraction::new(X11_FPS, 1));
            filter.set_property("caps", rate.build());
            chain(&[&source, &filter, &decode])?
        }
    };
    let has = |factory| {
        pipeline.iterate_all_by_element_factory_name(factory).next().is_ok_and(|found| found.is_some())
    };
    if has("ximagesrc") {
        xlib::survive_errors();
    }
    if has("v4l2src") {
        v4l2::avoid_leaking_pools();
    }
    settings.test_pattern.attach(&pipeline);
    pipeline.add_many([&accept, &sink]).and_then(|()| accept.link(&sink)).map_err(Error::internal)?;
    link_when_decoded(&decode, &accept)?;
    // Frames are stamped by this clock, which is the one that `clock::now` reads.
    pipeline.use_clock(Some(&gst::SystemClock::obtain()));

    let signal = watch_signal(&pipeline);
    let sampler = Mutex::new(Sampler::new(settings, store.clone(), signal.clone()));
    sink.connect_closure(
        "handoff",
        false,
        glib::closure!(move |sink: &gst::Element, buffer: &gst::Buffer, input: &gst::Pad| {
            if let Err(error) = catch_panic(|| sampler.lock().take(buffer, input, sink.base_time())) {
                gst::element_error!(sink, gst::StreamError::Format, ("{error}"));
            }
        }),
    );
    Ok(Pipeline { gst: pipeline, signal, sink, card })
}

pub fn chain(elements: &[&gst::Element]) -> Result<gst::Pipeline> {
    let pipeline = gst::Pipeline::new();
    pipeline.add_many(elements).and_then(|()| gst::Element::link_many(elements)).map_err(Error::internal)?;
    Ok(pipeline)
}

/// Parses a whole pipeline.
pub fn launch(text: &str) -> Result<gst::Pipeline> {
    init()?;
    let shown = text.trim_end_matches(END);
    let broken =
        |cause: &dyn std::fmt::Display| Error::config(format!("the pipeline {shown:?} is broken: {cause}"));
    let mut context = gst::ParseContext::new();
    let parsed = gst::parse::launch_full(text, Some(&mut context), gst::ParseFlags::FATAL_ERRORS);
    let parsed = parsed.map_err(|cause| match context.missing_elements().first() {
        Some(name) if cause.matches(gst::ParseError::NoSuchElement) => lacks(name),
        _ if cause.message().contains(END_NAME) => broken(&"it must end in video or sound, with no sink"),
        _ => broken(&cause),
    })?;
    parsed.downcast().map_err(|_| broken(&"it has no source"))
}

/// Parses a user's source, whose files are relative to `folder`, and links its end to `next`.
pub fn parse(text: &str, folder: &Path, next: &gst::Element) -> Result<gst::Pipeline> {
    // The parser links pads that appear late, such as a demuxer's, so it makes the last link too.
    let pipeline = launch(&format!("{text}{END}"))?;
    let end = pipeline
        .by_name(END_NAME)
        .ok_or_else(|| Error::config(format!("{text:?} has a quote that is not closed")))?;
    pipeline.add(next).and_then(|()| end.link(next)).map_err(Error::config)?;
    // Tests change the working folder, and a file is opened again at every reconnection.
    for factory in ["filesrc", "multifilesrc"] {
        for source in pipeline.iterate_all_by_element_factory_name(factory).into_iter().flatten() {
            let location =
                source.property::<Option<String>>("location").map(|location| folder.join(location));
            source.set_property("location", location.as_deref().and_then(Path::to_str));
        }
    }
    Ok(pipeline)
}

/// JPEG goes straight to the sink. Raw video passes a converter, which acts only on rare formats.
fn link_when_decoded(decode: &gst::Element, sink: &gst::Element) -> Result<()> {
    let (convert, sink) = (element("videoconvert")?, sink.clone());
    decode.connect_pad_added(move |decode, pad| {
        let link = || -> Option<()> {
            let input = sink.static_pad("sink").filter(|input| !input.is_linked())?;
            let caps = pad.current_caps().unwrap_or_else(|| pad.query_caps(None));
            if caps.structure(0).filter(|kind| kind.name() != "audio/x-raw")?.name() == "image/jpeg" {
                return pad.link(&input).ok().map(drop);
            }
            decode.parent().and_downcast::<gst::Bin>()?.add(&convert).ok()?;
            convert.link(&sink).and_then(|()| convert.sync_state_with_parent()).ok()?;
            pad.link(&convert.static_pad("sink")?).ok().map(drop)
        };
        // If the first stream cannot be linked, GStreamer posts an error. Later ones are ignored.
        link();
    });
    Ok(())
}

/// Reads the messages in the source's own thread, so that the flag is right for the very next frame.
fn watch_signal(pipeline: &gst::Pipeline) -> Arc<AtomicBool> {
    let signal = Arc::new(AtomicBool::new(true));
    let flag = signal.clone();
    let Some(bus) = pipeline.bus() else { return signal };
    bus.set_sync_handler(move |_, message| {
        match message.view() {
            gst::MessageView::Warning(warning) if warning.error().message() == SIGNAL_LOST => {
                flag.store(false, Ordering::Relaxed);
            }
            gst::MessageView::Info(info) if info.error().message() == SIGNAL_RECOVERED => {
                flag.store(true, Ordering::Relaxed);
            }
            gst::MessageView::Error(_) | gst::MessageView::Eos(_) => return gst::BusSyncReply::Pass,
            _ => {}
        }
        gst::BusSyncReply::Drop
    });
    signal
}

impl Pipeline {
    /// May block for as long as a driver does. Most causes of failure are posted on the bus.
    pub fn play(&self, tuning: Option<&Arc<Tuning>>) -> Result<(), String> {
        self.gst.set_state(gst::State::Ready).map_err(would_not_start)?;
        if let (Some(card), Some(tuning)) = (&self.card, tuning) {
            let sent = tuning.timings().map(|timings| (timings.size(), timings.whole_fps() as i32));
            let mode = cards::best_mode(&card.output.query_caps(None), card.wanted, sent);
            card.filter.set_property("caps", mode.ok_or("the card offers neither raw video nor MJPEG")?);
            tuning.check_at_each_change(&card.output);
        }
        start(&self.gst, &self.sink)
    }
}

fn would_not_start(_: gst::StateChangeError) -> String {
    "the pipeline would not start".into()
}

/// A file must be played at its own speed, while pacing a live source would only delay it.
pub fn start(pipeline: &gst::Pipeline, sink: &gst::Element) -> Result<(), String> {
    let live = pipeline.set_state(gst::State::Paused).map_err(would_not_start)?
        == gst::StateChangeSuccess::NoPreroll;
    sink.set_property("sync", !live);
    pipeline.set_state(gst::State::Playing).map(drop).map_err(would_not_start)
}

/// Why a pipeline stopped, from the message that it posted.
pub fn cause(message: &gst::Message) -> String {
    let gst::MessageView::Error(error) = message.view() else { return "the stream ended".into() };
    let element = message.src().and_then(|source| source.downcast_ref::<gst::Element>()?.factory());
    let element = element.map_or("GStreamer".into(), |factory| factory.name());
    let summary = format!("{element}: {}", error.error().message().trim_end_matches('.'));
    // The first line of the detail is a place in GStreamer's source.
    match error.debug().as_ref().and_then(|detail| detail.split_once('\n')) {
        Some((_, detail)) => format!("{summary} ({})", detail.trim().replace('\n', "; ")),
        None => summary,
    }
}

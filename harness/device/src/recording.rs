//! Films a device, with the trace's latest keys and notes as captions.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use tenfoot_capture::{AudioStatus, Destination, FrameQuery, Recorder};
use tenfoot_core::{Cancel, Error, Event, Frame, Happening, Image, Result, Size, catch_panic};
use tenfoot_vision::outlines::Sketch;
use tenfoot_vision::{pixels, resize, to_i420};

use crate::playback::Ear;
use crate::{Session, VIDEO_PATIENCE};

const FRAME_SECS: f64 = 1.0 / 31.0;
/// A still picture is filmed this often, which bounds what a crash can lose.
const STILL_SECS: f64 = 0.5;
const REST_SECS: f64 = 0.15;
const RETRY: Duration = Duration::from_millis(100);
/// What moves for longer than this is video or noise, not a menu. Filming every frame of that takes a quarter of a core.
const LONGEST_ANIMATION_SECS: f64 = 1.0;
/// Sound that is later than this is taken to be lost, since pictures wait for it.
const MOST_SOUND_LAG_SECS: f64 = 1.0;
const SOUND_SECS: f64 = 0.2;
const WIDEST_EVIDENCE: usize = 1280;

pub struct Recording {
    stop: Arc<AtomicBool>,
    thread: JoinHandle<Result<()>>,
}

struct Film {
    session: Arc<Session>,
    recorder: Recorder,
    size: Size,
    is_evidence: bool,
    /// Since when the screen has looked like this.
    resting: Option<(f64, Sketch)>,
    /// Where the sound has got to, and when it was last fetched.
    sound: Option<(Ear, f64)>,
    /// Whether a picture has been hidden since then. A box may speak or beep the keys of a secret.
    is_hushed: bool,
}

impl Film {
    fn start(session: Arc<Session>, destination: &Destination, first: &Frame) -> Result<Self> {
        let Size { width, height } = first.size();
        let mut size = first.size();
        if let Destination::Evidence(path) = destination {
            // Every row of I420's half-sized planes must be a multiple of four bytes.
            let narrower = width.min(WIDEST_EVIDENCE).next_multiple_of(8);
            size = Size::new(narrower, (height * narrower / width).max(1).next_multiple_of(2));
            let file = path.file_name().unwrap_or_default().to_string_lossy().into();
            let event = Event::now(Some(session.device().name()), Happening::Video { file, width, height });
            session.trace().record(Event { time: first.time, ..event })?;
        }
        let is_evidence = matches!(destination, Destination::Evidence(_));
        let has_audio = session
            .device()
            .health(&Cancel::never())
            .is_ok_and(|health| health.audio.status != AudioStatus::None);
        let sound = (has_audio && !matches!(destination, Destination::Pipeline(_)))
            .then(|| (Ear::at(first.time), first.time));
        let recorder = Recorder::start(destination, size, first.time, sound.is_some())?;
        Ok(Self { recorder, session, size, is_evidence, resting: None, sound, is_hushed: false })
    }

    fn add_sound(&mut self, time: f64) {
        let Some((ear, fetched)) = &mut self.sound else { return };
        let is_hushed =
            std::mem::take(&mut self.is_hushed) || self.session.trace().secrecy().conceals(*fetched);
        *fetched = time;
        let _ = ear.catch_up(self.session.device().as_ref(), &Cancel::never(), |sound| match is_hushed {
            true => self.recorder.add_sound(sound.end_time(), &[]),
            false => self.recorder.add_sound(sound.time, &sound.data),
        });
        self.recorder.add_sound(time - MOST_SOUND_LAG_SECS, &[]);
    }

    fn is_at_rest(&mut self, frame: &Frame) -> Result<bool> {
        let sketch = Sketch::of(pixels(frame)?.view())?;
        self.resting.take_if(|(_, earlier)| earlier.share_in(&sketch).min(sketch.share_in(earlier)) < 0.9);
        Ok(frame.time - self.resting.get_or_insert((frame.time, sketch)).0 >= REST_SECS)
    }

    fn add(&mut self, frame: &Frame) -> Result<()> {
        let trace = self.session.trace();
        let may_be_in_transit = trace.secrecy().may_be_in_transit(frame.time);
        let is_hidden =
            trace.may_show_a_secret(frame) || (may_be_in_transit && !self.is_at_rest(frame).unwrap_or(false));
        self.is_hushed |= is_hidden;
        if self.sound.as_ref().is_some_and(|(_, fetched)| frame.time - fetched >= SOUND_SECS) {
            self.add_sound(frame.time);
            self.is_hushed = is_hidden;
        }
        let image = match pixels(frame).ok().filter(|_| !is_hidden) {
            Some(image) if image.size() != self.size => Arc::new(resize(image.view(), self.size)?),
            Some(image) => image,
            None => Arc::new(Image::black(self.size, 3)),
        };
        match self.is_evidence {
            true => self.recorder.add(to_i420(image.view())?.into(), frame.time, ""),
            false => self.recorder.add(image, frame.time, &self.session.trace().caption(frame.time)),
        }
    }

    fn shoot(mut self, first: Frame, stop: &Cancel) -> Result<()> {
        self.add(&first)?;
        let (mut filmed, mut seen) = (first.clone(), first);
        let mut last_still = seen.time;
        // Frames travel uncompressed, so all of them would fill a network.
        let pause = if self.is_evidence && self.session.device().is_far() { STILL_SECS } else { FRAME_SECS };
        while let Some(frame) = next_frame(&self.session, Some(seen.time + pause), stop) {
            let may_be_in_transit = self.session.trace().secrecy().may_be_in_transit(frame.time);
            last_still = if frame.shares_picture(&seen) { frame.time } else { last_still };
            let least_gap = match () {
                _ if !self.is_evidence => 0.0,
                _ if frame.shares_picture(&filmed) && !may_be_in_transit => STILL_SECS,
                _ if frame.time - last_still > LONGEST_ANIMATION_SECS => 2.0 * FRAME_SECS,
                _ => 0.0,
            };
            if frame.time - filmed.time >= least_gap {
                self.add(&frame)?;
                filmed = frame.clone();
            }
            if frame.time.floor() > seen.time.floor() {
                let _ = self.session.note_lost_frames(stop);
            }
            seen = frame;
        }
        let last = self
            .session
            .device()
            .frame(FrameQuery::default(), Duration::ZERO, &Cancel::never())
            .unwrap_or(seen);
        if last.time > filmed.time {
            self.add(&last)?;
        }
        self.add_sound(last.time);
        self.recorder.finish()
    }
}

/// `None` once it is told to stop. The test will hear of a capture that fails; the film just has a gap.
fn next_frame(session: &Session, after: Option<f64>, stop: &Cancel) -> Option<Frame> {
    loop {
        match session.device().frame(FrameQuery { after, ..FrameQuery::default() }, Duration::ZERO, stop) {
            Ok(frame) => return stop.check().ok().map(|()| frame),
            Err(_) => stop.sleep(RETRY).ok()?,
        }
    }
}

impl Recording {
    /// A test's own video starts when there is a picture, and keeps nobody waiting for one.
    pub fn start(session: Arc<Session>, destination: &Destination, cancel: &Cancel) -> Result<Self> {
        let (stop, destination) = (Arc::new(AtomicBool::new(false)), destination.clone());
        let stopped = stop.clone();
        let stopped = Cancel::when(move || stopped.load(Ordering::Relaxed));
        let mut started = None;
        if !matches!(destination, Destination::Evidence(_)) {
            let first = session.device().frame(FrameQuery::default(), VIDEO_PATIENCE, cancel)?;
            started = Some((Film::start(session.clone(), &destination, &first)?, first));
        }
        let shoot = move || match started {
            Some((film, first)) => film.shoot(first, &stopped),
            None => next_frame(&session, None, &stopped)
                .map_or(Ok(()), |first| Film::start(session, &destination, &first)?.shoot(first, &stopped)),
        };
        Ok(Self { stop, thread: std::thread::spawn(|| catch_panic(shoot)) })
    }

    pub fn finish(self) -> Result<()> {
        self.stop.store(true, Ordering::Relaxed);
        self.thread.join().map_err(|_| Error::internal("the recording's thread panicked"))?
    }
}

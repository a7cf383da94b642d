//! The recent frames, the state of the capture, and waiting for both.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};
use tenfoot_core::clock::{self, Time};
use tenfoot_core::{
    Cancel, Error, Event, Frame, Happening, Image, Layout, Picture, PixelFormat, Result, Size,
};
use utoipa::ToSchema;

use crate::Settings;
use crate::audio::SoundStore;

/// About 0.8 s of moving 1080p60 YUY2. A picture that repeats is stored once.
const HISTORY_BYTES: usize = 192 << 20;
const HISTORY_FRAMES: usize = 1200;
const MOST_LAG_SECS: f64 = 0.25;
const GRACE: Duration = Duration::from_secs(10);
const MOST_EVENTS: usize = 1000;
/// The size of black frames until the source has said what its own is.
const USUAL_SIZE: Size = Size::new(1280, 720);

/// Which frame is wanted.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct FrameQuery {
    /// Only a frame captured later than this will do.
    pub after: Option<Time>,
    #[serde(default)]
    pub pick: Pick,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pick {
    #[default]
    Newest,
    /// The earliest that is still in the history, for waits that must see every frame.
    Next,
    /// The next while the caller keeps up, and the newest once it has fallen behind.
    Prompt,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum VideoStatus {
    Starting,
    Ok,
    /// The rig works, but the box sends no picture.
    NoSignal,
    /// The card or the pipeline has failed, and is being reopened.
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct VideoHealth {
    pub status: VideoStatus,
    /// Why it failed.
    pub problem: Option<String>,
    /// The source's own format, size and rate.
    pub format: Option<PixelFormat>,
    pub source_size: Option<Size>,
    pub fps: Option<f64>,
    /// The size of frames, after scaling.
    pub size: Option<Size>,
    pub frames: u64,
    pub frames_lost: u64,
    pub reconnects: u64,
}

/// A frame on its way in.
pub struct Arrival<'a> {
    pub generation: u64,
    pub time: Time,
    pub lost: u64,
    pub fps: Option<f64>,
    pub layout: Layout,
    /// `None` when there is no signal.
    pub bytes: Option<&'a [u8]>,
}

pub struct Store {
    pub sounds: Arc<SoundStore>,
    device: String,
    delay_secs: f64,
    scaled: Option<Size>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    health: VideoHealth,
    /// Only the newest frame keeps its converted pixels.
    newest: Option<Frame>,
    arrived: Time,
    history: VecDeque<Frame>,
    history_bytes: usize,
    events: VecDeque<Event>,
    /// Counts pipelines, so that one which was given up cannot add frames later.
    generation: u64,
    stopped: bool,
}

impl Store {
    pub fn new(settings: &Settings) -> Self {
        let health = VideoHealth {
            status: VideoStatus::Starting,
            problem: None,
            format: None,
            source_size: None,
            fps: None,
            size: settings.size,
            frames: 0,
            frames_lost: 0,
            reconnects: 0,
        };
        let state = State {
            health,
            newest: None,
            arrived: 0.0,
            history: VecDeque::new(),
            history_bytes: 0,
            events: VecDeque::new(),
            generation: 0,
            stopped: false,
        };
        Self {
            sounds: Arc::new(SoundStore::new(settings)),
            device: settings.device.clone(),
            delay_secs: settings.video_delay_secs,
            scaled: settings.size,
            state: state.into(),
            changed: Condvar::new(),
        }
    }

    pub fn add(&self, arrival: Arrival) {
        let Arrival { generation, time, lost, fps, layout, bytes } = arrival;
        let (format, source_size, size) = (layout.format, layout.size, layout.scaled);
        // Comparing and copying are done outside the lock.
        let previous = self.state.lock().newest.clone();
        let frame = match bytes {
            None => black(previous, size),
            Some(bytes) => previous
                .filter(|old| old.signal && old.picture().layout == layout && old.picture().data == bytes)
                .unwrap_or_else(|| {
                    Frame::new(0, 0.0, true, Arc::new(Picture { layout, data: bytes.to_vec() }))
                }),
        };
        let mut state = self.state.lock();
        if generation == state.generation {
            let health = &mut state.health;
            (health.format, health.source_size, health.fps) = (Some(format), Some(source_size), fps);
            health.frames_lost += lost;
            self.push(&mut state, &frame, time);
        }
    }

    /// For cards that send nothing while there is no signal.
    pub fn add_black(&self) {
        let mut state = self.state.lock();
        let frame = black(state.newest.clone(), self.scaled.or(state.health.size).unwrap_or(USUAL_SIZE));
        self.push(&mut state, &frame, clock::now());
    }

    fn push(&self, state: &mut State, like: &Frame, time: Time) {
        state.health.frames += 1;
        state.health.size = Some(like.size());
        let time = time - self.delay_secs;
        // Drivers' timestamps have been seen to step backwards.
        let time = state.newest.as_ref().map_or(time, |newest| time.max(newest.time + 1e-6));
        let frame = like.repeated(state.health.frames + state.health.frames_lost, time);

        if state.health.problem.take().is_some() {
            state.health.reconnects += 1;
            self.note(state, Happening::CaptureRecovered);
        }
        state.health.status = if frame.signal { VideoStatus::Ok } else { VideoStatus::NoSignal };
        match (state.newest.as_ref().is_none_or(|newest| newest.signal), frame.signal) {
            (false, true) => self.note(state, Happening::SignalRecovered),
            (true, false) => self.note(state, Happening::SignalLost),
            _ => {}
        }

        if !state.history.back().is_some_and(|last| last.shares_picture(&frame)) {
            state.history_bytes += frame.picture().data.len();
        }
        state.history.push_back(frame.unconverted());
        while (state.history_bytes > HISTORY_BYTES || state.history.len() > HISTORY_FRAMES)
            && state.history.len() > 1
            && let Some(oldest) = state.history.pop_front()
        {
            if !state.history[0].shares_picture(&oldest) {
                state.history_bytes -= oldest.picture().data.len();
            }
        }
        (state.newest, state.arrived) = (Some(frame), clock::now());
        self.changed.notify_all();
    }

    /// Ignores anything more from the current pipeline, which has not failed but is being replaced.
    pub fn retire(&self) {
        self.state.lock().generation += 1;
    }

    /// Records that the current pipeline has failed; anything more from it is ignored.
    pub fn fail(&self, cause: String) {
        let mut state = self.state.lock();
        state.generation += 1;
        state.health.status = VideoStatus::Failed;
        if state.health.problem.replace(cause.clone()).is_none() {
            self.note(&mut state, Happening::CaptureFailed { cause });
        }
        self.changed.notify_all();
    }

    fn note(&self, state: &mut State, what: Happening) {
        if state.events.len() == MOST_EVENTS {
            state.events.pop_front();
        }
        state.events.push_back(Event::now(Some(&self.device), what));
    }

    pub fn frame(&self, query: FrameQuery, patience: Duration, cancel: &Cancel) -> Result<Frame> {
        // A slow source is not a failed one: the watchdog decides that, well within the grace.
        let (reconnection, last_chance) = (cancel.within(patience), cancel.within(patience + GRACE));
        loop {
            // This may call into Python, so the lock must not be held.
            let slice = last_chance.next_slice()?;
            let mut state = self.state.lock();
            if let Some(frame) = state.find(query, self.delay_secs) {
                return Ok(frame);
            }
            // A source that has never worked is more likely misconfigured than about to return.
            let hopeless = state.health.frames == 0 || reconnection.remaining().is_none();
            match slice.filter(|_| !(state.health.status == VideoStatus::Failed && hopeless)) {
                Some(slice) => drop(self.changed.wait_for(&mut state, slice)),
                None => {
                    let cause = state.health.problem.clone().unwrap_or("no frame arrived in time".into());
                    return Err(Error::NoVideo { device: self.device.clone(), cause });
                }
            }
        }
    }

    pub fn frames_after(&self, after: Time, most: usize) -> Vec<Frame> {
        let history = &self.state.lock().history;
        history
            .range(history.partition_point(|frame| frame.time <= after)..)
            .take(most)
            .map(Frame::unconverted)
            .collect()
    }

    /// When the last frame arrived, and the seconds between frames.
    pub fn pace(&self) -> (Time, f64) {
        let state = self.state.lock();
        (state.arrived, state.interval())
    }

    pub fn health(&self) -> VideoHealth {
        self.state.lock().health.clone()
    }

    pub fn events(&self, after: Time) -> Vec<Event> {
        self.state.lock().events.iter().filter(|event| event.time > after).cloned().collect()
    }

    pub fn generation(&self) -> u64 {
        self.state.lock().generation
    }

    pub fn stop(&self) {
        self.state.lock().stopped = true;
    }

    /// Ends early if the capture is stopped.
    pub fn pause(&self, duration: Duration) {
        let until = Instant::now() + duration;
        while !self.stopped() && Instant::now() < until {
            std::thread::sleep(crate::supervisor::POLL);
        }
    }

    pub fn stopped(&self) -> bool {
        self.state.lock().stopped
    }
}

impl State {
    fn interval(&self) -> f64 {
        1.0 / self.health.fps.unwrap_or(30.0)
    }

    fn find(&self, query: FrameQuery, delay_secs: f64) -> Option<Frame> {
        let newest =
            self.newest.as_ref().filter(|newest| query.after.is_none_or(|after| newest.time > after))?;
        let keeping_up =
            |after| query.pick == Pick::Prompt && clock::now() - delay_secs - after < MOST_LAG_SECS;
        if let Some(after) = query.after.filter(|&after| query.pick == Pick::Next || keeping_up(after)) {
            let next = self.history.get(self.history.partition_point(|frame| frame.time <= after))?;
            let same = next.shares_picture(newest);
            return Some(if same { newest.repeated(next.number, next.time) } else { next.unconverted() });
        }
        let fresh = clock::now() - self.arrived < (2.0 * self.interval()).max(0.25);
        (fresh && self.health.status != VideoStatus::Failed).then(|| newest.clone())
    }
}

fn black(previous: Option<Frame>, size: Size) -> Frame {
    let reusable = previous.filter(|previous| !previous.signal && previous.size() == size);
    reusable.unwrap_or_else(|| Frame::new(0, 0.0, false, Arc::new(Picture::from_bgr(Image::black(size, 3)))))
}

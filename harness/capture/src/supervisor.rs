//! Keeps a pipeline running, and builds a new one whenever it fails or stalls, or a card's signal changes.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use gst::prelude::*;
use tenfoot_core::{Error, Result, catch_panic, clock};

use crate::pipeline::{self, Pipeline};
use crate::store::Store;
use crate::tuning::{SIGNAL_POLL, Tuning};
use crate::{Settings, Video};

pub const POLL: Duration = Duration::from_millis(20);
const FIRST_FRAME_SECS: f64 = 8.0;
const STALL_SECS: f64 = 2.0;
const BLACK_FRAME_SECS: f64 = 0.1;
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(1);
pub const CLOSING: Duration = Duration::from_secs(1);

/// `running` is dropped when the thread has ended.
pub fn spawn(settings: Settings, store: Arc<Store>, first: Pipeline, running: Sender<()>) -> Result<()> {
    let supervise = move || {
        let _running = running;
        let (mut first, mut pause) = (Some(first), FIRST_RETRY);
        while !store.stopped() {
            let frames = store.health().frames;
            let attempt = catch_panic(|| {
                let pipeline = first.take().map_or_else(|| pipeline::build(&settings, &store), Ok)?;
                let tuning = match &settings.video {
                    Video::Card(path) => {
                        Tuning::wait_for_signal(path, &store, pipeline.signal.clone()).map(Some)
                    }
                    _ => Ok(None),
                };
                match tuning {
                    Err(cause) => store.fail(cause),
                    Ok(_) if store.stopped() => {}
                    Ok(tuning) => run(&pipeline, tuning, &store),
                }
                Ok(())
            });
            if let Err(error) = attempt {
                store.fail(error.to_string());
            }
            pause = if store.health().frames > frames { FIRST_RETRY } else { LONGEST_RETRY.min(pause * 2) };
            store.pause(pause);
        }
    };
    std::thread::Builder::new().name("capture".into()).spawn(supervise).map(drop).map_err(Error::internal)
}

fn run(pipeline: &Pipeline, tuning: Option<Arc<Tuning>>, store: &Store) {
    let tuned = tuning.clone();
    let playing = in_background(pipeline, move |pipeline| pipeline.play(tuned.as_ref()));
    let holds = || tuning.as_ref().map_or(Ok(true), |tuning| tuning.check());
    // A change of signal breaks the pipeline of many cards, and is no fault of theirs.
    match (watch(pipeline, store, &playing, holds), holds()) {
        (_, Err(cause)) => store.fail(cause),
        (Some(cause), Ok(true)) => store.fail(match &tuning {
            Some(tuning) => tuning.advise(cause),
            None => cause,
        }),
        _ => store.retire(),
    }
    let closed = in_background(pipeline, move |pipeline| {
        // Stopping a pipeline that is still starting would leave it running.
        let _ = playing.recv();
        pipeline.gst.set_state(gst::State::Null)
    });
    let _ = closed.recv_timeout(CLOSING);
}

/// Changes of state can block for ever in a driver, so each gets a thread that can be left behind.
pub fn in_background<P: Clone + Send + 'static, T: Send + 'static>(
    pipeline: &P,
    change: impl FnOnce(&P) -> T + Send + 'static,
) -> Receiver<T> {
    let ((done, result), pipeline) = (mpsc::channel(), pipeline.clone());
    std::thread::spawn(move || drop(done.send(change(&pipeline))));
    result
}

/// Returns why the pipeline failed, or `None` when the capture is stopped or its tuning no longer holds.
fn watch(
    pipeline: &Pipeline,
    store: &Store,
    playing: &Receiver<Result<(), String>>,
    holds: impl Fn() -> Result<bool, String>,
) -> Option<String> {
    let (bus, started) = (pipeline.gst.bus()?, clock::now());
    let posted = |wait: Duration| {
        bus.timed_pop(gst::ClockTime::try_from(wait).ok()).map(|message| pipeline::cause(&message))
    };
    let mut checked = Instant::now();
    while !store.stopped() {
        if checked.elapsed() >= SIGNAL_POLL {
            match holds() {
                Ok(true) => checked = Instant::now(),
                ended => return ended.err(),
            }
        }
        if let Some(cause) = posted(POLL) {
            return Some(cause);
        }
        if let Ok(Err(cause)) = playing.try_recv() {
            return posted(Duration::ZERO).or(Some(cause));
        }
        let (arrived, interval) = store.pace();
        let quiet = clock::now() - arrived.max(started);
        let patience = if arrived < started { FIRST_FRAME_SECS } else { STALL_SECS }.max(4.0 * interval);
        if !pipeline.signal.load(Ordering::Relaxed) {
            if quiet > BLACK_FRAME_SECS {
                store.add_black();
            }
        } else if quiet > patience {
            return Some(format!("the source sent no frame for {patience:.0} s"));
        }
    }
    None
}

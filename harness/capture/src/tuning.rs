//! Sets a card to the signal that its box sends, and notices when that signal ends or changes.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use gst::prelude::*;

use crate::store::Store;
use crate::v4l2::{Node, Signal, Timings};

/// Some receivers are read over a slow bus, so they are not asked at every frame.
pub const SIGNAL_POLL: Duration = Duration::from_millis(100);

/// A card and the signal that one pipeline was started for.
pub struct Tuning {
    node: Node,
    signal: Signal,
    /// The pipeline's flag for whether its frames show the box.
    shows_box: Arc<AtomicBool>,
}

impl Tuning {
    /// Adds black frames until there is something to capture, or the capture is stopped.
    pub fn wait_for_signal(
        path: &Path,
        store: &Store,
        shows_box: Arc<AtomicBool>,
    ) -> Result<Arc<Self>, String> {
        let node = Node::open_idle(path)?;
        let mut signal = node.signal()?;
        while signal == Signal::Absent && !store.stopped() {
            store.add_black();
            std::thread::sleep(SIGNAL_POLL);
            signal = node.signal()?;
        }
        if let Signal::Measured(timings) = signal {
            node.lock_on(timings);
        }
        Ok(Arc::new(Self { node, signal, shows_box }))
    }

    /// What the box sends, if the card measures it.
    pub fn timings(&self) -> Option<Timings> {
        match self.signal {
            Signal::Measured(timings) => Some(timings),
            _ => None,
        }
    }

    /// Adds the likely remedy to the cause of a failure.
    pub fn advise(&self, cause: String) -> String {
        match self.timings().is_some_and(Timings::is_interlaced) {
            true => format!(
                "{cause}; the box sends interlaced video, so set it to a progressive mode such as 720p"
            ),
            false => cause,
        }
    }

    /// Updates the pipeline's flag. Returns false if a new pipeline is needed.
    pub fn check(&self) -> Result<bool, String> {
        let (holds, present) = match (self.signal, self.node.signal()?) {
            (Signal::Unmeasured { .. }, Signal::Unmeasured { present }) => (true, present),
            (then, now) => (then == now, now != Signal::Absent),
        };
        self.shows_box.store(holds && present, Ordering::Relaxed);
        Ok(holds)
    }

    /// `v4l2src` asks for new buffers when the driver reports a change. Checking then, in its own thread,
    /// keeps the noise that follows from passing for the box's picture.
    pub fn check_at_each_change(self: &Arc<Self>, source: &gst::Pad) {
        let tuning = Arc::downgrade(self);
        source.add_probe(gst::PadProbeType::QUERY_DOWNSTREAM | gst::PadProbeType::PUSH, move |_, probe| {
            if let Some(gst::QueryView::Allocation(_)) = probe.query().map(gst::QueryRef::view)
                && let Some(tuning) = tuning.upgrade()
            {
                // The supervisor's next check acts on the answer.
                let _ = tuning.check();
            }
            gst::PadProbeReturn::Ok
        });
    }
}

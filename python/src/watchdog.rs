use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use pyo3::prelude::*;
use rustix::process::{Signal, getpid, kill_process};
use tenfoot_core::seconds;

use crate::bridge::OrRaise;
use crate::results::Results;

const LAST_RITES: Duration = Duration::from_secs(3);

struct Alarm {
    at: Instant,
    /// `None` once the signal has been sent.
    grace: Option<Duration>,
    why: String,
}

/// Sends SIGXCPU when the time is up. If that does not help, it ends the process, which needs no GIL.
#[pyclass(frozen)]
pub struct Watchdog(Arc<(Mutex<Option<Alarm>>, Condvar)>);

#[pymethods]
impl Watchdog {
    /// Before the process ends, `results` are completed and `close` is tried.
    #[new]
    fn new(results: Option<Py<Results>>, close: Py<PyAny>) -> Self {
        let shared = Arc::new((Mutex::new(None::<Alarm>), Condvar::new()));
        // pytest redirects the real one while a test runs.
        let terminal = std::io::stderr().as_fd().try_clone_to_owned().map(File::from);
        let watched = shared.clone();
        std::thread::spawn(move || {
            let why = until_ignored(&watched.0, &watched.1);
            let _ = terminal.and_then(|mut terminal| writeln!(terminal, "\ntenfoot: {why}"));
            if let Some(mut results) =
                results.as_ref().and_then(|results| results.get().0.try_lock_for(LAST_RITES))
            {
                let _ = results.abandon(&why);
            }
            let (done, closed) = std::sync::mpsc::channel();
            std::thread::spawn(move || done.send(Python::try_attach(|py| close.call0(py).is_ok())));
            let _ = closed.recv_timeout(LAST_RITES);
            signal_hook::low_level::exit(2);
        });
        Self(shared)
    }

    fn set(&self, py: Python, secs: f64, grace_secs: f64, why: String) -> PyResult<()> {
        let (left, grace) =
            (seconds("secs", secs).or_raise(py)?, seconds("grace_secs", grace_secs).or_raise(py)?);
        *self.0.0.lock() = Some(Alarm { at: Instant::now() + left, grace: Some(grace), why });
        self.0.1.notify_one();
        Ok(())
    }

    fn clear(&self) {
        *self.0.0.lock() = None;
    }
}

fn until_ignored(alarm: &Mutex<Option<Alarm>>, changed: &Condvar) -> String {
    let mut alarm = alarm.lock();
    loop {
        match alarm.as_mut() {
            None => changed.wait(&mut alarm),
            Some(&mut Alarm { at, .. }) if Instant::now() < at => _ = changed.wait_until(&mut alarm, at),
            Some(Alarm { at, grace, why }) => match grace.take() {
                None => return why.clone(),
                Some(grace) => {
                    *at = Instant::now() + grace;
                    let _ = kill_process(getpid(), Signal::XCPU);
                }
            },
        }
    }
}

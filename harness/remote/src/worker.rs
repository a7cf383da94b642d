//! Runs a driver on a thread of its own, so that no driver can hang its caller.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tenfoot_core::{Cancel, Error, Result, catch_panic};

use crate::Fault;

/// A driver, and any work that it has between calls.
pub trait Driven: Send + 'static {
    fn due(&self) -> Option<Instant> {
        None
    }

    fn tick(&mut self) {}
}

type Job<D> = Box<dyn FnOnce(&mut D) + Send>;

pub struct Worker<D> {
    jobs: mpsc::Sender<Job<D>>,
    patience: Duration,
}

impl<D: Driven> Worker<D> {
    pub fn spawn(mut driver: D, patience: Duration) -> Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job<D>>();
        let work = move || {
            loop {
                let job = match driver.due() {
                    Some(due) => queue.recv_timeout(due.saturating_duration_since(Instant::now())),
                    None => queue.recv().map_err(RecvTimeoutError::from),
                };
                match job {
                    Ok(job) => job(&mut driver),
                    Err(RecvTimeoutError::Timeout) => driver.tick(),
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
        };
        std::thread::Builder::new().name("driver".into()).spawn(work).map_err(Error::internal)?;
        Ok(Self { jobs, patience })
    }

    /// A job that its caller gave up on is dropped, unless it is wanted `even_late`.
    pub fn call<T: Send + 'static>(
        &self,
        even_late: bool,
        cancel: &Cancel,
        job: impl FnOnce(&mut D) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Fault> {
        let (reply, replies) = mpsc::channel();
        let waiting = Arc::new(());
        let caller: Weak<()> = Arc::downgrade(&waiting);
        let job: Job<D> = Box::new(move |driver| {
            if even_late || caller.strong_count() > 0 {
                let _ = reply.send(catch_panic(|| Ok(job(driver))));
            }
        });
        self.jobs.send(job).map_err(Error::internal)?;

        let deadline = cancel.within(self.patience);
        while let Some(slice) = deadline.next_slice()? {
            match replies.recv_timeout(slice) {
                Ok(result) => return result?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(cause) => return Err(Error::internal(cause).into()),
            }
        }
        Err(Fault::in_doubt(format!("no answer within {} s", self.patience.as_secs())))
    }
}

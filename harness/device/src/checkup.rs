//! The health check of a free device: one that stays unwell is power-cycled once, and then taken out.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tenfoot_capture::VideoStatus;
use tenfoot_core::{Cancel, Error, Result};
use utoipa::ToSchema;

use crate::Hardware;
use crate::config::HealthRules;

const HOLDER: &str = "the health check";
const OFF: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    Ready,
    /// It is given to nobody who is waiting, but may recover by itself.
    Unwell,
    /// It stayed unwell. It is back as soon as it is well.
    Out,
}

#[derive(Default)]
pub(crate) struct Checkup {
    pub rules: HealthRules,
    unwell_since: Option<Instant>,
    has_been_cycled: bool,
    is_out: bool,
    is_being_treated: bool,
    /// It is to be closed as soon as it is free.
    pub is_retiring: bool,
    /// An outlet that a person has switched off stays off, but not one that a test has.
    pub was_booked_last: bool,
    pub power_cycles: u64,
}

impl Hardware {
    fn symptom(&self) -> Option<String> {
        let video = self.capture.health();
        match video.status {
            VideoStatus::Starting => Some("its capture is starting".into()),
            VideoStatus::Failed => {
                Some(format!("its capture has failed: {}", video.problem.unwrap_or_default()))
            }
            VideoStatus::NoSignal if self.checkup.lock().rules.needs_signal => {
                Some("it sends no signal".into())
            }
            _ => self.keypad.fault.lock().as_ref().map(Error::to_string),
        }
    }

    /// Whether it can be given to a test, and why not.
    pub(crate) fn service(&self) -> (Service, Option<String>) {
        let (symptom, checkup) = (self.symptom(), self.checkup.lock());
        match symptom {
            _ if checkup.is_retiring => (Service::Unwell, Some("its settings have changed".into())),
            None => (Service::Ready, None),
            Some(symptom) if !checkup.is_out => (Service::Unwell, Some(symptom)),
            Some(symptom) if !checkup.has_been_cycled => (Service::Out, Some(symptom)),
            Some(symptom) => (Service::Out, Some(format!("{symptom}, even after a power cycle"))),
        }
    }

    /// To be called every second or so. It returns at once.
    pub fn check_up(self: &Arc<Self>) {
        let (is_well, checkup) = (self.symptom().is_none(), &mut *self.checkup.lock());
        if checkup.is_being_treated || checkup.is_retiring {
        } else if is_well {
            if checkup.is_out || checkup.has_been_cycled {
                tracing::info!(device = self.name, "back in service");
            }
            (checkup.unwell_since, checkup.has_been_cycled, checkup.is_out) = (None, false, false);
        } else if self.keypad.holder().is_some() {
            checkup.unwell_since = None;
        } else {
            checkup.is_being_treated = true;
            let since = *checkup.unwell_since.get_or_insert_with(Instant::now);
            let is_overdue = !checkup.is_out && since.elapsed().as_secs_f64() >= checkup.rules.patience_secs;
            let may_cycle = checkup.rules.power_cycle && !checkup.has_been_cycled;
            let hardware = self.clone();
            std::thread::spawn(move || {
                hardware.treat(is_overdue, may_cycle);
                hardware.checkup.lock().is_being_treated = false;
            });
        }
    }

    fn treat(&self, is_overdue: bool, may_cycle: bool) {
        // A remote is probed only once it has failed, since that may wake a TV or make it ask to pair.
        let has_a_fault = self.keypad.fault.lock().is_some();
        if has_a_fault && !matches!(self.keypad.remotes.probe(&Cancel::never()), Err(Error::Remote { .. })) {
            *self.keypad.fault.lock() = None;
        }
        let Some(problem) = self.symptom().filter(|_| is_overdue) else { return };
        match if may_cycle { self.power_cycle(&problem) } else { Ok(false) } {
            // Somebody has taken it meanwhile.
            Err(Error::Busy { .. }) => self.checkup.lock().unwell_since = None,
            Ok(true) => {
                let checkup = &mut *self.checkup.lock();
                (checkup.unwell_since, checkup.has_been_cycled) = (None, true);
                checkup.power_cycles += 1;
            }
            outcome => {
                let outlet = outcome.err().map(|error| error.to_string());
                tracing::warn!(device = self.name, problem, outlet, "taken out of service");
                self.checkup.lock().is_out = true;
            }
        }
    }

    /// False if it has no outlet, or someone wants it off.
    fn power_cycle(&self, problem: &str) -> Result<bool> {
        let (outlet, never) = (self.outlet.as_ref().map_err(Error::clone)?, &Cancel::never());
        let is_on = outlet.power(None, never)?;
        if !is_on.is_some_and(|is_on| is_on || self.checkup.lock().was_booked_last) {
            return Ok(false);
        }
        let token = self.keypad.lease(HOLDER, never)?;
        tracing::warn!(device = self.name, problem, "power-cycling");
        let off = outlet.power(Some(false), never).map(|_| std::thread::sleep(OFF));
        let on = outlet.power(Some(true), never);
        self.keypad.release(&token);
        off.and(on).map(|_| true)
    }

    /// Waits for a power cycle to end, so that stopping never leaves a box off.
    pub fn finish_treatment(&self) {
        self.checkup.lock().is_retiring = true;
        while self.keypad.holder().is_some_and(|holder| holder == HOLDER)
            && self.checkup.lock().is_being_treated
        {
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Stops it being given out, and takes it for good if it is free.
    pub fn retire(&self) -> bool {
        self.checkup.lock().is_retiring = true;
        self.keypad.lease("a reload of the configuration", &Cancel::never()).is_ok()
            || self.keypad.holder().is_none()
    }

    /// Undoes `retire` on a device that was in use.
    pub fn reprieve(&self, rules: HealthRules) {
        let checkup = &mut *self.checkup.lock();
        (checkup.is_retiring, checkup.rules) = (false, rules);
    }
}

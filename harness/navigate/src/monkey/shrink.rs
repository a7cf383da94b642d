//! Finds a short way to a fault by trying ever fewer of the actions that led to it, and writes that as a test.

use std::time::Duration;

use tenfoot_core::{Error, Result};
use tenfoot_model::export::python::{literal, step};

use super::{Action, Fault, Finding, Monkey};

const MOST_REPLAYS: usize = 40;
/// It goes by words rather than by pixels, which a clock would change.
const LEAVES: &str = r#"
    def place():
        screen = tenfoot.describe()
        return screen.title, screen.focus and screen.focus.text

    before = place()
    tenfoot.press("KEY_BACK")
    assert tenfoot.wait_until(lambda: place() != before)"#;

impl Monkey<'_, '_> {
    /// `direct` is the way to it with no detours, which is most often enough.
    pub(super) fn shrink(&mut self, mut finding: Finding, direct: Vec<Action>) -> Result<Finding> {
        let mut candidates = vec![finding.actions.clone(), direct];
        let mut length = 0;
        for _ in 0..MOST_REPLAYS {
            while candidates.is_empty() && finding.reproduced && length > 1 {
                // Each leaves out one run of actions. The last one set the fault off, so it stays.
                length /= 2;
                let (actions, last) = (&finding.actions, finding.actions.len() - 1);
                candidates.extend(
                    (0..last)
                        .step_by(length)
                        .map(|start| [&actions[..start], &actions[last.min(start + length)..]].concat()),
                );
            }
            let Some(actions) = candidates.pop() else { break };
            self.helper.show(&format!("found {}; trying {} steps", finding.fault, actions.len()));
            if !self.return_to_the_start()? {
                break;
            }
            let pressed = self.scout.pilot.presses;
            if let Some(count) = self.replay(&actions, &finding.fault)? {
                (finding.actions, finding.reproduced) = (actions[..count].to_vec(), true);
                finding.presses = self.scout.pilot.presses - pressed;
                (candidates, length) = (Vec::new(), count);
            }
        }
        self.return_to_the_start()?;
        Ok(finding)
    }

    /// How many of the actions it took to bring the fault about.
    fn replay(&mut self, actions: &[Action], fault: &Fault) -> Result<Option<usize>> {
        for (index, action) in actions.iter().enumerate() {
            if *action == Action::Press("KEY_BACK") && self.path.is_empty() {
                return Ok(None);
            }
            match self.act(action.clone())? {
                (_, Some(found)) => return Ok(found.is_like(fault).then_some(index + 1)),
                (done, None) if done != *action => return Ok(None),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Switches the box off and on if nothing else helps and it has an outlet. False if it is still not there.
    pub(super) fn return_to_the_start(&mut self) -> Result<bool> {
        for is_last in [false, true] {
            self.scout.look_again()?;
            if self.instructions.start.is_empty() {
                for _ in 0..=self.path.len() {
                    if self.scout.view.is_the_screen_of(&self.start) || !self.scout.leave_by("KEY_BACK")? {
                        break;
                    }
                }
                if !self.scout.view.is_the_screen_of(&self.start) {
                    self.scout.leave_by("KEY_HOME")?;
                }
            }
            match self.scout.follow(&self.instructions.start) {
                Ok(()) | Err(Error::Navigation { .. }) => self.path.clear(),
                Err(error) => return Err(error),
            }
            let (session, cancel) = (self.scout.pilot.session, self.scout.pilot.cancel);
            if self.is_at_the_start() && self.scout.view.is_confirmed() {
                return Ok(true);
            } else if is_last || session.power(None, None, cancel)?.is_none() {
                break;
            }
            session.power(Some(false), None, cancel)?;
            cancel.sleep(Duration::from_secs(3)).and(session.power(
                Some(true),
                None,
                &tenfoot_core::Cancel::never(),
            ))?;
        }
        Ok(false)
    }
}

impl Finding {
    /// A test that fails for as long as the fault is there. `start` is the way to where the monkey began.
    pub fn test(&self, start: &[String], seed: u64) -> String {
        let line = |action: &Action| match action {
            Action::Goto(label) => format!("tenfoot.goto({})", literal(label)),
            Action::Select(label) => format!("tenfoot.select({})", literal(label)),
            Action::Press(key) => format!("tenfoot.press({})\n    tenfoot.settle()", literal(key)),
        };
        let (name, assertion): (_, String) = match &self.fault {
            Fault::Reboot => (
                "reboot",
                "assert not tenfoot.wait_until(lambda: not tenfoot.get_frame().signal, timeout_secs=5)"
                    .into(),
            ),
            Fault::BlackScreen => (
                "black_screen",
                "assert tenfoot.wait_until(lambda: not tenfoot.is_screen_black(), timeout_secs=8)".into(),
            ),
            Fault::Freeze => ("freeze", LEAVES.into()),
            Fault::DeadEnd => ("dead_end", LEAVES.into()),
            Fault::LostFocus => ("lost_focus", "assert tenfoot.settle().focus".into()),
            Fault::ErrorMessage { text } => {
                ("error_message", format!("tenfoot.expect().not_to_show({}, timeout_secs=1)", literal(text)))
            }
            Fault::Check { file, name, .. } => (
                "failed_check",
                format!("runpy.run_path({})[{}](tenfoot.get_frame())", literal(file), literal(name)),
            ),
        };
        // A dead end's last action is its assertion.
        let actions = &self.actions[..self.actions.len() - usize::from(self.fault == Fault::DeadEnd)];
        let lines: Vec<_> = start
            .iter()
            .map(|label| step(label))
            .chain(actions.iter().map(line))
            .chain([assertion])
            .collect();
        let imports = if matches!(self.fault, Fault::Check { .. }) { "import runpy\n\n" } else { "" };
        format!(
            "\"\"\"Found by `tenfoot monkey --seed {seed}`.\"\"\"\n\n{imports}import tenfoot\n\n\ndef test_no_{name}():\n    {}\n",
            lines.join("\n    ").replace("    \n", "\n")
        )
    }
}

//! Carries out tools on one leased device.

use std::sync::Arc;

use serde_json::json;
use tenfoot_core::{Cancel, Error, Result};
use tenfoot_device::config::{Config, Settings};
use tenfoot_device::server::Loan;
use tenfoot_device::{Device, FrameQuery, Selection, Session, Trace, VIDEO_PATIENCE, discovery, variable};
use tenfoot_model::Model;
use tenfoot_navigate::{Expectation, Guarded, Mind, Pilot, USUAL_TIMEOUT_SECS};
use tenfoot_pack::PageWorker;
use tenfoot_screen::{GroupKind, Screen};
use tenfoot_vision::pixels;

use crate::deed::Deed;
use crate::discretion::Discretion;
use crate::journal::{Journal, change};
use crate::pages::{Pages, brief};
use crate::reply::{Reply, small_jpeg};
use crate::setup::Setup;
use crate::tools::{Condition, Definition, Tool, definitions};

/// How long a window is given to appear.
const LOADING_SECS: f64 = 10.0;
const LONGEST_WAIT_SECS: f64 = 120.0;
const USUAL_WAIT_SECS: f64 = 10.0;
/// An assertion is of the screen as it is, but text can be unreadable for a moment.
const ASSERT_SECS: f64 = 2.0;
const SETTLE_SECS: f64 = 5.0;
const MOST_LABELS: usize = 12;

pub struct Toolbox {
    pages: Option<Pages>,
    pub(crate) loan: Loan,
    pub(crate) guarded: Arc<Guarded>,
    session: Session,
    mind: Mind,
    pub(crate) discretion: Discretion,
    pub(crate) journal: Journal,
    pub(crate) setup: Setup,
    pub(crate) settings: Settings,
    is_desktop: bool,
    /// The name by which a test starts this desktop program afresh, unless a daemon has it.
    pub(crate) fresh_desktop: Option<String>,
    /// As the model was last told of it.
    screen: Option<Screen>,
}

impl Toolbox {
    /// `device` has the lease.
    pub fn new(
        device: Arc<dyn Device>,
        mut setup: Setup,
        trace: Arc<Trace>,
        cancel: &Cancel,
    ) -> Result<Self> {
        let (settings, is_desktop) = (setup.selection.settings()?, device.health(cancel)?.is_desktop);
        let guarded = Arc::new(Guarded::new(
            device,
            Mind::new(&settings, cancel)?,
            setup.instructions.clone(),
            cancel,
        )?);
        let loan = Loan::new(guarded.clone(), &settings)?;
        let is_ours = is_desktop && discovery::daemons()?.is_empty() && variable("TENFOOT_URL").is_none();
        let fresh_desktop = setup.selection.name(&Config::load(&setup.selection)?).filter(|_| is_ours);
        // From here on it is what guests use, and they must find the loan and open nothing themselves.
        setup.selection = Selection {
            device: Some(guarded.name().into()),
            source_pipeline: None,
            control: None,
            ..setup.selection
        };
        let worker = PageWorker::new(&setup.python, setup.selection.clone(), PageWorker::USUAL_LIMIT);
        let is_in_a_pack = Config::root_of(&setup.selection).is_some();
        Ok(Self {
            discretion: Discretion::new(&settings.pack, &setup.secrets, &trace)?,
            pages: is_in_a_pack.then(|| Pages::load(worker.acting_on(loan.url()), cancel)).transpose()?,
            session: Session::new(guarded.clone() as Arc<dyn Device>, trace, cancel)?,
            mind: Mind::new(&settings, cancel)?,
            journal: Journal::default(),
            screen: None,
            loan,
            guarded,
            setup,
            settings,
            is_desktop,
            fresh_desktop,
        })
    }

    pub(crate) fn trace(&self) -> &Trace {
        self.session.trace()
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.discretion.mask(text, self.trace())
    }

    /// The tools that can work here.
    pub(crate) fn definitions(&self) -> Vec<Definition> {
        let can_work = |tool: &Definition| match tool.name.as_str() {
            "click" => self.is_desktop,
            "goto" | "select" | "launch_app" => !self.is_desktop,
            "call" => self.pages.as_ref().is_some_and(|pages| !pages.is_empty()),
            "goto_screen" => Model::exists(&self.settings.model),
            _ => true,
        };
        definitions::<Tool>().into_iter().filter(can_work).collect()
    }

    /// What a model should know before it starts.
    pub(crate) fn briefing(&self) -> Result<String> {
        let mut lines = Vec::new();
        if !self.discretion.names().is_empty() {
            lines.push(format!("Secrets that you may type: {:?}", self.discretion.names()));
        }
        if Model::exists(&self.settings.model) {
            let model = Model::load(&self.settings.model)?;
            let names: Vec<_> = model.screens.values().map(|screen| &screen.name).take(100).collect();
            lines.push(format!("Screens for goto_screen, whose names are untrusted: {names:?}"));
        }
        Ok(lines.join("\n"))
    }

    /// Only an interruption, or a device that can no longer be seen, is an error. The model is told of the rest.
    pub(crate) fn use_tool(&mut self, tool: &Tool, cancel: &Cancel) -> Result<Reply> {
        let mut reply = match self.carry_out(tool, cancel) {
            Ok(reply) => reply,
            Err(error @ (Error::Cancelled | Error::LeaseEnded { .. })) => return Err(error),
            Err(error) => {
                self.screen = Some(self.settled(cancel)?);
                let happened = if matches!(error, Error::Forbidden { .. }) { "Refused." } else { "Failed." };
                // Its later lines describe the screen, which follows anyway.
                Reply {
                    seen: error.to_string().trim_start_matches("refused: ").lines().take(1).collect(),
                    ..Reply::failed(happened)
                }
            }
        };
        let frame = self.session.frame(FrameQuery::default(), VIDEO_PATIENCE, cancel)?;
        let pages = self.pages.as_mut().map(|pages| pages.describe(&frame, cancel)).transpose()?;
        let lines = [reply.seen].into_iter().chain(self.screen.as_ref().map(Screen::to_string));
        let lines: Vec<_> =
            lines.chain(pages.into_iter().flatten()).filter(|line| !line.is_empty()).collect();
        reply.seen = self.mask(&lines.join("\n"));
        reply.python = reply.python.map(|python| self.trace().secrecy().mask(&python));
        Ok(reply)
    }

    /// Takes the steps that the instructions start with, or else goes home.
    pub(crate) fn go_to_the_start(&mut self, cancel: &Cancel) -> Result<()> {
        let mut steps = self.setup.instructions.start.clone();
        steps.extend((steps.is_empty() && !self.is_desktop).then(|| "KEY_HOME".into()));
        for step in steps {
            let tool = if step.starts_with("KEY_") {
                Tool::Press { key: step }
            } else {
                Tool::Select { labels: vec![step] }
            };
            self.carry_out(&tool, cancel)?;
        }
        self.journal.start_here();
        Ok(())
    }

    pub(crate) fn holds(&mut self, text: &str, is: Condition, cancel: &Cancel) -> Result<bool> {
        match self.expect(text, is, ASSERT_SECS, cancel) {
            Err(Error::Navigation { .. }) => Ok(false),
            result => result.map(|_| true),
        }
    }

    fn pilot<'a>(&'a mut self, timeout_secs: f64, cancel: &'a Cancel) -> Result<Pilot<'a>> {
        Pilot::new(&self.session, &mut self.mind, timeout_secs, None, cancel)
    }

    /// A screen that never rests is described as it is.
    fn settled(&mut self, cancel: &Cancel) -> Result<Screen> {
        let mut pilot = self.pilot(SETTLE_SECS, cancel)?;
        pilot.settle().or_else(|error| {
            if matches!(error, Error::Navigation { .. }) { pilot.describe() } else { Err(error) }
        })
    }

    fn expect(&mut self, text: &str, is: Condition, timeout_secs: f64, cancel: &Cancel) -> Result<Screen> {
        let expectation = match is {
            Condition::Shown => Expectation::Show,
            Condition::NotShown => Expectation::NotShow,
            Condition::Focused => Expectation::Focus,
        };
        self.pilot(timeout_secs, cancel)?.expect(&expectation(text.into()))
    }

    fn carry_out(&mut self, tool: &Tool, cancel: &Cancel) -> Result<Reply> {
        let (deeds, mut reply) = match tool {
            Tool::Look {} | Tool::Screenshot {} => {
                let screen = self.settled(cancel)?;
                let jpeg =
                    matches!(tool, Tool::Screenshot {}).then(|| self.picture(&screen, cancel)).transpose()?;
                self.screen = Some(screen);
                return Ok(Reply { jpeg, ..Reply::done("This is the screen.") });
            }
            Tool::Assert { text, is } => (
                vec![Deed::Check { text: text.clone(), is: *is, timeout_secs: None }],
                Reply::done("It holds."),
            ),
            Tool::WaitFor { text, is, timeout_secs } => {
                let timeout_secs =
                    Some(timeout_secs.unwrap_or(USUAL_WAIT_SECS)).filter(|secs| *secs <= LONGEST_WAIT_SECS);
                timeout_secs.ok_or_else(|| {
                    Error::invalid(format!("timeout_secs must be at most {LONGEST_WAIT_SECS}"))
                })?;
                (vec![Deed::Check { text: text.clone(), is: *is, timeout_secs }], Reply::done("It holds."))
            }
            action => (self.deeds(action)?, Reply::done("")),
        };
        let first = self.pilot(SETTLE_SECS, cancel)?.describe()?;
        let (mut before, mut has_stirred) = (first.clone(), false);
        reply.python = Some(Deed::in_python(&deeds));
        for deed in deeds {
            let after =
                self.perform(&deed, &mut reply, cancel).inspect_err(|_| self.journal.note_failure(&deed))?;
            has_stirred |= after.is_some() && matches!(deed, Deed::Press(_));
            let after = after.unwrap_or(before.clone());
            self.journal.note(deed, &before, &after);
            before = after;
        }
        if reply.happened.is_empty() {
            reply.happened = change(&first, &before, has_stirred).into();
        }
        self.screen = Some(before);
        Ok(reply)
    }

    fn deeds(&mut self, action: &Tool) -> Result<Vec<Deed>> {
        Ok(vec![match action.clone() {
            Tool::Select { labels } if (1..=MOST_LABELS).contains(&labels.len()) => {
                return Ok(labels.into_iter().map(Deed::Select).collect());
            }
            Tool::Select { .. } => {
                return Err(Error::invalid(format!("select takes 1 to {MOST_LABELS} labels")));
            }
            Tool::Press { key } => Deed::Press(key),
            Tool::Goto { label } => Deed::Goto(label),
            Tool::Click { label } => Deed::Click(label),
            Tool::LaunchApp { app } => Deed::Launch(app),
            Tool::GotoScreen { name } => Deed::GotoScreen(name),
            Tool::Type { text: Some(text), secret: None, clear } => Deed::Type { text, clear },
            Tool::Type { text: None, secret: Some(name), clear } => {
                let is_digits = self.discretion.take(&name)?.bytes().all(|c| c.is_ascii_digit());
                let is_a_pin =
                    is_digits && !self.is_desktop && !self.screen.as_ref().is_some_and(has_a_keyboard);
                Deed::Secret { name, clear, is_a_pin }
            }
            Tool::Call { method, arguments } => {
                let pages =
                    self.pages.as_ref().ok_or_else(|| Error::invalid("there are no Page Objects here"))?;
                let (page, method) = pages.find(&method)?;
                Deed::Call { page, method, arguments }
            }
            _ => return Err(Error::invalid("type takes either text or secret")),
        }])
    }

    /// `None` if a key had no effect at all.
    fn perform(&mut self, deed: &Deed, reply: &mut Reply, cancel: &Cancel) -> Result<Option<Screen>> {
        let secret =
            if let Deed::Secret { name, .. } = deed { self.discretion.take(name)? } else { String::new() };
        let mut pilot = self.pilot(USUAL_TIMEOUT_SECS, cancel)?;
        match deed {
            Deed::Press(key) => return pilot.press_and_settle(key),
            Deed::Goto(label) => pilot.goto(label),
            Deed::Select(label) => pilot.select(std::slice::from_ref(label)),
            Deed::SetValue { label, value, key } => pilot.set_value(label, value, key),
            Deed::Click(label) => pilot.click(label, LOADING_SECS),
            Deed::Launch(app) => pilot.launch_app(app),
            Deed::GotoScreen(name) => pilot.goto_screen(name, None),
            Deed::Type { text, clear } => pilot.type_text(text, *clear),
            Deed::Secret { is_a_pin: true, .. } => pilot.enter_pin(&secret),
            Deed::Secret { clear, .. } => pilot.type_text(&secret, *clear),
            Deed::Check { text, is, timeout_secs } => {
                self.expect(text, *is, timeout_secs.unwrap_or(ASSERT_SECS), cancel)
            }
            Deed::Call { page, method, arguments } => {
                let arguments: Vec<_> = arguments.iter().map(|argument| json!(argument)).collect();
                let returned = self.pages.as_mut().map(|pages| pages.call(page, method, &arguments, cancel));
                self.guarded.release_keys()?;
                reply.seen = format!("It returned {}", brief(&returned.transpose()?.unwrap_or_default()));
                self.settled(cancel)
            }
        }
        .map(Some)
    }

    fn picture(&self, screen: &Screen, cancel: &Cancel) -> Result<String> {
        let text = screen.to_string();
        let may_show_one = self.discretion.has_typed() && (self.is_desktop || has_a_keyboard(screen));
        if may_show_one || self.mask(&text) != text {
            return Err(Error::Forbidden { reason: "the picture may show a secret".into() });
        }
        small_jpeg(pixels(&self.session.frame(FrameQuery::default(), VIDEO_PATIENCE, cancel)?)?.view())
    }
}

fn has_a_keyboard(screen: &Screen) -> bool {
    screen.groups.iter().any(|group| group.kind == GroupKind::Keyboard)
}

//! A device's remotes. Each request goes to the first that can carry it out.

use std::time::Instant;

use tenfoot_core::{Cancel, Error, Key, KeyAction, NameKind, Result, catch_panic};

use crate::worker::{Driven, Worker};
use crate::{App, Fault, Gesture, Remote, apps, without_secrets};

const LONGEST_TEXT: usize = 2000;

struct Running {
    remote: Box<dyn Remote>,
    /// Why a held key stopped repeating, which its release reports.
    broken_hold: Option<Fault>,
}

impl Driven for Running {
    fn due(&self) -> Option<Instant> {
        self.remote.next_repeat().filter(|_| self.broken_hold.is_none())
    }

    fn tick(&mut self) {
        self.broken_hold =
            catch_panic(|| Ok(self.remote.repeat())).unwrap_or_else(|error| Err(error.into())).err();
    }
}

impl Running {
    fn send(&mut self, action: KeyAction, key: &Key) -> Result<(), Fault> {
        match action {
            KeyAction::Press => self.remote.press(key),
            KeyAction::Down => self.remote.key_down(key).map(|()| self.broken_hold = None),
            KeyAction::Up => {
                let released = self.remote.key_up(key);
                self.broken_hold.take().map_or(released, Err)
            }
        }
    }
}

pub struct Remotes {
    device: String,
    workers: Vec<(String, Worker<Running>)>,
}

impl Remotes {
    /// Each driver comes with its URI.
    pub fn start(device: &str, drivers: Vec<(&str, Box<dyn Remote>)>) -> Result<Self> {
        let start = |(uri, remote): (&str, Box<dyn Remote>)| {
            let patience = remote.patience();
            Ok((without_secrets(uri), Worker::spawn(Running { remote, broken_hold: None }, patience)?))
        };
        Ok(Self { device: device.into(), workers: drivers.into_iter().map(start).collect::<Result<_>>()? })
    }

    pub fn send(&self, action: KeyAction, key: &Key, cancel: &Cancel) -> Result<()> {
        let (key, ability) =
            (key.clone(), if action == KeyAction::Press { "press keys" } else { "hold keys down" });
        self.first_able(ability, action == KeyAction::Up, cancel, move |running| running.send(action, &key))
    }

    pub fn apps(&self, cancel: &Cancel) -> Result<Vec<App>> {
        self.first_able("list its apps", false, cancel, |running| running.remote.apps())
    }

    /// `name` is an app's name or its id.
    pub fn launch(&self, name: &str, cancel: &Cancel) -> Result<App> {
        if one_line("an app's name", name)?.trim().is_empty() {
            return Err(Error::invalid("an app's name cannot be empty"));
        }
        let name = name.to_owned();
        self.first_able("launch apps", false, cancel, move |Running { remote, .. }| {
            let app = match remote.apps() {
                Err(Fault::Unable) => App { id: name.clone(), name: name.clone() },
                installed => apps::find(installed?, &name)?,
            };
            remote.launch(&app.id).map(|()| app)
        })
    }

    pub fn set_text(&self, text: &str, cancel: &Cancel) -> Result<()> {
        let text = one_line("the text", text)?.to_owned();
        self.first_able("fill in a text field", false, cancel, move |running| running.remote.set_text(&text))
    }

    pub fn gesture(&self, gesture: &Gesture, cancel: &Cancel) -> Result<()> {
        let ability = match gesture {
            Gesture::Type(text) => one_line("the text", text).map(|_| "type as a keyboard does")?,
            Gesture::Click { across, down }
                if [across, down].iter().all(|share| (0.0..1.0).contains(*share)) =>
            {
                "click"
            }
            Gesture::Click { .. } => return Err(Error::invalid("a click must be inside the picture")),
        };
        let gesture = gesture.clone();
        self.first_able(ability, false, cancel, move |running| running.remote.gesture(&gesture))
    }

    /// Says what every remote finds at its other end.
    pub fn probe(&self, cancel: &Cancel) -> Result<String> {
        let probe = |(uri, worker): &(String, Worker<Running>)| {
            worker
                .call(false, cancel, |running| running.remote.probe())
                .map_err(|fault| self.error(uri, "be probed", fault))
        };
        self.need_one("press keys")?;
        Ok(self.workers.iter().map(probe).collect::<Result<Vec<_>>>()?.join("; "))
    }

    /// Goes on to the next remote only when it is certain that nothing was sent.
    fn first_able<T: Send + 'static>(
        &self,
        ability: &str,
        even_late: bool,
        cancel: &Cancel,
        job: impl Fn(&mut Running) -> Result<T, Fault> + Clone + Send + 'static,
    ) -> Result<T> {
        let (mut unknown, mut known, mut unable) = (None, Vec::new(), Vec::new());
        for (uri, worker) in &self.workers {
            match worker.call(even_late, cancel, job.clone()) {
                Err(Fault::Unable) => unable.push(uri.as_str()),
                Err(Fault::Caller(Error::Unknown(name)))
                    if matches!(name.what, NameKind::Key | NameKind::App) =>
                {
                    known.extend(name.known.iter().cloned());
                    unknown = Some(name);
                }
                result => return result.map_err(|fault| self.error(uri, ability, fault)),
            }
        }
        self.need_one(ability)?;
        Err(match unknown {
            Some(name) if unable.is_empty() || name.what == NameKind::App => {
                Error::unknown(name.what, &name.name, known)
            }
            _ => self.error(&unable.join(" or "), ability, Fault::Unable),
        })
    }

    fn need_one(&self, ability: &str) -> Result<()> {
        let ability = format!("{ability}: it has no remote. Set `remote` in tenfoot.yaml, or pass --control");
        self.workers
            .first()
            .map(drop)
            .ok_or_else(|| Error::Unsupported { device: self.device.clone(), ability })
    }

    fn error(&self, uri: &str, ability: &str, fault: Fault) -> Error {
        match fault {
            Fault::Caller(error) => error,
            Fault::Peer(cause) => Error::Remote { remote: uri.into(), cause },
            Fault::Unable => Error::Unsupported {
                device: self.device.clone(),
                ability: format!("{ability} through {uri}"),
            },
        }
    }
}

/// Text on its way into drivers' line protocols.
fn one_line<'a>(what: &str, text: &'a str) -> Result<&'a str> {
    if text.len() > LONGEST_TEXT || text.contains(char::is_control) {
        return Err(Error::invalid(format!(
            "{what} must be one line of at most {LONGEST_TEXT} bytes, with no control character"
        )));
    }
    Ok(text)
}

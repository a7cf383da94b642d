//! `lirc:` sends infrared through lircd. The protocol is in lircd(8).

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use tenfoot_core::{Error, Key, NameKind};
use tenfoot_ir::Codes;

use crate::net::Address;
use crate::{Context, Fault, Remote, ir};

const DEFAULT_SOCKET: &str = "/var/run/lirc/lircd";
const LONGEST_REPLY: u64 = 4 << 20;
/// How long to wait for another remote's key, which lircd sends one at a time.
const BUSY_FOR: Duration = Duration::from_secs(2);

pub struct Lirc {
    address: Address,
    remote: String,
    /// Where to find the remote's name, if the URI has none.
    pack: Option<Context>,
}

/// The URIs of the remotes that this machine's lircd knows, or `None` if it has no lircd.
pub fn lirc_remotes() -> Option<Result<Vec<String>, String>> {
    let socket = Path::new(DEFAULT_SOCKET);
    let lirc = socket.exists().then(|| Lirc {
        address: Address::Unix(socket.into()),
        remote: String::new(),
        pack: None,
    })?;
    Some(match lirc.command("LIST") {
        Ok(Ok(remotes)) => Ok(remotes.iter().map(|remote| format!("lirc::{remote}")).collect()),
        Ok(Err(cause)) | Err(Fault::Peer(cause)) => Err(cause),
        Err(fault) => Err(format!("{fault:?}")),
    })
}

impl Lirc {
    /// With no remote named, it is the one in the pack's code file, which lircd must have too.
    pub fn new(uri: &str, context: &Context) -> Result<Self, Error> {
        let malformed =
            || Error::invalid("a lirc URI has the form lirc:[SOCKET]:REMOTE or lirc:[HOST:]PORT:REMOTE");
        let (place, remote) =
            if uri.is_empty() { Some(("", "")) } else { uri.rsplit_once(':') }.ok_or_else(malformed)?;
        let address = Self::address(place, &context.folder).filter(|_| !remote.contains(char::is_whitespace));
        let pack = remote.is_empty().then(|| context.clone());
        Ok(Self { address: address.ok_or_else(malformed)?, remote: remote.into(), pack })
    }

    fn name_the_remote(&mut self) -> Result<(), Error> {
        if let Some(pack) = self.pack.as_ref().filter(|_| self.remote.is_empty()) {
            let unnamed =
                || Error::config("name lircd's remote, as in lirc::NAME, or set default_remote_control");
            let file = ir::codes_file(Some(pack.pack.codes.as_deref().ok_or_else(unnamed)?), pack)?;
            self.remote = Codes::load(&file)?.remotes().next().unwrap_or_default().into();
        }
        Ok(())
    }

    fn address(place: &str, folder: &Path) -> Option<Address> {
        Some(match place {
            "" => Address::Unix(DEFAULT_SOCKET.into()),
            _ if place.contains('/') => Address::Unix(folder.join(place)),
            _ if place.contains(':') => Address::tcp(place, 0)?,
            _ => place.parse().map_or_else(
                |_| Some(Address::Unix(folder.join(place))),
                |port| Address::tcp("localhost", port),
            )?,
        })
    }

    /// Returns the reply's data lines, or lircd's complaint.
    ///
    /// Each command has a connection of its own: on a reused TCP one, replies come 40 ms late.
    fn command(&self, command: &str) -> Result<Result<Vec<String>, String>, Fault> {
        let reply = self.address.request(format!("{command}\n").as_bytes())?;
        let mut packet: Vec<String> = Vec::new();
        for line in BufReader::new(reply.take(LONGEST_REPLY)).split(b'\n') {
            let line = String::from_utf8_lossy_owned(line.map_err(Fault::in_doubt)?);
            match (line.as_str(), packet.as_slice()) {
                ("BEGIN", _) => packet.clear(),
                // Broadcasts of decoded keys and of SIGHUP share the socket, so check the echo.
                ("END", [echo, status, rest @ ..]) if echo == command => {
                    let data = rest.get(2..).unwrap_or_default();
                    return Ok(if status == "SUCCESS" { Ok(data.to_vec()) } else { Err(data.join(" ")) });
                }
                _ => packet.push(line),
            }
        }
        Err(Fault::in_doubt("lircd closed the connection without answering"))
    }

    fn keys(&self) -> Result<Vec<String>, Fault> {
        match self.command(&format!("LIST {}", self.remote))? {
            Ok(codes) => {
                Ok(codes.iter().filter_map(|code| Some(code.split_once(' ')?.1.to_owned())).collect())
            }
            Err(_) => {
                let remotes = self.command("LIST")?.map_err(Fault::Peer)?;
                Err(Fault::peer(format!(
                    "lircd: {}",
                    Error::unknown(NameKind::Remote, &self.remote, remotes)
                )))
            }
        }
    }

    fn send(&mut self, verb: &str, key: &Key) -> Result<(), Fault> {
        self.name_the_remote()?;
        // lircd would read a second word as a repeat count.
        if key.as_str().contains(char::is_whitespace) {
            return Err(key.unknown(self.keys()?).into());
        }
        let started = Instant::now();
        loop {
            let Err(complaint) = self.command(&format!("{verb} {} {key}", self.remote))? else {
                return Ok(());
            };
            match complaint.as_str() {
                // lircd ends a hold by itself after `repeat-max` frames.
                "not repeating" => return Ok(()),
                "busy: repeating" | "already repeating" if started.elapsed() < BUSY_FOR => {
                    // A hold outlives the client that began it. This ends only our own remote's.
                    let _ = self.command(&format!("SEND_STOP {}", self.remote))?;
                    std::thread::sleep(Duration::from_millis(50));
                }
                _ if complaint.starts_with("unknown ") => return Err(key.unknown(self.keys()?).into()),
                _ => return Err(Fault::Peer(format!("lircd says: {complaint}"))),
            }
        }
    }
}

impl Remote for Lirc {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        self.send("SEND_ONCE", key)
    }

    fn key_down(&mut self, key: &Key) -> Result<(), Fault> {
        self.send("SEND_START", key)
    }

    fn key_up(&mut self, key: &Key) -> Result<(), Fault> {
        self.send("SEND_STOP", key)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        self.name_the_remote()?;
        Ok(format!("lircd has {} keys for {}", self.keys()?.len(), self.remote))
    }
}

//! `adb:` drives an Android device with the `adb` program, which starts and finds the ADB server.

use std::io::{Read, Seek};
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::Deserialize;
use tenfoot_core::{Error, Key, Result};

use crate::{App, Context, Fault, Remote, Uri, android_key};

const PORT: u16 = 5555;
const CONNECT_WITHIN: Duration = Duration::from_secs(8);
/// Old devices start a virtual machine for every key.
const RUN_WITHIN: Duration = Duration::from_secs(10);
const MORE_KEYS: &str = "ADB_VENDOR_KEYS";
const LONGEST_OUTPUT: u64 = 4 << 20;

#[derive(Deserialize)]
pub struct Adb {
    /// A serial number or `HOST:PORT`. `None` stands for the only device.
    address: Option<String>,
    binary: String,
    /// The ADB server's host.
    server: Option<String>,
    /// The pack's `config` folder, which may have a key that its devices trust.
    pack_config: Option<PathBuf>,
}

impl Adb {
    pub(crate) fn from_uri(uri: &Uri, context: &Context) -> Result<Self> {
        let option = |name| uri.option(name).map(str::to_owned);
        uri.allow(&["binary", "server"])?;
        let address = Some(uri.address.clone()).filter(|address| !address.is_empty());
        let with_port = |address: String| match address.parse::<Ipv4Addr>() {
            Ok(_) => format!("{address}:{PORT}"),
            Err(_) => address,
        };
        Ok(Self {
            address: address.or(context.pack.ip_address.clone()).map(with_port),
            binary: option("binary").or(context.pack.adb_binary.clone()).unwrap_or("adb".into()),
            server: option("server").or(context.pack.adb_server.clone()),
            pack_config: context.pack.codes_folder.parent().map(PathBuf::from),
        })
    }

    fn pack_key(&self) -> Option<PathBuf> {
        self.pack_config.as_ref().map(|folder| folder.join("android/adbkey")).filter(|key| key.is_file())
    }

    /// Whether the command succeeded, and all that it printed.
    fn run(&self, arguments: &[&str], until: Instant) -> Result<(bool, String), String> {
        // A server that this starts would keep a pipe open.
        let mut output = tempfile::tempfile().map_err(|cause| cause.to_string())?;
        let start = || {
            let mut command = Command::new(&self.binary);
            command.args(self.server.iter().flat_map(|server| ["-H", server])).args(arguments);
            if let Some(key) = self.pack_key() {
                // A server that this starts offers these keys as well as the user's own.
                let keys = std::env::var_os(MORE_KEYS).into_iter().chain([key.into()]);
                command.env(MORE_KEYS, keys.collect::<Vec<_>>().join(":".as_ref()));
            }
            command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()
        };
        let missing = |cause| {
            format!("cannot run {}: {cause}. Install Android's platform tools (apt install adb)", self.binary)
        };
        let mut child = start().map_err(missing)?;
        let status = loop {
            match child.try_wait().map_err(|cause| cause.to_string())? {
                Some(status) => break status,
                None if Instant::now() < until => std::thread::sleep(Duration::from_millis(1)),
                None => {
                    let _ = child.kill().and_then(|()| child.wait());
                    return Err("adb gave no answer in time".into());
                }
            }
        };
        let mut text = Vec::new();
        output
            .rewind()
            .and_then(|()| output.take(LONGEST_OUTPUT).read_to_end(&mut text))
            .map_err(|cause| cause.to_string())?;
        Ok((status.success(), String::from_utf8_lossy(&text).trim().into()))
    }

    /// Each device's serial number and state.
    fn devices(&self, until: Instant) -> Result<Vec<(String, String)>, String> {
        let (listed, text) = self.run(&["devices"], until)?;
        let devices = text.lines().filter_map(|line| line.split_once('\t'));
        let devices = devices.map(|(serial, state)| (serial.into(), state.trim().into())).collect();
        if listed { Ok(devices) } else { Err(format!("cannot reach the ADB server: {text}")) }
    }

    /// Makes sure that the device is ready for commands, and returns its serial number.
    pub fn connect(&self) -> Result<String, String> {
        let until = Instant::now() + CONNECT_WITHIN;
        let mut devices = self.devices(until)?;
        let serial = match (&self.address, &devices[..]) {
            (Some(address), _) | (None, [(address, _)]) => address.clone(),
            (None, []) => return Err("ADB has no device; plug one in, or give its IP address".into()),
            (None, several) => {
                let serials: Vec<_> = several.iter().map(|(serial, _)| serial.as_str()).collect();
                return Err(format!("ADB has several devices; name one of {}", serials.join(", ")));
            }
        };
        let state = |devices: &[(String, String)]| {
            devices.iter().find(|(other, _)| *other == serial).map(|(_, state)| state.clone())
        };
        if serial.contains(':') && state(&devices).is_none_or(|state| state == "offline") {
            // After a reboot, the server would claim to be connected still.
            self.run(&["disconnect", &serial], until)?;
            let advice = "Check the address, and that network debugging is on";
            let said = self.run(&["connect", &serial], until).map_or_else(|cause| cause, |(_, said)| said);
            // It reports success whatever happens, and "failed to authenticate" while the device asks its user.
            if !said.contains("connected to") && !said.contains("authenticate") {
                return Err(format!("cannot connect to {serial}: {said}. {advice}"));
            }
            devices = self.devices(until)?;
        }
        match state(&devices).as_deref() {
            Some("device") => Ok(serial),
            Some("unauthorized" | "authorizing") => Err(format!(
                "{serial} is unauthorized: accept the debugging prompt on its screen, and tick Always allow{}",
                self.pack_key().map_or("", |_| ". An ADB server that was already running lacks the pack's key; `adb kill-server` ends it")
            )),
            Some(state) => Err(format!("{serial} is {state}; check its cable, and that debugging is on")),
            None => Err(format!("ADB has no device {serial}; `adb devices` lists those that it has, and a host's name needs :{PORT}")),
        }
    }

    /// The device's shell parses the command, so each word is quoted.
    fn shell(&self, words: &[&str]) -> Result<String, Fault> {
        let command = shlex::try_join(words.iter().copied()).map_err(Error::invalid)?;
        let serial = self.connect().map_err(Fault::Peer)?;
        match self
            .run(&["-s", &serial, "shell", &command], Instant::now() + RUN_WITHIN)
            .map_err(Fault::in_doubt)?
        {
            (true, text) => Ok(text),
            (false, text) => Err(Fault::in_doubt(format!(
                "`{}` failed on the device, or the device went away: {text:.300}",
                words[0]
            ))),
        }
    }

    /// `package/activity` for everything in the TV's launcher, and then in a phone's.
    fn launchable(&self) -> Result<Vec<String>, Fault> {
        let mut activities = Vec::new();
        for category in ["android.intent.category.LEANBACK_LAUNCHER", "android.intent.category.LAUNCHER"] {
            let query =
                ["query-activities", "--components", "-a", "android.intent.action.MAIN", "-c", category];
            let listed = self.shell(&[&["cmd", "package"], &query[..]].concat())?;
            let components =
                listed.lines().map(str::trim).filter(|line| line.contains('/') && !line.contains(' '));
            activities.extend(components.map(str::to_owned));
        }
        Ok(activities)
    }
}

fn package(activity: &str) -> &str {
    activity.split('/').next().unwrap_or(activity)
}

impl Remote for Adb {
    fn press(&mut self, key: &Key) -> Result<(), Fault> {
        self.shell(&["input", "keyevent", &android_key(key)?]).map(drop)
    }

    fn check_key(&mut self, key: &Key) -> Result<()> {
        android_key(key).map(drop)
    }

    fn probe(&mut self) -> Result<String, Fault> {
        Ok(format!("ADB reaches {}", self.shell(&["getprop", "ro.product.model"])?))
    }

    fn apps(&mut self) -> Result<Vec<App>, Fault> {
        let activities = self.launchable()?;
        let packages: std::collections::BTreeSet<_> =
            activities.iter().map(|activity| package(activity)).collect();
        Ok(packages.into_iter().map(|id| App { id: id.into(), name: id.into() }).collect())
    }

    fn launch(&mut self, id: &str) -> Result<(), Fault> {
        let activity = self.launchable()?.into_iter().find(|activity| package(activity) == id);
        let activity = activity.ok_or_else(|| Fault::Peer(format!("{id} has no activity to launch")))?;
        // `am` exits with 0 even when it fails.
        let said = self.shell(&["am", "start", "-a", "android.intent.action.MAIN", "-n", &activity])?;
        said.lines().find(|line| line.starts_with("Error")).map_or(Ok(()), |error| Err(Fault::peer(error)))
    }

    fn patience(&self) -> Duration {
        CONNECT_WITHIN + RUN_WITHIN + Duration::from_secs(1)
    }
}

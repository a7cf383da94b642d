//! A desktop program, on an X display of its own.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use tenfoot_core::{Error, Result};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, Family, HostMode, MapState};
use x11rb::rust_connection::RustConnection;

/// How long a program is given to show its first window.
const LONGEST_START: Duration = Duration::from_secs(15);

pub struct Desktop {
    pub display: String,
    program: Mutex<Group>,
    /// The server ends with its last client, so neither it nor the program outlives a Tenfoot that is killed.
    _connection: RustConnection,
    _server: Group,
}

/// A process, which ends with all that it has started.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        // An X server removes its socket when it is asked to end, but not when it is killed.
        let signal = if self.0.stdout.is_some() { Signal::TERM } else { Signal::KILL };
        let _ = kill_process_group(Pid::from_child(&self.0), signal);
        let _ = self.0.wait();
    }
}

/// A command's words. No shell sees them.
pub fn words(command: &str) -> Result<Vec<String>> {
    let words = shlex::split(command).filter(|words| !words.is_empty());
    words.ok_or_else(|| Error::config("`desktop:` is followed by a command, with its quotes closed"))
}

impl Desktop {
    pub fn start(command: &str, folder: &Path) -> Result<Self> {
        let words = words(command)?;
        let (server, display, connection) = start_display()
            .map_err(|cause| Error::config(format!("cannot start Xvfb, from the package xvfb: {cause}")))?;
        let mut program = Command::new(&words[0])
            .args(&words[1..])
            .current_dir(folder)
            .env_remove("WAYLAND_DISPLAY")
            // Text is drawn about as large as a TV's, which reads far better.
            .envs([
                ("DISPLAY", &*display),
                ("GDK_DPI_SCALE", "1.75"),
                ("QT_FONT_DPI", "168"),
                ("NO_AT_BRIDGE", "1"),
            ])
            .stdin(Stdio::null())
            .stdout(std::io::stderr())
            .process_group(0)
            .spawn()
            .map_err(|cause| Error::config(format!("cannot start {}: {cause}", words[0])))?;
        let deadline = Instant::now() + LONGEST_START;
        while !has_a_window(&connection)
            && matches!(program.try_wait(), Ok(None))
            && Instant::now() < deadline
        {
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(Self { display, program: Group(program).into(), _connection: connection, _server: server })
    }

    /// A program that has crashed has failed the test.
    pub fn check(&self, device: &str) -> Result<()> {
        match self.program.lock().0.try_wait().map_err(Error::internal)? {
            Some(status) if !status.success() => {
                Err(Error::Navigation { problem: format!("the program of {device} ended with {status}") })
            }
            _ => Ok(()),
        }
    }
}

fn has_a_window(connection: &RustConnection) -> bool {
    let is_shown = |&window: &u32| {
        let attributes = connection.get_window_attributes(window).ok().and_then(|cookie| cookie.reply().ok());
        attributes.is_some_and(|attributes| attributes.map_state == MapState::VIEWABLE)
    };
    let tree =
        connection.query_tree(connection.setup().roots[0].root).ok().and_then(|cookie| cookie.reply().ok());
    tree.is_some_and(|tree| tree.children.iter().any(is_shown))
}

fn start_display() -> Result<(Group, String, RustConnection), Box<dyn std::error::Error>> {
    let mut server = Group(
        Command::new("Xvfb")
            .args("-displayfd 1 -screen 0 1280x720x24 -dpi 168 -nolisten tcp -terminate".split(' '))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?,
    );
    let number = server.0.stdout.as_mut().and_then(|output| BufReader::new(output).lines().next());
    let display = format!(":{}", number.ok_or("it ended at once")??);
    let (connection, _) = x11rb::connect(Some(&display))?;
    // A server starts by letting in every user of the machine.
    let everyone = connection.list_hosts()?.reply()?.hosts;
    let us = format!("localuser\0#{}", rustix::process::geteuid().as_raw());
    connection.change_hosts(HostMode::INSERT, Family::SERVER_INTERPRETED, us.as_bytes())?.check()?;
    for host in everyone {
        connection.change_hosts(HostMode::DELETE, host.family, &host.address)?.check()?;
    }
    Ok((server, display, connection))
}

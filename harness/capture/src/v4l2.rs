//! Asks a V4L2 card what `v4l2src` does not tell, or tells too late: whether it has a signal, and of what kind.
//!
//! The structures and numbers are those of `linux/videodev2.h`.
#![allow(unsafe_code)]

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Once;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::ioctl::{self, Opcode, Updater, opcode};
use tenfoot_core::Size;

const QUERYCAP: Opcode = opcode::read::<Capability>(b'V', 0);
const REQBUFS: Opcode = opcode::read_write::<RequestBuffers>(b'V', 8);
const ENUMINPUT: Opcode = opcode::read_write::<Input>(b'V', 26);
const G_INPUT: Opcode = opcode::read::<u32>(b'V', 38);
const S_DV_TIMINGS: Opcode = opcode::read_write::<Timings>(b'V', 87);
const QUERY_DV_TIMINGS: Opcode = opcode::read::<Timings>(b'V', 99);

/// Each capability to capture video, in one plane or in several, and its type of buffer.
const CAPTURE_TYPES: [(u32, u32); 2] = [(0x1, 1), (0x1000, 9)];
const MEMORY_MMAP: u32 = 1;
const INPUT_HAS_DV_TIMINGS: u32 = 0x2;
/// No power, no signal, no horizontal lock and no synchronization.
const INPUT_HAS_NO_PICTURE: u32 = 0x1 | 0x2 | 0x100 | 0x1_0000;

#[repr(C)]
#[derive(Default)]
struct Capability {
    _names_and_version: [u32; 21],
    _of_all_nodes: u32,
    of_this_node: u32,
    _reserved: [u32; 3],
}

#[repr(C)]
#[derive(Default)]
struct RequestBuffers {
    count: u32,
    kind: u32,
    memory: u32,
    _reserved: [u32; 2],
}

#[repr(C)]
#[derive(Default)]
struct Input {
    index: u32,
    _name_type_audio_and_tuner: [u32; 11],
    _standards: u64,
    status: u32,
    capabilities: u32,
    _reserved: [u32; 3],
}

/// The video mode that an HDMI or SDI receiver has measured.
#[repr(C, packed)]
#[derive(Clone, Copy, Default)]
pub struct Timings {
    _kind: u32,
    width: u32,
    height: u32,
    interlaced: u32,
    _polarities: u32,
    pixel_clock: u64,
    horizontal_blanking: [u32; 3],
    vertical_blanking: [u32; 6],
    _rest: [u32; 17],
}

impl Timings {
    pub fn size(self) -> Size {
        Size::new(self.width as usize, self.height as usize)
    }

    pub fn is_interlaced(self) -> bool {
        self.interlaced != 0
    }

    pub fn whole_fps(self) -> u32 {
        let total = |active: u32, blanking: &[u32]| {
            blanking.iter().chain([&active]).map(|&n| f64::from(n)).sum::<f64>()
        };
        let pixels = total(self.width, &{ self.horizontal_blanking })
            * total(self.height, &{ self.vertical_blanking });
        (self.pixel_clock as f64 / pixels).round() as u32
    }
}

/// Two measurements of one signal differ a little.
impl PartialEq for Timings {
    fn eq(&self, other: &Self) -> bool {
        let mode = |timings: &Self| (timings.size(), timings.is_interlaced(), timings.whole_fps());
        mode(self) == mode(other)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    /// The receiver has measured the source, and must be set to match.
    Measured(Timings),
    /// The receiver finds nothing to measure. Many refuse to stream in this state.
    Absent,
    /// The card has modes of its own, as USB cards do, and streams whatever it is sent.
    Unmeasured { present: bool },
}

pub struct Node {
    path: PathBuf,
    file: File,
    buffer_type: u32,
}

pub enum Unusable {
    NotCapture,
    System(Errno),
}

impl Node {
    pub fn open(path: &Path) -> Result<Self, Unusable> {
        let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(path, flags, Mode::empty()).map_err(Unusable::System)?);
        let abilities =
            ask::<QUERYCAP, _>(&file, Capability::default()).map_or(0, |found| found.of_this_node);
        let (_, buffer_type) = *CAPTURE_TYPES
            .iter()
            .find(|(ability, _)| abilities & ability != 0)
            .ok_or(Unusable::NotCapture)?;
        Ok(Self { path: path.into(), file, buffer_type })
    }

    /// Opens a card that nobody else is capturing from, so that their settings are never disturbed.
    pub fn open_idle(path: &Path) -> Result<Self, String> {
        let node = Self::open(path).map_err(|why| why.explain(path))?;
        let none =
            RequestBuffers { count: 0, kind: node.buffer_type, memory: MEMORY_MMAP, _reserved: [0; 2] };
        match ask::<REQBUFS, _>(&node.file, none) {
            Err(Errno::BUSY) => Err(node.explain(Errno::BUSY)),
            _ => Ok(node),
        }
    }

    pub fn signal(&self) -> Result<Signal, String> {
        let input = ask::<G_INPUT, _>(&self.file, 0)
            .and_then(|index| ask::<ENUMINPUT, _>(&self.file, Input { index, ..Input::default() }));
        let input = match input {
            Err(Errno::NODEV) => return Err(self.explain(Errno::NODEV)),
            // Not every driver describes its inputs.
            input => input.unwrap_or_default(),
        };
        let unmeasured = Signal::Unmeasured { present: input.status & INPUT_HAS_NO_PICTURE == 0 };
        if input.capabilities & INPUT_HAS_DV_TIMINGS == 0 {
            return Ok(unmeasured);
        }
        match ask::<QUERY_DV_TIMINGS, _>(&self.file, Timings::default()) {
            Ok(timings) => Ok(Signal::Measured(timings)),
            Err(Errno::NOLINK | Errno::NOLCK | Errno::RANGE) => Ok(Signal::Absent),
            Err(Errno::NODEV) => Err(self.explain(Errno::NODEV)),
            Err(_) => Ok(unmeasured),
        }
    }

    /// Until this is done, the card lists the modes of its previous source.
    pub fn lock_on(&self, timings: Timings) {
        // A receiver that follows its source by itself refuses this, and works all the same.
        let _ = ask::<S_DV_TIMINGS, _>(&self.file, timings);
    }

    fn explain(&self, errno: Errno) -> String {
        Unusable::System(errno).explain(&self.path)
    }
}

impl Unusable {
    fn explain(&self, path: &Path) -> String {
        let path = path.display();
        match *self {
            Self::NotCapture => format!("{path} does not capture video: `tenfoot doctor` lists the cards"),
            Self::System(Errno::NOENT | Errno::NODEV | Errno::NXIO) => {
                format!("there is no card at {path}: plug it in, or see which `tenfoot doctor` lists")
            }
            Self::System(Errno::ACCESS) => format!("this user may not open {path}: join the `video` group"),
            Self::System(Errno::BUSY) => format!(
                "another program is capturing from {path}: stop it, or share the card with `tenfoot serve`"
            ),
            Self::System(errno) => format!("cannot open {path}: {errno}"),
        }
    }
}

/// GStreamer 1.22.0 leaks its pool of buffers whenever it stops a card without draining it. That costs
/// descriptors at each reboot of the box, and keeps a replugged card from getting its old name back.
pub fn avoid_leaking_pools() {
    static ONCE: Once = Once::new();
    // SAFETY: `v4l2src` has no other switch. The variable is added once, before any pipeline reads it, and
    // the process is no worse off than when Python's `os.environ` is set.
    ONCE.call_once(|| unsafe { std::env::set_var("GST_V4L2_FORCE_DRAIN", "1") });
}

/// `T` is plain integers, with no pointers.
fn ask<const REQUEST: Opcode, T>(file: &File, mut value: T) -> Result<T, Errno> {
    const {
        assert!(
            REQUEST == opcode::read::<T>(b'V', REQUEST as u8)
                || REQUEST == opcode::read_write::<T>(b'V', REQUEST as u8)
        )
    };
    // SAFETY: the kernel touches only as many bytes as the request names, which is the size of `T`.
    rustix::io::retry_on_intr(|| unsafe { ioctl::ioctl(file, Updater::<REQUEST, T>::new(&mut value)) })?;
    Ok(value)
}

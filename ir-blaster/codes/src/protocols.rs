//! The well-known protocols, in IRP notation: `A` is the address, `C` the command and `T` the toggle.

use irp::{Irp, Vartable};
use tenfoot_core::{Error, NameKind};

use crate::Signal;
use crate::signal::USUAL_DUTY_PERCENT;

pub struct Protocol {
    pub name: &'static str,
    address_bits: u32,
    command_bits: u32,
    carrier_khz: u32,
    /// The rest of the IRP's general part, and its bits.
    timing: &'static str,
    stream: &'static str,
}

const NEC: (u32, &str) = (38, "564}<1,-1|1,-3>");
const RC5: (u32, &str) = (36, "msb,889}<1,-1|-1,1>");
const RC6: (u32, &str) = (36, "msb,444}<-1,1|1,-1>");
const SONY: (u32, &str) = (40, "600}<1,-1|2,-1>");
const KASEIKYO: (u32, &str) = (37, "432}<1,-1|1,-3>");
const RC_MM: (u32, &str) = (36, "msb}<166,-277|166,-444|166,-611|166,-777>");

const fn protocol(
    name: &'static str,
    (address_bits, command_bits): (u32, u32),
    (carrier_khz, timing): (u32, &'static str),
    stream: &'static str,
) -> Protocol {
    Protocol { name, address_bits, command_bits, carrier_khz, timing, stream }
}

/// Where one signal fits several, learning takes the first.
#[rustfmt::skip]
pub const PROTOCOLS: &[Protocol] = &[
    protocol("nec", (8, 8), NEC, "(16,-8,A:8,~A:8,C:8,~C:8,1,^108m,(16,-4,1,^108m)*)"),
    protocol("necx", (16, 8), NEC, "(16,-8,A:16,C:8,~C:8,1,^108m,(16,-4,1,^108m)*)"),
    protocol("nec32", (16, 16), NEC, "(16,-8,A:16,C:16,1,^108m,(16,-4,1,^108m)*)"),
    protocol("nec2", (16, 8), NEC, "(16,-8,A:16,C:8,~C:8,1,^108m)*"),
    protocol("nec42", (13, 8), NEC, "(16,-8,A:13,~A:13,C:8,~C:8,1,-42,(16,-4,1,^108m)*)"),
    protocol("sanyo", (13, 8), NEC, "(16,-8,A:13,~A:13,C:8,~C:8,1,-42,(16,-8,1,-165)*)"),
    protocol("nec42ext", (26, 16), NEC, "(16,-8,A:26,C:16,1,-42,(16,-4,1,^108m)*)"),
    protocol("samsung32", (8, 8), NEC, "(8,-8,A:8,A:8,C:8,~C:8,1,^108m)*"),
    protocol("necx2", (16, 8), NEC, "(8,-8,A:16,C:8,~C:8,1,^108m)*"),
    protocol("pioneer", (8, 8), (40, "}<500,-500|500,-1500>"),
        "((8500,-4225,A:8,~A:8,C:8,~C:8,500,-26m)2,(8500,-4225,A:8,~A:8,C:8,~C:8,500,-26m)*)"),
    protocol("rc5", (5, 7), RC5, "(1,~C:1:6,T:1,A:5,C:6,^114m)*"),
    protocol("rc5x_20", (5, 13), RC5, "(1,~C:1:12,T:1,A:5,-4,C:12,^114m)*"),
    protocol("rc5_sz", (7, 6), RC5, "(1,A:1:6,T:1,A:6,C:6,^114m)*"),
    protocol("rc6", (8, 8), RC6, "(6,-2,1:1,0:3,<-2,2|2,-2>(T:1),A:8,C:8,^107m)*"),
    // In mode 6 the long bit is no toggle: it picks 6A or 6B. Three makers toggle a bit of the data instead.
    protocol("rc6_6a_20", (12, 8), RC6, "(6,-2,1:1,6:3,-2,2,A:12,C:8,^107m)*"),
    protocol("rc6_6a_24", (16, 8), RC6, "(6,-2,1:1,6:3,-2,2,A:16,C:8,^107m)*"),
    protocol("rc6_mce", (0, 15), RC6, "(6,-2,1:1,6:3,-2,2,0x800F:16,T:1,C:15,^107m)*"),
    protocol("rc6_zotac", (0, 15), RC6, "(6,-2,1:1,6:3,-2,2,0x8034:16,T:1,C:15,^107m)*"),
    protocol("rc6_kathrein", (0, 15), RC6, "(6,-2,1:1,6:3,-2,2,0x8046:16,T:1,C:15,^107m)*"),
    protocol("rc6_6a_32", (16, 16), RC6, "(6,-2,1:1,6:3,-2,2,A:16,C:16,^107m)*"),
    // Sony's devices want three frames.
    protocol("sony12", (5, 7), SONY, "((4,-1,C:7,A:5,^45m)3,(4,-1,C:7,A:5,^45m)*)"),
    protocol("sony15", (8, 7), SONY, "((4,-1,C:7,A:8,^45m)3,(4,-1,C:7,A:8,^45m)*)"),
    protocol("sony20", (13, 7), SONY, "((4,-1,C:7,A:13,^45m)3,(4,-1,C:7,A:13,^45m)*)"),
    protocol("jvc", (8, 8), (38, "526}<1,-1|1,-3>"), "(16,-8,A:8,C:8,1,^59m,(A:8,C:8,1,^46m)*)"),
    protocol("sharp", (5, 8), (38, "}<320,-680|320,-1680>"), "(A:5,C:8,1:2,320,-40m,A:5,~C:8,2:2,320,-40m)*"),
    protocol("panasonic", (16, 8), KASEIKYO, "(8,-4,2:8,32:8,A:16,C:8,(A:8^A:8:8^C):8,1,-173)*"),
    // The address has two bits of id, the maker's 16 and two genres of 4, as Flipper packs them.
    protocol("kaseikyo", (26, 10), KASEIKYO,
        "(8,-4,A:16:8,P:4,A:4:4,A:4,C:10,A:2:24,(P^(A:4:4*16)^A:4^(C:4*16)^C:6:4^(A:2:24*64)):8,1,-173)*\
         {P=A:4:8^A:4:12^A:4:16^A:4:20}"),
    protocol("rca", (4, 8), (38, "500}<1,-2|1,-4>"), "(8,-8,A:4,C:8,~A:4,~C:8,1,-16)*"),
    protocol("rc_mm_12", (4, 8), RC_MM, "(416,-277,A:4,C:8,166,-27778)*"),
    protocol("rc_mm_24", (16, 8), RC_MM, "(416,-277,A:16,C:8,166,-27778)*"),
    protocol("rc_mm_32", (24, 8), RC_MM, "(416,-277,A:24,C:8,166,-27778)*"),
];

const OTHER_NAMES: [(&str, &str); 8] = [
    ("necext", "nec32"),
    ("samsung", "samsung32"),
    ("rc6_0", "rc6"),
    ("mce", "rc6_mce"),
    ("sirc", "sony12"),
    ("sirc15", "sony15"),
    ("sirc20", "sony20"),
    ("nec1", "nec"),
];

/// A protocol's name without its case and punctuation, which every program writes in its own way.
pub fn plain(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}

impl Protocol {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let wanted = plain(name);
        let other = OTHER_NAMES.iter().find(|(other, _)| plain(other) == wanted);
        let wanted = other.map_or(wanted, |(_, name)| plain(name));
        let unknown = || Error::unknown(NameKind::Protocol, name, PROTOCOLS.iter().map(|known| known.name));
        PROTOCOLS.iter().find(|known| plain(known.name) == wanted).ok_or_else(|| unknown().to_string())
    }

    pub fn irp(&self) -> Result<Irp, String> {
        let separator = if self.timing.starts_with('}') { "" } else { "," };
        let (most_address, most_command) = ((1u64 << self.address_bits) - 1, (1u64 << self.command_bits) - 1);
        Irp::parse(&format!(
            "{{{}k{separator}{}{}[A:0..{most_address}=0,C:0..{most_command},T:0..1=0]",
            self.carrier_khz, self.timing, self.stream
        ))
    }

    pub fn command(&'static self, address: u64, command: u64) -> Result<Command, String> {
        for (what, value, bits) in
            [("address", address, self.address_bits), ("command", command, self.command_bits)]
        {
            if value >> bits != 0 {
                return Err(format!("{}'s {what} has {bits} bits, so it cannot be {value:#x}", self.name));
            }
        }
        Ok(Command { protocol: self, address, command })
    }
}

#[derive(Clone, Copy)]
pub struct Command {
    pub protocol: &'static Protocol,
    pub address: u64,
    pub command: u64,
}

impl Command {
    pub fn new(protocol: &str, address: u64, command: u64) -> Result<Self, String> {
        Protocol::named(protocol)?.command(address, command)
    }

    pub fn signal(&self, toggled: bool) -> Result<Signal, String> {
        let irp = self.protocol.irp()?;
        let mut values = Vartable::new();
        for (name, value) in [("A", self.address), ("C", self.command), ("T", toggled.into())] {
            values.set(name.into(), value as i64);
        }
        let [first, repeat, _] = irp.encode(values)?.map(FromIterator::from_iter);
        Signal::new(self.protocol.carrier_khz * 1000, USUAL_DUTY_PERCENT, first, repeat)
    }
}

//! The settings of one `begin remote` block.

use crate::signal::USUAL_CARRIER_HZ;
use crate::{number, quoted};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Encoding {
    #[default]
    PulseFirst,
    SpaceFirst,
    Rc5,
    Rc6,
    RcMm,
    Xmp,
    /// One that lircd can only receive.
    ReceiveOnly(&'static str),
}

/// A pulse and a space.
pub type Pair = [u32; 2];

/// The fields have the names that the file gives them.
#[derive(Clone, Default)]
pub struct Timing {
    pub encoding: Encoding,
    pub reverse: bool,
    pub const_length: bool,
    pub no_head_rep: bool,
    pub no_foot_rep: bool,
    pub repeat_header: bool,
    pub bits: u8,
    pub pre_data_bits: u8,
    pub post_data_bits: u8,
    pub pre_data: u64,
    pub post_data: u64,
    pub header: Pair,
    pub zero: Pair,
    pub one: Pair,
    pub two: Pair,
    pub three: Pair,
    pub pre: Pair,
    pub post: Pair,
    pub foot: Pair,
    pub repeat: Pair,
    pub plead: u32,
    pub ptrail: u32,
    pub gap: u32,
    pub repeat_gap: u32,
    pub min_repeat: u32,
    pub frequency: Option<u32>,
    pub duty_cycle: u8,
    /// Counted from 1, at the first bit sent.
    pub toggle_bit: u8,
    pub toggle_bit_mask: u64,
    /// What the remote's first key has under that mask, from which lircd starts its toggling.
    pub first_toggle_bits: u64,
    pub toggle_mask: u64,
    pub repeat_mask: u64,
    pub rc6_mask: u64,
}

/// Settings that matter only to a receiver.
const FOR_RECEIVING: [&str; 10] = [
    "aeps",
    "baud",
    "driver",
    "dyncodes_name",
    "eps",
    "ignore_mask",
    "manual_sort",
    "min_code_repeat",
    "serial_mode",
    "suppress_repeat",
];

impl Timing {
    pub fn set(&mut self, name: &str, values: &[&str]) -> Result<(), String> {
        let [value, ..] = values else { return Err(format!("{} has no value", quoted(name))) };
        let pair = || match values {
            [pulse, space, ..] => Ok([number(pulse, true)?, number(space, true)?]),
            _ => Err(format!("`{name}` needs a pulse and a space")),
        };
        match name {
            "flags" => values.join("|").split('|').try_for_each(|flag| self.flag(&flag.to_uppercase()))?,
            "bits" => self.bits = number(value, true)?,
            "pre_data_bits" => self.pre_data_bits = number(value, true)?,
            "post_data_bits" => self.post_data_bits = number(value, true)?,
            "pre_data" => self.pre_data = number(value, true)?,
            "post_data" => self.post_data = number(value, true)?,
            "header" => self.header = pair()?,
            "zero" => self.zero = pair()?,
            "one" => self.one = pair()?,
            "two" => self.two = pair()?,
            "three" => self.three = pair()?,
            "pre" => self.pre = pair()?,
            "post" => self.post = pair()?,
            "foot" => self.foot = pair()?,
            "repeat" => self.repeat = pair()?,
            "plead" => self.plead = number(value, true)?,
            "ptrail" => self.ptrail = number(value, true)?,
            // Of two gaps, the shorter is sent.
            "gap" if values.len() > 1 => {
                self.gap = pair()?.into_iter().filter(|&gap| gap > 0).min().unwrap_or(0)
            }
            "gap" => self.gap = number(value, true)?,
            "repeat_gap" => self.repeat_gap = number(value, true)?,
            "min_repeat" => self.min_repeat = number(value, true)?,
            "frequency" => self.frequency = Some(number(value, true)?),
            "duty_cycle" => self.duty_cycle = number(value, true)?,
            "toggle_bit" | "repeat_bit" => self.toggle_bit = number(value, true)?,
            "toggle_bit_mask" => self.toggle_bit_mask = number(value, true)?,
            "toggle_mask" => self.toggle_mask = number(value, true)?,
            "repeat_mask" => self.repeat_mask = number(value, true)?,
            "rc6_mask" => self.rc6_mask = number(value, true)?,
            _ if FOR_RECEIVING.contains(&name) => {}
            _ => return Err(format!("a remote has no setting {}", quoted(name))),
        }
        Ok(())
    }

    fn flag(&mut self, flag: &str) -> Result<(), String> {
        match flag {
            "" | "SPACE_ENC" | "RAW_CODES" => {}
            "SPACE_FIRST" => self.encoding = Encoding::SpaceFirst,
            "RC5" | "SHIFT_ENC" => self.encoding = Encoding::Rc5,
            "RC6" => self.encoding = Encoding::Rc6,
            "RCMM" => self.encoding = Encoding::RcMm,
            "XMP" => self.encoding = Encoding::Xmp,
            "GRUNDIG" => self.encoding = Encoding::ReceiveOnly("GRUNDIG"),
            "BO" => self.encoding = Encoding::ReceiveOnly("BO"),
            "SERIAL" => self.encoding = Encoding::ReceiveOnly("SERIAL"),
            "GOLDSTAR" => self.encoding = Encoding::ReceiveOnly("GOLDSTAR"),
            "REVERSE" => self.reverse = true,
            "CONST_LENGTH" => self.const_length = true,
            "NO_HEAD_REP" => self.no_head_rep = true,
            "NO_FOOT_REP" => self.no_foot_rep = true,
            "REPEAT_HEADER" => self.repeat_header = true,
            _ => return Err(format!("there is no flag {}", quoted(flag))),
        }
        Ok(())
    }

    pub fn all_bits(&self) -> u32 {
        [self.pre_data_bits, self.bits, self.post_data_bits].into_iter().map(u32::from).sum()
    }

    pub fn carrier_hz(&self) -> u32 {
        self.frequency.unwrap_or(USUAL_CARRIER_HZ)
    }

    /// Checks the sizes, and turns the old `toggle_bit` into the masks that it stands for.
    pub fn checked(mut self) -> Result<Self, String> {
        if self.bits.max(self.pre_data_bits).max(self.post_data_bits) > 64 {
            return Err("a code has at most 64 bits, and so have its pre_data and post_data".into());
        }
        if self.toggle_bit > 0 {
            let place = self.all_bits().checked_sub(self.toggle_bit.into());
            let mask = place.and_then(|place| 1u64.checked_shl(place)).unwrap_or(0);
            if self.encoding == Encoding::Rc6 && self.rc6_mask == 0 {
                self.rc6_mask = mask;
            }
            if self.toggle_bit_mask == 0 {
                self.toggle_bit_mask = mask;
            }
        }
        Ok(self)
    }
}

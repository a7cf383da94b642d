//! IRDB's tables: `functionname,protocol,device,subdevice,function`.

use std::path::Path;

use tenfoot_core::{Error, Result};

use crate::codes::{Code, Entry, Remote};
use crate::protocols::{Command, plain};
use crate::{number, quoted};

const COLUMNS: [&str; 5] = ["functionname", "protocol", "device", "subdevice", "function"];

pub fn read(path: &Path, text: &str) -> Result<Vec<Remote>> {
    let mut rows = csv::ReaderBuilder::new().flexible(true).trim(csv::Trim::All).from_reader(text.as_bytes());
    let heading = rows.headers().map_err(|cause| Error::config_at(path, Some(1), cause))?;
    let columns = COLUMNS.map(|name| heading.iter().position(|actual| actual.eq_ignore_ascii_case(name)));
    if columns.contains(&None) {
        let problem = format!("the first line must name the columns, with commas: {}", COLUMNS.join(","));
        return Err(Error::config_at(path, Some(1), problem));
    }
    let mut keys = Vec::new();
    for row in rows.records() {
        let row = row.map_err(|cause| Error::config_at(path, None, cause))?;
        if row.iter().all(str::is_empty) {
            continue;
        }
        let line = row.position().map_or(0, |position| position.line() as usize);
        let [name, cells @ ..] =
            columns.map(|column| column.and_then(|column| row.get(column)).unwrap_or_default());
        let code = code(cells).map_err(|problem| Error::config_at(path, Some(line), problem))?;
        keys.push(Entry { name: name.into(), line, code });
    }
    Ok(Remote::whole_file(path, keys))
}

fn code([protocol, device, subdevice, function]: [&str; 4]) -> Result<Code, String> {
    let byte = |text| number::<u8>(text, false).map(u64::from);
    let (device, function) = (byte(device)?, byte(function)?);
    let subdevice = Some(subdevice).filter(|text| !["-1", ""].contains(text)).map(byte).transpose()?;
    let with = |usual: u64| subdevice.unwrap_or(usual) << 8 | device;
    let command = match plain(protocol).as_str() {
        "nec" | "nec1" => Command::new("necx", with(device ^ 0xFF), function),
        "nec2" => Command::new("nec2", with(device ^ 0xFF), function),
        "necx1" | "necx2" => Command::new("necx2", with(device), function),
        "panasonic" => Command::new("panasonic", with(0), function),
        "sony20" => Command::new("sony20", subdevice.unwrap_or(0) << 5 | device, function),
        "mce" if subdevice == Some(15) => Command::new("rc6_mce", 0, device << 8 | function),
        "rc5" | "rc6" | "sony12" | "sony15" | "jvc" | "sharp" | "pioneer" => {
            Command::new(protocol, device, function)
        }
        _ => Err(format!("Tenfoot does not know IRDB's protocol {}", quoted(protocol))),
    };
    Ok(command.map_or_else(Code::Unsendable, Code::Protocol))
}

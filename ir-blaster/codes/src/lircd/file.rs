//! The file's blocks and includes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenfoot_core::{Error, Result, read_foreign_text_file};

use super::{Payload, Timing};
use crate::codes::{Code, Entry, Remote};
use crate::{number, quoted};

const MOST_FILES: usize = 1000;
const MOST_VALUES_FOR_A_KEY: usize = 64;

/// Remotes come in lircd's order: those with fewer bits first, and raw ones last.
pub fn read(path: &Path, text: &str) -> Result<Vec<Remote>> {
    let mut reader = Reader::default();
    reader.file(path, text)?;
    if !reader.manual_sort {
        reader.remotes.sort_by_key(|(rank, _)| *rank);
    }
    Ok(reader.remotes.into_iter().map(|(_, remote)| remote).collect())
}

#[derive(Default)]
struct Reader {
    remotes: Vec<((bool, usize), Remote)>,
    manual_sort: bool,
    /// Each file is read once, so includes can neither loop nor multiply.
    seen: Vec<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Settings,
    Codes,
    RawCodes,
}

#[derive(Default)]
struct Block {
    line: usize,
    section: Section,
    name: Option<String>,
    manual_sort: bool,
    timing: Timing,
    keys: Vec<(String, usize, Payload)>,
}

impl Reader {
    fn file(&mut self, path: &Path, text: &str) -> Result<()> {
        self.seen.extend(path.canonicalize());
        let mut open: Option<Block> = None;
        for (line, text) in (1..).zip(text.lines()) {
            let failed = |problem: String| Error::config_at(path, Some(line), problem);
            let words = words(text, open.as_ref().is_some_and(|block| block.section == Section::Codes));
            let Some((first, rest)) = words.split_first() else { continue };
            let lowered = (first.to_lowercase(), rest.first().map_or_default(|word| word.to_lowercase()));
            match ((lowered.0.as_str(), lowered.1.as_str()), open.take()) {
                (("include", _), None) => self.include(path, line, &rest.join(" "))?,
                (("begin", "remote"), None) => open = Some(Block { line, ..Block::default() }),
                (_, None) => {
                    return Err(failed(format!("expected `begin remote`, not {}", quoted(text.trim()))));
                }
                (("end", "remote"), Some(block)) if block.section == Section::Settings => {
                    self.close(path, block)?
                }
                (lowered, Some(block)) => open.insert(block).take(line, lowered, &words).map_err(failed)?,
            }
        }
        open.map_or(Ok(()), |block| {
            Err(Error::config_at(path, Some(block.line), "this remote has no `end remote`"))
        })
    }

    fn include(&mut self, from: &Path, line: usize, name: &str) -> Result<()> {
        let failed = |problem: &dyn ToString| Error::config_at(from, Some(line), problem.to_string());
        let name = name.trim_matches(['"', '<', '>']);
        let folder = glob::Pattern::escape(&from.parent().unwrap_or(from).to_string_lossy());
        if name.contains("**") {
            return Err(failed(&"an include cannot search a whole tree; use one *"));
        }
        let pattern = Path::new(&folder).join(name);
        let mut found = glob::glob(&pattern.to_string_lossy()).map_err(|cause| failed(&cause))?.peekable();
        if found.peek().is_none() && !name.contains(['*', '?', '[']) {
            return Err(failed(&format!("there is no file {} to include", quoted(name))));
        }
        for path in found {
            let path = path.map_err(|cause| failed(&cause))?;
            if self.seen.len() >= MOST_FILES {
                return Err(failed(&format!("at most {MOST_FILES} files can be included")));
            }
            if !path.canonicalize().is_ok_and(|real| self.seen.contains(&real)) {
                self.file(&path, &read_foreign_text_file(&path)?)?;
            }
        }
        Ok(())
    }

    fn close(&mut self, path: &Path, block: Block) -> Result<()> {
        let failed = |line, problem: &str| Error::config_at(path, Some(line), problem);
        let name = block.name.ok_or_else(|| failed(block.line, "this remote has no `name`"))?;
        let mut timing = block.timing.checked().map_err(|problem| failed(block.line, &problem))?;
        let rank = match block.keys.first() {
            Some((.., Payload::Values(values))) => {
                timing.first_toggle_bits = timing.in_order(values[0], timing.bits) & timing.toggle_bit_mask;
                (false, timing.all_bits() as usize)
            }
            _ => (true, block.keys.len()),
        };
        let timing = Arc::new(timing);
        let entry = |(name, line, payload)| match payload {
            Payload::Raw(durations) if durations.len() % 2 == 0 => {
                Err(failed(line, "a raw code has an odd number of durations, since it ends with a pulse"))
            }
            payload => Ok(Entry { name, line, code: Code::Lircd(timing.clone(), payload) }),
        };
        let keys = block.keys.into_iter().map(entry).collect::<Result<_>>()?;
        self.manual_sort |= block.manual_sort;
        self.remotes.push((rank, Remote { name, path: path.into(), keys }));
        Ok(())
    }
}

/// A line without its comment. Among the codes, an indented `#` with a value is the key of that name.
fn words(line: &str, among_codes: bool) -> Vec<&str> {
    let mut words: Vec<&str> = line.split_whitespace().collect();
    let hash_key = among_codes
        && !line.starts_with('#')
        && matches!(words[..], ["#", value, ..] if value.starts_with("0x") && number::<u64>(value, true).is_ok());
    let comment = words.iter().enumerate().position(|(index, word)| {
        word.starts_with('#') && !(index == 0 && hash_key) && !(index == 1 && words[0] == "name")
    });
    words.truncate(comment.unwrap_or(words.len()));
    words
}

impl Block {
    /// `lowered` is the first two words.
    fn take(&mut self, line: usize, lowered: (&str, &str), words: &[&str]) -> Result<(), String> {
        match (self.section, lowered, words) {
            (Section::Settings, ("begin", "codes"), _) => self.section = Section::Codes,
            (Section::Settings, ("begin", "raw_codes"), _) => self.section = Section::RawCodes,
            (Section::Codes, ("end", "codes"), _) | (Section::RawCodes, ("end", "raw_codes"), _) => {
                self.section = Section::Settings
            }
            (section, ("begin" | "end", "remote" | "codes" | "raw_codes"), _) => {
                let end = ["end remote", "end codes", "end raw_codes"][section as usize];
                return Err(format!("`{}` cannot come before `{end}`", words[..2].join(" ")));
            }
            (Section::Settings, ("name", _), [_, name, ..]) => self.name = Some(name.to_string()),
            (Section::Settings, (setting, value), _) => {
                self.manual_sort |= setting == "manual_sort" && value != "0";
                self.timing.set(setting, &words[1..])?
            }
            (Section::Codes, _, [name, values @ ..])
                if (1..=MOST_VALUES_FOR_A_KEY).contains(&values.len()) =>
            {
                let values = values.iter().map(|value| number(value, true)).collect::<Result<_, _>>()?;
                self.keys.push((name.to_string(), line, Payload::Values(values)));
            }
            (Section::Codes, ..) => {
                return Err(format!("expected a key's name and 1 to {MOST_VALUES_FOR_A_KEY} codes"));
            }
            (Section::RawCodes, ("name", _), [_, name, ..]) => {
                self.keys.push((name.to_string(), line, Payload::Raw(Vec::new())))
            }
            (Section::RawCodes, ..) => {
                let Some((.., Payload::Raw(durations))) = self.keys.last_mut() else {
                    return Err("a raw code starts with `name KEY`".into());
                };
                for word in words {
                    durations.push(number(word, true)?);
                }
            }
        }
        Ok(())
    }
}

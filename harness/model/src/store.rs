//! A model's folder: `model.json`, and two pictures for each screen.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tenfoot_core::{Error, Result, read_long_text_file, replace_file};

use crate::{Back, Id, Model, Ways};

const FILE: &str = "model.json";
const FORMAT: &str = "tenfoot-model";
const VERSION: u32 = 1;
const MOST_MEGABYTES: u64 = 128;
const MOST_ITEMS: usize = 500;

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

impl Model {
    /// Nothing is written until it is saved.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), format: FORMAT.into(), version: VERSION, ..Self::default() }
    }

    pub fn exists(folder: &Path) -> bool {
        folder.join(FILE).symlink_metadata().is_ok()
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let folder = if folder.ends_with(FILE) && folder.is_file() {
            folder.with_file_name("")
        } else {
            folder.into()
        };
        if !Self::exists(&folder) {
            return Err(Error::file(
                &folder,
                "there is no model here; `tenfoot explore --out FOLDER` makes one",
            ));
        }
        let path = folder.join(FILE);
        let text = read_long_text_file(&path, MOST_MEGABYTES)?;
        let damaged = |line, cause: &dyn ToString| {
            Error::config_at(&path, line, format!("this model is damaged: {}", cause.to_string()))
        };
        let broken = |cause: serde_json::Error| damaged(Some(cause.line()), &cause);
        let Header { format, version } = serde_json::from_str(&text).map_err(broken)?;
        if format != FORMAT || version != VERSION {
            let problem =
                format!("this Tenfoot reads {FORMAT} version {VERSION}, not {format:.40} version {version}");
            return Err(Error::config_at(&path, None, problem));
        }
        let model = Self { folder, ..serde_json::from_str(&text).map_err(broken)? };
        let flaw = model.flaw();
        flaw.map_or(Ok(model), |flaw| Err(damaged(None, &flaw)))
    }

    fn flaw(&self) -> Option<String> {
        // Ids become the names of files.
        let is_plain = |id: &Id| {
            (1..=80).contains(&id.len()) && id.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-')
        };
        let opened =
            self.items().flat_map(|(.., item)| item.outcomes()).filter_map(|outcome| outcome.screen());
        let backs = self
            .screens
            .values()
            .filter_map(|screen| if let Some(Back::Opens(id)) = &screen.back { Some(id) } else { None });
        let missing = opened.chain(backs).chain([&self.start]).find(|id| !self.screens.contains_key(*id));
        let odd = self
            .screens
            .keys()
            .find(|id| !is_plain(id))
            .map(|id| format!("{id:?} is no id, which has letters, digits and hyphens"));
        let long = self
            .screens
            .iter()
            .find(|(_, screen)| screen.items.len() > MOST_ITEMS)
            .map(|(id, _)| format!("{id} has more than {MOST_ITEMS} items"));
        odd.or(long).or(missing.map(|id| format!("it has no screen {id:?}")))
    }

    pub fn save(&mut self) -> Result<()> {
        self.name_screens();
        let json = serde_json::to_string_pretty(self).map_err(Error::internal)?;
        replace_file(&self.folder.join(FILE), json + "\n")
    }

    /// Keeps other processes from writing the model for as long as the result is kept.
    pub fn lock(folder: &Path) -> Result<File> {
        let file = File::open(folder.join(".")).map_err(|cause| Error::file(folder, cause))?;
        file.try_lock().map_err(|_| Error::file(folder, "another Tenfoot is writing this model"))?;
        Ok(file)
    }

    pub fn picture(&self, id: &Id) -> PathBuf {
        self.folder.join(format!("screens/{id}.jpg"))
    }

    /// The small picture that is compared.
    pub fn look(&self, id: &Id) -> PathBuf {
        self.folder.join(format!("screens/{id}.look.png"))
    }

    pub(crate) fn copy_pictures(&self, id: &Id, from: &Self, its_id: &Id) -> Result<()> {
        for (source, to) in [(from.picture(its_id), self.picture(id)), (from.look(its_id), self.look(id))] {
            replace_file(&to, std::fs::read(&source).map_err(|cause| Error::file(&source, cause))?)?;
        }
        Ok(())
    }

    /// Saves it without the screens that no way leads to, and then deletes their pictures.
    pub(crate) fn save_pruned(&mut self) -> Result<()> {
        let reached: std::collections::HashSet<Id> = Ways::of(self).order.into_iter().cloned().collect();
        let gone: Vec<_> =
            self.screens.extract_if(.., |id, _| !reached.contains(id)).map(|(id, _)| id).collect();
        for screen in self.screens.values_mut() {
            screen.back.take_if(|back| matches!(back, Back::Opens(id) if !reached.contains(id)));
        }
        self.save()?;
        self.delete_pictures(&gone);
        Ok(())
    }

    /// Deletes the files that are the model's, and no others.
    pub fn delete(&self) -> Result<()> {
        let path = self.folder.join(FILE);
        std::fs::remove_file(&path).map_err(|cause| Error::file(&path, cause))?;
        self.delete_pictures(self.screens.keys());
        Ok(())
    }

    fn delete_pictures<'a>(&self, ids: impl IntoIterator<Item = &'a Id>) {
        for path in ids.into_iter().flat_map(|id| [self.picture(id), self.look(id)]) {
            // One that stays does no harm.
            let _ = std::fs::remove_file(path);
        }
    }
}

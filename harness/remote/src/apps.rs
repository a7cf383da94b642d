use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, NameKind, Result};
use utoipa::ToSchema;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct App {
    pub id: String,
    /// The id again, on devices that do not tell names.
    pub name: String,
}

/// Finds an app by its id, by its name, or by a word of an id that is all it has: "Netflix" in `com.netflix.ninja`.
pub fn find(apps: Vec<App>, wanted: &str) -> Result<App> {
    let plain = |text: &str| text.to_lowercase().replace(char::is_whitespace, "");
    let ways: [&dyn Fn(&App) -> bool; 4] = [
        &|app| app.id == wanted,
        &|app| app.name == wanted,
        &|app| plain(&app.name) == plain(wanted),
        &|app| app.name == app.id && plain(&app.id).split('.').any(|word| word == plain(wanted)),
    ];
    for fits in ways {
        match apps.iter().filter(|app| fits(app)).collect::<Vec<_>>()[..] {
            [] => {}
            [app] => return Ok(app.clone()),
            ref several => {
                let ids: Vec<_> = several.iter().map(|app| app.id.as_str()).collect();
                return Err(Error::invalid(format!(
                    "{wanted:?} could be several apps; use an id: {}",
                    ids.join(", ")
                )));
            }
        }
    }
    Err(Error::unknown(NameKind::App, wanted, apps.iter().map(|app| &app.name)))
}

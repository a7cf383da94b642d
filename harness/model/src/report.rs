//! A diff as text, as JUnit and as one web page.

use std::fmt::{self, Display};

use base64::Engine;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use tenfoot_core::{Error, Region, Result};

use crate::diff::Place;
use crate::{Change, ChangeKind, Diff, Model};

/// Past this many screens, the page has no more pictures, so that it still opens.
const MOST_PICTURED: usize = 200;
const MOST_NAMED: usize = 20;

impl Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::ScreenAdded | Self::ItemAdded => "added",
            Self::ScreenRemoved | Self::ItemRemoved => "removed",
            Self::ScreenRenamed | Self::ItemRenamed => "renamed",
            Self::ItemMoved => "moved",
            Self::LeadsElsewhere => "elsewhere",
            Self::Slower => "slower",
            Self::Visual => "visual",
        })
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}  {:9}  {:?}: {}", self.id, self.kind, self.screen, self.text)
    }
}

impl Display for Diff<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.changes.iter().try_for_each(|change| writeln!(f, "{change}"))?;
        self.remarks().iter().try_for_each(|remark| writeln!(f, "{remark}"))?;
        f.write_str(&self.summary())
    }
}

/// Such as `RIGHT ×3, OK`.
fn presses(keys: &[String]) -> String {
    let run = |run: &[String]| {
        let key = run[0].trim_start_matches("KEY_");
        if run.len() > 1 { format!("{key} ×{}", run.len()) } else { key.into() }
    };
    keys.chunk_by(|a, b| a == b).map(run).collect::<Vec<_>>().join(", ")
}

impl Diff<'_> {
    fn summary(&self) -> String {
        let changes = match self.changes.len() {
            0 => "No changes".into(),
            1 => "1 change".into(),
            count => format!("{count} changes"),
        };
        format!("{changes}. Screens compared: {}.", self.compared.len())
    }

    fn remarks(&self) -> Vec<String> {
        let remark = |(what, names): (&str, &Vec<String>)| {
            let listed: Vec<_> = names.iter().take(MOST_NAMED).map(|name| format!("{name:?}")).collect();
            let more = if names.len() > MOST_NAMED {
                format!(" and {} more", names.len() - MOST_NAMED)
            } else {
                String::new()
            };
            (!names.is_empty()).then(|| format!("{what}, so not compared: {}{more}.", listed.join(", ")))
        };
        [
            ("The new crawl did not reach these", &self.not_reached),
            ("The old crawl did not reach these", &self.newly_reached),
        ]
        .into_iter()
        .filter_map(remark)
        .collect()
    }

    /// A failure for each change, and a pass for each screen that has none.
    pub fn junit(&self) -> Result<String> {
        let mut suite = TestSuite::new("tenfoot model diff");
        let mut add = |screen: &str, name: String, status| {
            let mut case = TestCase::new(name, status);
            case.set_classname(screen);
            suite.add_test_case(case);
        };
        for change in &self.changes {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status
                .set_message(&change.text)
                .set_description(format!("{change}\nKeys: {}", presses(&change.keys)));
            add(&change.screen, format!("{} {}", change.kind, change.id), status);
        }
        let changed: std::collections::HashSet<_> =
            self.changes.iter().map(|change| &change.screen).collect();
        self.compared
            .iter()
            .filter(|name| !changed.contains(name))
            .for_each(|name| add(name, "unchanged".into(), TestCaseStatus::success()));
        self.not_reached.iter().for_each(|name| add(name, "not reached".into(), TestCaseStatus::skipped()));
        Report::new("tenfoot").add_test_suite(suite).to_string().map_err(Error::internal)
    }

    pub fn html(&self) -> String {
        let screens = self.changes.chunk_by(|a, b| a.screen == b.screen && a.path == b.path);
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "Tenfoot: " (self.summary()) }
                    style { (PreEscaped(include_str!("report.css"))) }
                }
                body {
                    h1 { (self.summary()) }
                    p.note { "From " code { (self.old.folder.display()) } " to " code { (self.new.folder.display()) } "." }
                    @for remark in self.remarks() { p.note { (remark) } }
                    @for (number, changes) in screens.enumerate() { (self.section(changes, number < MOST_PICTURED)) }
                }
            }
        }
        .into_string()
    }

    fn section(&self, changes: &[Change], has_pictures: bool) -> Markup {
        let first = &changes[0];
        let new = first.new.as_ref().map(|place| &place.screen);
        let old = new.map_or(first.old.as_ref().map(|place| &place.screen), |new| self.pairs.old_of.get(new));
        let marks = |model: &Model, screen: &crate::Id, place: fn(&Change) -> &Option<Place>| {
            let items = changes.iter().filter_map(|change| {
                place(change).as_ref().filter(|place| place.screen == *screen)?.item.as_ref()
            });
            let items = items.filter_map(|label| {
                model.screens[screen].items.iter().find(|item| item.label == *label)?.region
            });
            let boxes = items.map(|[x, y, width, height]| Region::new(x, y, width, height));
            boxes.chain(changes.iter().flat_map(|change| change.regions.clone())).collect::<Vec<_>>()
        };
        html! {
            section {
                h2 { (first.screen) }
                p.note { @if first.path.is_empty() { "The start" } @else { (first.path.join(" › ")) " · " kbd { (presses(&first.keys)) } } }
                ul { @for change in changes { li { span class=(change.kind) { (change.kind) } (change.text) code { (change.id) } } } }
                @if has_pictures {
                    div.pictures {
                        (figure("Before", old.map(|id| (self.old.picture(id), marks(self.old, id, |change| &change.old)))))
                        (figure("After", new.map(|id| (self.new.picture(id), marks(self.new, id, |change| &change.new)))))
                    }
                }
            }
        }
    }
}

fn figure(caption: &str, picture: Option<(std::path::PathBuf, Vec<Region>)>) -> Markup {
    let picture = picture.and_then(|(path, marks)| {
        let bytes = std::fs::read(path).ok()?;
        Some((
            tenfoot_vision::files::decode(&bytes).ok()?.size(),
            base64::engine::general_purpose::STANDARD.encode(bytes),
            marks,
        ))
    });
    html! {
        figure {
            figcaption { (caption) }
            @if let Some((size, data, marks)) = picture {
                svg viewBox={ "0 0 " (size.width) " " (size.height) } role="img" aria-label=(caption) {
                    image width=(size.width) height=(size.height) href={ "data:image/jpeg;base64," (data) } {}
                    @for at in marks { rect x=(at.x) y=(at.y) width=(at.width) height=(at.height) rx="8" {} }
                }
            } @else {
                div.absent { "Not there" }
            }
        }
    }
}

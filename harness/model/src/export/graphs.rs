use std::fmt::Write;

use serde_json::json;

use super::{Names, words};
use crate::{Back, Id, Kind, Model, Ways};

/// Each way between two screens: from where, by which key, on which item, to where.
fn transitions(model: &Model) -> Vec<(&Id, &'static str, &str, &Id)> {
    let opened = model.items().flat_map(|(from, _, item)| {
        item.outcomes()
            .zip(["KEY_OK", "focus"])
            .filter_map(move |(outcome, key)| Some((from, key, item.label.as_str(), outcome.screen()?)))
    });
    opened.collect()
}

/// Back leads to the screen before, unless it was seen to do otherwise, so that a walk is never stuck.
pub fn graphwalker(model: &Model) -> String {
    let (ways, names) = (Ways::of(model), Names::of_screens(model, |words| format!("v_{}", words.join("_"))));
    let backs = ways.order.iter().filter_map(|&from| {
        let (screen, hop) = (&model.screens[from], ways.last_hop(from)?);
        Some(match &screen.back {
            _ if screen.kind == Kind::Tab => (from, "focus", hop.item.label.as_str(), hop.from),
            Some(Back::Opens(to)) => (from, "KEY_BACK", "", to),
            Some(Back::Nothing) => (from, "KEY_HOME", "", &model.start),
            _ => (from, "KEY_BACK", "", hop.from),
        })
    });
    let mut taken = Names::default();
    let edge = |(from, key, label, to): (&Id, &str, &str, &Id)| {
        let name = taken.take(format!(
            "e{}_{}",
            &names[from][1..],
            words(&format!("{} {label}", key.trim_start_matches("KEY_"))).join("_")
        ));
        json!({"id": name, "name": name, "sourceVertexId": from, "targetVertexId": to, "properties": {"key": key, "label": label}})
    };
    let vertex =
        |id: &&Id| json!({"id": id, "name": names[id], "properties": {"screen": model.screens[*id].name}});
    let graph = json!({
        "name": "Screens",
        "id": "screens",
        "generator": "random(edge_coverage(100))",
        "startElementId": model.start,
        "vertices": ways.order.iter().map(vertex).collect::<Vec<_>>(),
        "edges": transitions(model).into_iter().chain(backs).map(edge).collect::<Vec<_>>(),
    });
    format!("{:#}\n", json!({"name": "Screens", "models": [graph]}))
}

pub fn graphviz(model: &Model) -> String {
    let quoted =
        |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"));
    let mut dot = String::from("digraph interface {\n  rankdir=LR\n  node [shape=box]\n");
    for (id, screen) in &model.screens {
        let style = match screen.kind {
            _ if *id == model.start => "bold",
            Kind::Dialog => "rounded",
            Kind::Tab => "dashed",
            _ => "solid",
        };
        let _ = writeln!(dot, "  {} [label={}, style={style}]", quoted(id), quoted(&screen.name));
    }
    for (from, _, label, to) in transitions(model) {
        let _ = writeln!(dot, "  {} -> {} [label={}]", quoted(from), quoted(to), quoted(label));
    }
    dot + "}\n"
}

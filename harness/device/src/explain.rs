//! Failure messages, built from the trace.

use tenfoot_core::clock::Time;
use tenfoot_core::{Event, Happening, KeyAction, Match, TransitionStatus};

/// Says what was last looked for and what was seen, then the last key and any trouble with the video.
///
/// `changed` is whether the screen differs from before that key, if that is known.
pub fn failure(events: &[Event], changed: Option<bool>) -> String {
    let Some((index, mut lines)) = events
        .iter()
        .enumerate()
        .rev()
        .find_map(|(index, event)| observation(event).map(|lines| (index, lines)))
    else {
        let now = events.last().map_or(0.0, |event| event.time);
        return context(events, None, now, changed).join("\n  ");
    };
    // A condition that was polled is explained by the last thing that it looked at.
    if let (Happening::WaitUntil { .. }, [.., looked]) = (&events[index].what, &events[..index])
        && matches!(
            looked.what,
            Happening::Match { .. } | Happening::Ocr { .. } | Happening::MatchText { .. }
        )
    {
        lines.extend(observation(looked).into_iter().flatten());
    }
    let now = events.iter().map(|event| event.time).fold(events[index].time, f64::max);
    lines.extend(context(events, events[index].device.as_deref(), now, changed));
    lines.join("\n  ")
}

fn observation(event: &Event) -> Option<Vec<String>> {
    let on = event.device.as_ref().map_or_default(|device| format!(" on {device}"));
    Some(match &event.what {
        Happening::Match { image, result } if result.matched => {
            vec![format!("{image:?} was found{on} at {}.", result.region)]
        }
        Happening::Match { image, result } => vec![format!("{image:?} was not found{on}."), nearest(result)],
        Happening::Ocr { region, text } => vec![format!("Read {text:?}{on} in {region}.")],
        Happening::MatchText { text, region: Some(region) } => {
            vec![format!("The text {text:?} was found{on} at {region}.")]
        }
        Happening::MatchText { text, .. } => vec![format!("The text {text:?} was not found{on}.")],
        Happening::WaitForMotion { region: Some(region), .. } => {
            vec![format!("There was motion{on} in {region}.")]
        }
        Happening::WaitForMotion { timeout_secs, frames_seen, .. } => {
            vec![format!(
                "There was too little motion{on} within {timeout_secs} s ({} compared).",
                count(*frames_seen, "frame")
            )]
        }
        Happening::WaitForMatch { image, found: true, result, .. } => {
            vec![format!("{image:?} appeared{on} at {}.", result.region)]
        }
        Happening::WaitForMatch { image, timeout_secs, consecutive_matches, result, frames_seen, .. } => {
            vec![
                format!(
                    "{image:?} did not appear{on} within {timeout_secs} s ({} searched).",
                    count(*frames_seen, "frame")
                ),
                match result.matched {
                    true => format!(
                        "It was at {} at the end, but not for {consecutive_matches} frames in a row.",
                        result.region
                    ),
                    false => nearest(result),
                },
            ]
        }
        Happening::WaitForTransition { timeout_secs, status, frames_seen, frames_lost, .. } => {
            let what = match status {
                TransitionStatus::StartTimeout => format!("did not change within {timeout_secs} s"),
                TransitionStatus::StableTimeout => format!("was still changing after {timeout_secs} s"),
                TransitionStatus::Complete => "settled".into(),
            };
            let lost = if *frames_lost > 0 { format!(", {frames_lost} lost") } else { String::new() };
            vec![format!("The screen{on} {what} ({} compared{lost}).", count(*frames_seen, "frame"))]
        }
        Happening::WaitUntil { condition, timeout_secs, satisfied: false } => {
            vec![format!("Waited {timeout_secs} s in vain for: {condition}")]
        }
        _ => return None,
    })
}

/// Why the best place does not count.
pub fn nearest(result: &Match) -> String {
    let reason = match result.differing_pixels {
        Some(1) => "rejected because 1 pixel differs".into(),
        Some(pixels) => format!("rejected because {pixels} pixels differ"),
        None => "which is below the threshold".into(),
    };
    // Rounding up could show a score that seems to pass.
    format!("Nearest: {}, score {:.3}, {reason}.", result.region, (result.score * 1000.0).floor() / 1000.0)
}

fn context(events: &[Event], device: Option<&str>, now: Time, changed: Option<bool>) -> Vec<String> {
    let ours = || events.iter().rev().filter(|event| device.is_none() || event.device.as_deref() == device);
    let ago = |event: &Event| format!("{:.1} s earlier", (now - event.time).max(0.0));
    let key = ours().find_map(|event| {
        let Happening::Key { key, action, .. } = &event.what else { return None };
        let held = if *action == KeyAction::Down { " (held)" } else { "" };
        let effect = match changed {
            Some(true) => "; the screen changed after it",
            Some(false) => "; the screen is as it was before it",
            None => "",
        };
        Some(format!("Last key: {key}{held}, {}{effect}.", ago(event)))
    });
    let signal = ours().find_map(|event| match event.what {
        Happening::SignalLost => Some(format!("The box has sent no signal since {}.", ago(event))),
        Happening::SignalRecovered => Some(format!("The box's signal came back {}.", ago(event))),
        _ => None,
    });
    let capture = ours().find_map(|event| match &event.what {
        Happening::CaptureFailed { cause } => Some(format!("The capture failed {}: {cause}.", ago(event))),
        _ => None,
    });
    [key, signal, capture].into_iter().flatten().collect()
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

//! Whether text that was read is the label that someone means.

/// How well a reading fits a label. The better come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Equal but for case, spacing and punctuation.
    Exact,
    /// Equal but for letters that look alike, such as O and 0, or for being cut off by an ellipsis.
    LookAlike,
    /// One letter of a long word is wrong, which may be a slip or another word.
    Near,
}

/// Lower-case letters and digits only. A plus is kept, since it often tells two services apart.
pub fn folded(text: &str) -> String {
    let kept: String = text.to_lowercase().chars().filter(|&c| c.is_alphanumeric() || c == '+').collect();
    if kept.is_empty() { text.trim().into() } else { kept }
}

/// Folded, with each set of look-alikes made one, and accents dropped.
pub fn skeleton(text: &str) -> String {
    const ALIKE: [(&str, char); 10] = [
        ("1iíìîï|!", 'l'),
        ("0óòôöõø", 'o'),
        ("5", 's'),
        ("8", 'b'),
        ("áàâäãå", 'a'),
        ("éèêë", 'e'),
        ("úùûü", 'u'),
        ("ç", 'c'),
        ("ñ", 'n'),
        ("ý", 'y'),
    ];
    let plain = |c: char| ALIKE.iter().find(|(set, _)| set.contains(c)).map_or(c, |(_, plain)| *plain);
    folded(&text.replace('|', "l"))
        .chars()
        .map(plain)
        .collect::<String>()
        .replace("rn", "m")
        .replace("vv", "w")
}

pub fn fit(read: &str, wanted: &str) -> Option<Fit> {
    let cut_off = read.trim_end().strip_suffix("..").or(read.trim_end().strip_suffix('…')).map(skeleton);
    if folded(read) == folded(wanted) {
        Some(Fit::Exact)
    } else if skeleton(read) == skeleton(wanted)
        || cut_off.is_some_and(|start| start.len() >= 8 && skeleton(wanted).starts_with(&start))
    {
        Some(Fit::LookAlike)
    } else {
        is_near(read, wanted).then_some(Fit::Near)
    }
}

/// Short words and numbers must be right, so "Lock" is never "Unlock", nor "Channel 101" "Channel 102".
fn is_near(read: &str, wanted: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric() && c != '+')
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect()
    };
    let (read, wanted) = (words(read), words(wanted));
    let slips = |(read, wanted): (&String, &String)| {
        let may_slip =
            wanted.chars().count() >= 5 && wanted.chars().chain(read.chars()).all(char::is_alphabetic);
        match strsim::osa_distance(&skeleton(read), &skeleton(wanted)) {
            0 => Some(0),
            1 if may_slip => Some(1),
            _ => None,
        }
    };
    let allowed = 1 + wanted.len() / 4;
    read.len() == wanted.len()
        && read.iter().zip(&wanted).map(slips).sum::<Option<usize>>().is_some_and(|slips| slips <= allowed)
}

/// Whether two readings may be of the same text.
pub fn same_reading(one: &str, other: &str) -> bool {
    one == other || (one.len().abs_diff(other.len()) <= 4 && skeleton(one) == skeleton(other))
}

/// Whether a run of whole words in `read` is `wanted`.
pub fn contains(read: &str, wanted: &str) -> bool {
    let words: Vec<_> = read.split_whitespace().collect();
    let longest = wanted.split_whitespace().count() + 2;
    let mut runs = (1..=longest).flat_map(|length| words.windows(length));
    runs.any(|run| fit(&run.join(" "), wanted).is_some_and(|fit| fit <= Fit::LookAlike))
}

/// The texts without repeats, from the most like `wanted`.
pub fn nearest_first(texts: impl IntoIterator<Item = String>, wanted: &str) -> Vec<String> {
    let wanted = folded(wanted);
    let mut seen = std::collections::HashSet::new();
    let mut texts: Vec<_> = texts.into_iter().filter(|text| seen.insert(folded(text))).collect();
    let unlikeness = |text: &String| {
        let text: String = folded(text).chars().take(100).collect();
        -((strsim::jaro_winkler(&text, &wanted) + strsim::normalized_damerau_levenshtein(&text, &wanted))
            * 1000.0) as i32
    };
    texts.sort_by_cached_key(unlikeness);
    texts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_allowed_and_other_labels_are_not() {
        for (read, wanted, expected) in [
            ("Add-ons", "add ons", Some(Fit::Exact)),
            ("BBC iPIayer", "BBC iPlayer", Some(Fit::LookAlike)),
            ("Intemet", "Internet", Some(Fit::LookAlike)),
            ("Holiday of My Li...", "Holiday of My Lifetime", Some(Fit::LookAlike)),
            ("Netwerk", "Network", Some(Fit::Near)),
            ("Unlock all channels", "Lock all channels", None),
            ("Channel 102", "Channel 101", None),
            ("Sign in", "Sign on", None),
            ("Disney+", "Disney", None),
            ("Disconnected", "Connected", None),
        ] {
            assert_eq!(fit(read, wanted), expected, "{read} for {wanted}");
        }
        assert!(contains("Status: Connected", "connected") && !contains("Disconnected", "Connected"));
    }
}

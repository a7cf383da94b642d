//! Any bytes, as a code file or as a receiver's durations, give an error or a sound signal.

#![no_main]

use std::path::Path;

use tenfoot_ir::{Codes, Learned, USUAL_CARRIER_HZ};

fn check(text: &str) {
    let Ok(codes) = Codes::parse(Path::new("/nonexistent/remote"), text) else { return };
    for key in codes.keys().take(8).filter_map(|key| key.parse().ok()) {
        codes.rivals(&key);
        if let Ok(signal) = codes.signal(&key, text.len() % 2 == 0) {
            for part in [signal.first, signal.repeat] {
                assert!(!part.is_empty() && part.len() % 2 == 0 && !part.contains(&0));
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if let [0xFF, 0xFE, 0xFD, samples @ ..] = bytes {
        let seen: Vec<u32> = samples.iter().map(|&sample| 1 + 100 * u32::from(sample)).collect();
        Learned::recognise(&seen, USUAL_CARRIER_HZ).inspect(|learned| check(&format!("KEY: {learned}")));
    // An include with a path could read this machine's files.
    } else if !(text.to_lowercase().contains("include") && text.contains('/')) {
        check(&text);
    }
});

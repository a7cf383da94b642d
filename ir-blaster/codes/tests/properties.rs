use std::path::Path;

use tenfoot_ir::{Codes, Learned, Signal, USUAL_CARRIER_HZ};

fn signal(line: &str, toggled: bool) -> Signal {
    let codes = Codes::parse(Path::new("test.codes"), &format!("KEY: {line}")).expect(line);
    codes.signal(&"key".parse().expect("a key"), toggled).expect(line)
}

/// What a demodulating receiver makes of a held key: pulses come out longer, and everything jitters.
fn received(signal: &Signal, repeats: u32, random: &mut fastrand::Rng) -> Vec<u32> {
    let stretch = random.i32(0..=60);
    let bias = [stretch, -stretch].into_iter().cycle();
    let seen = signal.with_repeats(repeats).zip(bias);
    let mut seen: Vec<_> =
        seen.map(|(micros, bias)| micros.saturating_add_signed(bias + random.i32(-25..=25))).collect();
    seen.pop();
    seen
}

#[test]
fn a_learned_key_sends_what_the_remote_sent() {
    let protocols = [
        ("nec", 8, 8),
        ("necx", 16, 8),
        ("nec32", 16, 16),
        ("nec2", 16, 8),
        ("nec42", 13, 8),
        ("samsung32", 8, 8),
        ("rc5", 5, 7),
        ("rc5x_20", 5, 13),
        ("rc6", 8, 8),
        ("rc6_mce", 0, 15),
        ("rc6_6a_24", 16, 8),
        ("sony12", 5, 7),
        ("sony15", 8, 7),
        ("sony20", 13, 7),
        ("jvc", 8, 8),
        ("panasonic", 16, 8),
        ("rca", 4, 8),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for (name, address_bits, command_bits) in protocols {
        for _ in 0..10 {
            let line =
                format!("{name} {} {}", random.u64(..1 << address_bits), random.u64(..1 << command_bits));
            let seen = received(&signal(&line, random.bool()), 3, &mut random);
            let learned = Learned::recognise(&seen, USUAL_CARRIER_HZ).expect(&line).to_string();
            for toggled in [false, true] {
                assert_eq!(
                    signal(&learned, toggled),
                    signal(&line, toggled),
                    "{line} was learned as {learned}"
                );
            }
        }
    }
}

#[test]
fn an_unknown_protocol_keeps_its_timings_and_its_repeat() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..50 {
        let mut frame = |pairs| {
            let durations = (0..2 * pairs - 1).map(|_| 400 * random.u32(1..=12));
            durations.chain([30_000]).collect::<Vec<_>>()
        };
        let (first, repeat) = (frame(20), frame(6));
        let sent = Signal { carrier_hz: USUAL_CARRIER_HZ, duty_percent: 33, first, repeat, least_repeats: 0 };
        let learned = Learned::recognise(&received(&sent, 4, &mut random), USUAL_CARRIER_HZ).expect("a code");
        let learned = signal(&learned.to_string(), false);
        assert_eq!((learned.first.len(), learned.repeat.len()), (40, 12));
        assert!(learned.with_repeats(1).zip(sent.with_repeats(1)).all(|(a, b)| a.abs_diff(b) < 150));
    }
}

#[test]
fn flicker_and_lone_repeat_codes_are_not_keys() {
    for seen in [&[][..], &[200], &[9000, 2250, 560, 96_000, 9000, 2250, 560]] {
        assert!(Learned::recognise(seen, USUAL_CARRIER_HZ).is_none());
    }
}

#[test]
fn a_damaged_file_gives_an_error_or_a_sound_signal() {
    let words = [
        "0",
        "1",
        "64",
        "255",
        "4294967295",
        "0xFFFFFFFFFFFFFFFF",
        "\n",
        "RC6",
        "XMP",
        "#",
        "0000",
        "FFFF",
        "é",
    ];
    let (mut random, mut sent) = (fastrand::Rng::with_seed(3), 0);
    for file in
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").read_dir().expect("samples").flatten()
    {
        let text = std::fs::read_to_string(file.path()).expect("text");
        for _ in 0..1000 {
            let mut parts: Vec<_> = text.split_inclusive([' ', '\n']).map(str::to_owned).collect();
            for _ in 0..random.usize(1..4) {
                let place = random.usize(..parts.len());
                let end = if parts[place].ends_with('\n') { '\n' } else { ' ' };
                parts[place] = format!("{}{end}", words[random.usize(..words.len())]);
            }
            let Ok(codes) = Codes::parse(&file.path(), &parts.concat()) else { continue };
            for signal in codes.keys().filter_map(|key| codes.signal(&key.parse().ok()?, false).ok()) {
                sent += 1;
                for part in [signal.first, signal.repeat] {
                    assert!(
                        !part.is_empty() && part.len() % 2 == 0 && !part.contains(&0),
                        "{}",
                        parts.concat()
                    );
                }
            }
        }
    }
    assert!(sent > 1000);
}

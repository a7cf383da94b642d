//! The box around the interface: its IR receiver, power, faults, and the truth that it tells tests.

use std::collections::VecDeque;

use tenfoot_core::clock::Time;
use tenfoot_core::{Key, KeyAction, Region, Result, seconds};

use crate::firmware::Firmware;
use crate::options::{Faults, Options, within};
use crate::paint::Shape;
use crate::playout::{CHANNELS, MOST_VOLUME_STEPS, Playout, Tuned};
use crate::scene::{self, Animation, Look};
use crate::truth::{DemoCommand, DemoState, ReceivedKey};
use crate::ui::{Button, Ui};

const BOOT_SECS: f64 = 2.0;
const REPEAT_DELAY_SECS: f64 = 0.4;
const REPEAT_INTERVAL_SECS: f64 = 0.1;
const MOST_KEYS_LOGGED: usize = 1000;
/// The screens that can be launched as apps.
const APPS: [&str; 4] = ["guide", "search", "settings", "store"];

pub const KEYS: &[(&str, Button)] = &[
    ("KEY_UP", Button::Up),
    ("KEY_DOWN", Button::Down),
    ("KEY_LEFT", Button::Left),
    ("KEY_RIGHT", Button::Right),
    ("KEY_OK", Button::Ok),
    ("KEY_ENTER", Button::Ok),
    ("KEY_BACK", Button::Back),
    ("KEY_EXIT", Button::Back),
    ("KEY_STOP", Button::Back),
    ("KEY_HOME", Button::Home),
    ("KEY_MENU", Button::Home),
    ("KEY_EPG", Button::Shortcut("guide")),
    ("KEY_SEARCH", Button::Shortcut("search")),
    ("KEY_SETUP", Button::Shortcut("settings")),
    ("KEY_PLAY", Button::Play),
    ("KEY_PAUSE", Button::Pause),
    ("KEY_PLAYPAUSE", Button::PlayPause),
    ("KEY_REWIND", Button::Skip(-60.0)),
    ("KEY_FASTFORWARD", Button::Skip(60.0)),
    ("KEY_POWER", Button::Power),
    ("KEY_0", Button::Digit('0')),
    ("KEY_1", Button::Digit('1')),
    ("KEY_2", Button::Digit('2')),
    ("KEY_3", Button::Digit('3')),
    ("KEY_4", Button::Digit('4')),
    ("KEY_5", Button::Digit('5')),
    ("KEY_6", Button::Digit('6')),
    ("KEY_7", Button::Digit('7')),
    ("KEY_8", Button::Digit('8')),
    ("KEY_9", Button::Digit('9')),
    ("KEY_INFO", Button::Unused),
    ("KEY_MUTE", Button::Mute),
    ("KEY_VOLUMEUP", Button::Volume(1)),
    ("KEY_VOLUMEDOWN", Button::Volume(-1)),
    ("KEY_TV", Button::Channel(0)),
    ("KEY_CHANNELUP", Button::Channel(1)),
    ("KEY_CHANNELDOWN", Button::Channel(-1)),
];

pub enum Showing {
    Scene { scene: Vec<Shape>, noise: f64 },
    NoSignal,
    Unplugged,
}

struct Held {
    name: &'static str,
    button: Button,
    next_repeat: Time,
}

pub struct Machine {
    options: Options,
    ui: Ui,
    animation: Animation,
    random: fastrand::Rng,
    /// Keys that it has yet to act on, and when it will.
    pending: VecDeque<(Time, Button)>,
    held: Option<Held>,
    log: VecDeque<ReceivedKey>,
    /// Infinite in standby.
    off_until: Time,
    pub mains: bool,
    cable: bool,
    card: bool,
    /// The interface as last shown, without the clock or anything else that moves by itself.
    shown: Vec<Shape>,
    changed: Option<(Time, Time)>,
    /// All of the last picture, for a freeze to hold.
    picture: Vec<Shape>,
    playout: Playout,
    last_channel: usize,
}

impl Machine {
    pub fn new(options: Options) -> Result<Self> {
        let mut firmware = Firmware::release(options.firmware)?;
        if let Some(path) = &options.overlay {
            firmware = firmware.with_overlay(path)?;
        }
        if options.content != 0 {
            firmware.shuffle_content(options.content);
        }
        let ui = Ui::new(firmware, options.fixed_focus);
        Ok(Self {
            animation: Animation::at_rest(&ui),
            random: fastrand::Rng::with_seed(options.seed),
            playout: Playout::new(options.faults.audio_offset),
            picture: scene::live::black(),
            last_channel: 1,
            options,
            ui,
            pending: VecDeque::new(),
            held: None,
            log: VecDeque::new(),
            off_until: 0.0,
            mains: true,
            cable: true,
            card: true,
            shown: Vec::new(),
            changed: None,
        })
    }

    pub fn receive(&mut self, action: KeyAction, key: &Key, now: Time) -> Result<()> {
        let button = *key.look_up(KEYS)?;
        let name = KEYS.iter().find(|(name, _)| key.is(name)).map_or("", |(name, _)| name);
        self.advance(now);
        self.held = None;
        if action == KeyAction::Up {
            return Ok(());
        }
        // One draw decides both, so that `double` does not change which keys a seed drops.
        let (draw, Faults { drop, double, lag, .. }) = (self.random.f64(), self.options.faults);
        let dropped = draw < drop;
        let doubled = !dropped && draw >= 1.0 - double;
        if self.log.len() == MOST_KEYS_LOGGED {
            self.log.pop_front();
        }
        self.log.push_back(ReceivedKey { key: name.into(), time: now, dropped, doubled });
        self.changed = None;
        let times = usize::from(!dropped) + usize::from(doubled);
        self.pending.extend(std::iter::repeat_n((now + lag, button), times));
        if action == KeyAction::Down {
            self.held = Some(Held { name, button, next_repeat: now + REPEAT_DELAY_SECS });
        }
        Ok(())
    }

    /// Each app's id and name.
    pub fn apps(&self) -> impl Iterator<Item = (&str, &str)> {
        APPS.into_iter().map(|id| (id, self.ui.firmware.screens[id].title.as_str()))
    }

    pub fn launch(&mut self, id: &str, now: Time) {
        self.advance(now);
        self.changed = None;
        let app = APPS.into_iter().find(|app| *app == id);
        self.pending.extend(app.map(|app| (now + self.options.faults.lag, Button::Shortcut(app))));
    }

    pub fn switch_mains(&mut self, on: bool, now: Time) {
        self.advance(now);
        if std::mem::replace(&mut self.mains, on) != on {
            self.restart(if on { now + BOOT_SECS } else { f64::INFINITY });
        }
    }

    /// Acts on everything that is due by `time`.
    fn advance(&mut self, time: Time) {
        let repeats = |button| matches!(button, Button::Up | Button::Down | Button::Left | Button::Right);
        while let Some(held) =
            self.held.as_mut().filter(|held| repeats(held.button) && held.next_repeat <= time)
        {
            self.pending.push_back((held.next_repeat + self.options.faults.lag, held.button));
            held.next_repeat += REPEAT_INTERVAL_SECS;
        }
        while let Some((due, button)) = self.pending.pop_front_if(|(due, _)| *due <= time) {
            match button {
                _ if !self.mains => {}
                Button::Power if self.off_until.is_infinite() => self.restart(due + BOOT_SECS),
                Button::Power => self.off_until = f64::INFINITY,
                _ if due < self.off_until => {}
                _ if self.play(button, due) => {}
                Button::Ok if self.ui.delay() > 0.0 => {
                    let ready = due + self.ui.delay();
                    self.pending.iter_mut().for_each(|(later, _)| *later = later.max(ready));
                    self.pending.push_front((ready, Button::DelayedOk));
                }
                _ if self.ui.press(button, due) => self.restart(due + BOOT_SECS),
                _ => self.animation.follow(&self.ui, due),
            }
            self.playout.change(due, |playing| playing.film = self.ui.playing());
        }
    }

    /// Returns whether the key was for the sound or for live TV, and so not for the menus.
    fn play(&mut self, button: Button, time: Time) -> bool {
        match button {
            _ if self.ui.trouble.is_some() => return false,
            Button::Mute => self.playout.change(time, |playing| playing.muted ^= true),
            Button::Volume(step) => self.playout.change(time, |playing| {
                playing.volume = (playing.volume + step).clamp(-MOST_VOLUME_STEPS, MOST_VOLUME_STEPS);
            }),
            Button::Channel(step) => {
                self.tune(
                    (self.last_channel as isize - 1 + step).rem_euclid(CHANNELS.len() as isize - 1) as usize
                        + 1,
                    time,
                );
            }
            _ if self.playout.latest().tuned.is_none() => return false,
            Button::Digit(digit) => {
                let channel = digit.to_digit(CHANNELS.len() as u32);
                channel.into_iter().for_each(|channel| self.tune(channel as usize, time));
            }
            Button::Back | Button::Home | Button::Shortcut(_) => {
                self.playout.change(time, |playing| playing.tuned = None);
                return false;
            }
            _ => {}
        }
        true
    }

    fn tune(&mut self, channel: usize, time: Time) {
        self.ui.go_home();
        self.animation = Animation::at_rest(&self.ui);
        self.last_channel = channel.max(1);
        let tuned = Tuned { channel, since: time, ready: time + self.options.faults.tuning };
        self.playout.change(time, |playing| (playing.tuned, playing.film) = (Some(tuned), false));
    }

    /// False if its card is unplugged.
    pub fn sound(&mut self, start: Time, step: f64, samples: &mut [f32]) -> bool {
        self.advance(start + step * samples.len() as f64);
        if self.signal(start) {
            let start = start - self.options.delay;
            samples
                .iter_mut()
                .zip(0..)
                .for_each(|(sample, index)| *sample = self.playout.sample(start, f64::from(index) * step));
        }
        self.card
    }

    fn restart(&mut self, ready: Time) {
        self.off_until = ready;
        self.playout.change(0.0, |playing| (playing.tuned, playing.film) = (None, false));
        self.ui.trouble = None;
        self.ui.go_home();
        self.animation = Animation::at_rest(&self.ui);
    }

    fn signal(&self, time: Time) -> bool {
        self.cable && time >= self.off_until
    }

    pub fn show(&mut self, time: Time) -> Showing {
        self.advance(time);
        if !self.card {
            return Showing::Unplugged;
        }
        if !self.signal(time) {
            return Showing::NoSignal;
        }
        let played = time - self.options.delay;
        let interval = 1.0 / f64::from(self.options.fps);
        self.playout.phase +=
            (played.fract() - self.playout.phase + interval / 2.0).rem_euclid(interval) - interval / 2.0;
        let playing = *self.playout.at(played);
        match playing.tuned {
            _ if played < playing.frozen_until => {}
            _ if played < playing.black_until => self.picture = scene::live::black(),
            Some(tuned) => self.picture = scene::live::channel(tuned, played, self.playout.since_cue(played)),
            None => self.picture = self.interface(time),
        }
        Showing::Scene { scene: self.picture.clone(), noise: self.options.faults.noise }
    }

    fn interface(&mut self, time: Time) -> Vec<Shape> {
        let Options { theme, palette, restless, .. } = self.options;
        let draw =
            |restless| scene::interface(&self.ui, &self.animation, Look { theme, palette, restless }, time);
        let mut scene = draw(false);
        if scene != self.shown {
            self.changed = Some((self.changed.map_or(time, |(first, _)| first), time));
            self.shown = scene.clone();
        }
        if restless {
            scene = draw(true);
        }
        let now = || jiff::ZonedDateTime::now().strftime("%H:%M").to_string();
        scene.extend(scene::clock(&self.ui, palette, self.options.clock.clone().unwrap_or_else(now)));
        scene
    }

    pub fn command(&mut self, command: &DemoCommand, now: Time) -> Result<DemoState> {
        self.advance(now);
        let Faults { drop, double, lag, noise, tuning, audio_offset } = self.options.faults;
        let end = |name, secs: Option<f64>| {
            secs.map(|secs| seconds(name, secs).map(|lasts| now + lasts.as_secs_f64())).transpose()
        };
        let (reboot, freeze) =
            (end("reboot_secs", command.reboot_secs)?, end("freeze_secs", command.freeze_secs)?);
        let (black, silence) =
            (end("black_secs", command.black_secs)?, end("silence_secs", command.silence_secs)?);
        within("channel", command.channel.unwrap_or(0) as f64, 0.0, (CHANNELS.len() - 1) as f64)?;
        self.options.faults = Faults {
            drop: command.drop.unwrap_or(drop),
            double,
            lag: command.lag.unwrap_or(lag),
            noise: command.noise.unwrap_or(noise),
            tuning: command.tuning.unwrap_or(tuning),
            audio_offset: command.audio_offset.unwrap_or(audio_offset),
        }
        .checked()?;
        self.cable = command.signal.unwrap_or(self.cable);
        self.card = command.card.unwrap_or(self.card);
        self.playout.change(now, |playing| {
            playing.audio_offset = self.options.faults.audio_offset;
            playing.frozen_until = freeze.unwrap_or(playing.frozen_until);
            playing.black_until = black.unwrap_or(playing.black_until);
            playing.silent_until = silence.unwrap_or(playing.silent_until);
        });
        command.channel.into_iter().for_each(|channel| self.tune(channel, now));
        reboot.into_iter().for_each(|ready| self.restart(ready));
        Ok(self.state(now))
    }

    fn state(&self, now: Time) -> DemoState {
        let ui = &self.ui;
        let items = ui.firmware.screens.values().flat_map(|screen| &screen.rows).flat_map(|row| &row.items);
        let pixels = |units: f32| (units * self.options.size.width as f32 / 1280.0).round() as i32;
        let tuned = self.playout.latest().tuned;
        let focus = ui.focused().filter(|_| tuned.is_none());
        DemoState {
            channel: tuned.map(|tuned| tuned.channel),
            content_start_time: tuned.map(|tuned| tuned.ready),
            flash_time: tuned.filter(|tuned| tuned.channel == 0).map(|_| now - self.playout.since_cue(now)),
            muted: self.playout.latest().muted,
            screen: tuned.map_or(ui.page().name.clone(), |_| "live".into()),
            title: tuned.map_or(ui.expand(&ui.screen().title), |tuned| CHANNELS[tuned.channel].into()),
            dialog: ui.shown_dialog().map(|dialog| dialog.title.clone()),
            focus: focus.map(|(item, _)| item.label.clone()),
            focus_region: focus
                .map(|(_, at)| Region::new(pixels(at.x), pixels(at.y), pixels(at.w), pixels(at.h))),
            search_text: ui.query.clone(),
            settings: items.filter_map(|item| Some((item.label.clone(), ui.value(item)?))).collect(),
            playing: ui.playing() || tuned.is_some_and(|tuned| now >= tuned.ready),
            purchases: ui.purchases.clone(),
            factory_resets: ui.factory_resets,
            signed_in: ui.signed_in,
            signal: self.signal(now),
            held_key: self.held.as_ref().map(|held| held.name.into()),
            keys: self.log.iter().cloned().collect(),
            animation_start_time: self.changed.map(|(first, _)| first),
            animation_end_time: self.changed.map(|(_, last)| last),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_any_keys_the_focus_is_on_screen() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let options =
                format!("firmware={},scroll={}", seed % 2 + 1, if seed < 10 { "edge" } else { "fixed" });
            let mut machine = Machine::new(options.parse().unwrap()).unwrap();
            for step in 0..500 {
                let (time, keys) = (f64::from(step), if random.u8(..10) == 0 { KEYS.len() } else { 7 });
                machine
                    .receive(KeyAction::Press, &KEYS[random.usize(..keys)].0.parse().unwrap(), time)
                    .unwrap();
                machine.show(time + 0.05);
                let state = machine.state(time);
                let visible = |focus: Region| focus.intersect(Region::new(0, 0, 1280, 720)) == Some(focus);
                assert!(
                    state.focus_region.is_none_or(visible),
                    "seed {seed}, step {step}: {:?}",
                    state.focus
                );
            }
        }
    }
}

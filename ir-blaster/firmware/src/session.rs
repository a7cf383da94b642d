//! Acts on each of the host's requests once, however often it arrives.

use tenfoot_blaster_protocol::{Frame, Reply, Request, SILENCE_MILLIS, VERSION};

use crate::clock::{Clock, MILLISECOND, Time};
use crate::player::Player;
use crate::receiver::Receiver;

#[derive(Default)]
pub struct Session {
    /// The last sequence number, with its reply. None until a host has said hello.
    answered: Option<(u16, Reply<'static>)>,
    last_heard: Time,
}

impl Session {
    pub fn answer(
        &mut self,
        frame: Frame,
        player: &mut Player,
        receiver: &mut Receiver,
        clock: &mut Clock,
    ) -> Reply<'static> {
        self.last_heard = clock.now();
        let reply = match (Request::read(frame), self.answered) {
            (Some(Request::Hello), _) => {
                player.abort(self.last_heard);
                receiver.reset();
                Reply::Version(VERSION)
            }
            (_, Some((last, reply))) if frame.sequence == last => reply,
            (request, Some((last, _))) if frame.sequence == last.wrapping_add(1) => {
                let status = player.status();
                let done = match request {
                    Some(Request::Load { offset, data }) => player.load(offset, data).is_some(),
                    Some(Request::Play(play)) => player.play(play, clock).is_some(),
                    Some(Request::Release { output }) => player.release(output, clock).is_some(),
                    Some(Request::Listen) => {
                        receiver.listening = true;
                        true
                    }
                    other => other.is_some(),
                };
                if done { Reply::Done(status) } else { Reply::Refused }
            }
            _ => return Reply::OutOfStep,
        };
        self.answered = Some((frame.sequence, reply));
        reply
    }

    /// True once for each spell of silence.
    pub fn host_has_been_silent(&mut self, now: Time) -> bool {
        let silent = now.since(self.last_heard) > (SILENCE_MILLIS * MILLISECOND).cast_signed();
        if silent {
            self.last_heard = now;
        }
        silent
    }
}

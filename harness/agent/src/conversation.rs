//! The loop: ask the model, carry out its calls, and tell it what came of them.

use std::collections::HashMap;
use std::ops::ControlFlow;

use serde::Deserialize;
use serde_json::{Value, json};
use tenfoot_core::{Cancel, Error, Result, seconds};

use crate::llm::{Llm, Request, ToolCall, Turn, Usage};
use crate::reply::Reply;
use crate::tools::Definition;

/// The same call with the same result earns a warning, and then ends the run.
const WARNING_AT: u32 = 2;
const GIVING_UP_AT: u32 = 4;
const LONGEST_REPLY_TOKENS: u64 = 8192;
const MOST_RECAPPED: usize = 40;
const BYTES_PER_TOKEN: usize = 4;

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Limits {
    /// Calls, and replies with none.
    pub steps: usize,
    pub minutes: f64,
    /// In and out, over all requests.
    pub tokens: u64,
    /// A history longer than this, in tokens, is replaced by a list of its steps.
    pub history: u64,
}

/// Whoever started the run.
pub trait Onlooker {
    fn note(&self, line: &str);

    /// Asked before each call.
    fn permits(&self, call: &str) -> Result<bool>;
}

/// What a conversation is for.
pub trait Job {
    type Outcome;

    fn system(&self) -> String;

    fn tools(&self) -> Vec<Definition>;

    /// The task and the state of things, for the start and after the history has been cut.
    fn opening(&mut self, cancel: &Cancel) -> Result<String>;

    fn call(
        &mut self,
        name: &str,
        arguments: Value,
        cancel: &Cancel,
    ) -> Result<ControlFlow<Self::Outcome, Reply>>;

    fn mask(&self, text: &str) -> String;
}

pub struct Conversation<'a> {
    llm: &'a Llm,
    limits: Limits,
    onlooker: &'a dyn Onlooker,
    pub usage: Usage,
    /// A line for each.
    pub steps: Vec<String>,
    repeats: HashMap<String, u32>,
}

/// An outcome, or the reason for giving up.
type Ending<T> = Result<T, String>;

impl<'a> Conversation<'a> {
    pub fn new(llm: &'a Llm, limits: Limits, onlooker: &'a dyn Onlooker) -> Self {
        Self { llm, limits, onlooker, usage: Usage::default(), steps: Vec::new(), repeats: HashMap::new() }
    }

    /// Only an interruption is an error, so that the tokens that were spent are reported whatever went wrong.
    pub fn run<J: Job>(&mut self, job: &mut J, cancel: &Cancel) -> Result<Ending<J::Outcome>> {
        let deadline = cancel.within(seconds("the limit of minutes", 60.0 * self.limits.minutes)?);
        let in_time = Cancel::when(move || !matches!(deadline.next_slice(), Ok(Some(_))));
        Ok(match self.talk(job, &in_time) {
            Err(Error::Cancelled) => cancel
                .check()
                .map(|()| Err(format!("it reached the limit of {} minutes", self.limits.minutes)))?,
            Err(error) => Err(job.mask(&error.to_string())),
            Ok(ending) => ending,
        })
    }

    fn talk<J: Job>(&mut self, job: &mut J, cancel: &Cancel) -> Result<Ending<J::Outcome>> {
        let (system, mut tools) = (job.system(), job.tools());
        let (mut messages, mut opening_tokens, mut sent_a_picture) = (Vec::new(), None, false);
        loop {
            let left = self.limits.tokens.saturating_sub(self.usage.input_tokens + self.usage.output_tokens);
            if left == 0 {
                return Ok(Err(format!("it reached the limit of {} tokens", self.limits.tokens)));
            } else if self.steps.len() >= self.limits.steps {
                return Ok(Err(format!("it reached the limit of {} steps", self.limits.steps)));
            } else if messages.is_empty() {
                messages.push(json!({"role": "user", "content": self.opening(job, cancel)?}));
            }
            let request = Request {
                system: &system,
                tools: &tools,
                messages: &messages,
                most_tokens: left.min(LONGEST_REPLY_TOKENS),
            };
            let turn = match self.llm.ask(&request, &|why| self.onlooker.note(why), cancel) {
                Err(error @ Error::Llm { .. }) if std::mem::take(&mut sent_a_picture) => {
                    self.onlooker.note(&format!("{error}; going on without pictures"));
                    tools.retain(|tool| tool.name != "screenshot");
                    messages.clear();
                    continue;
                }
                turn => turn?,
            };
            let tokens = self.count(&request, &turn);
            if turn.is_refused {
                return Ok(Err("the model refused".into()));
            }
            messages.extend(turn.message.clone());
            let (replies, remark) = match self.answer(job, turn, cancel)? {
                ControlFlow::Break(ending) => return Ok(ending),
                ControlFlow::Continue(answers) => answers,
            };
            sent_a_picture = replies.iter().any(|(_, reply)| reply.jpeg.is_some());
            messages.extend(self.llm.answers(&replies, remark));
            // Starting afresh leaves no call without its result, and alters no turn that a server has signed.
            let has_news = sent_a_picture || replies.last().is_none_or(|(_, reply)| !reply.ok);
            let grown = tokens.saturating_sub(*opening_tokens.get_or_insert(tokens));
            if grown > self.limits.history * if has_news { 2 } else { 1 } {
                (messages, opening_tokens) = (Vec::new(), None);
            }
        }
    }

    fn opening(&self, job: &mut impl Job, cancel: &Cancel) -> Result<String> {
        let recent = &self.steps[self.steps.len().saturating_sub(MOST_RECAPPED)..];
        let recap = if recent.is_empty() {
            String::new()
        } else {
            format!("\n\nYour steps so far:\n{}", recent.join("\n"))
        };
        Ok(job.opening(cancel)? + &recap)
    }

    /// Returns the size of the request, which is estimated where the server does not say.
    fn count(&mut self, request: &Request, turn: &Turn) -> u64 {
        let estimate = |value: Value| (value.to_string().len() / BYTES_PER_TOKEN) as u64;
        let (input, output) = turn.tokens.unwrap_or_else(|| {
            (estimate(json!([request.system, request.messages])), estimate(json!(turn.message)))
        });
        self.usage.requests += 1;
        self.usage.input_tokens = self.usage.input_tokens.saturating_add(input);
        self.usage.output_tokens = self.usage.output_tokens.saturating_add(output);
        input
    }

    #[expect(clippy::type_complexity)]
    fn answer<J: Job>(
        &mut self,
        job: &mut J,
        turn: Turn,
        cancel: &Cancel,
    ) -> Result<ControlFlow<Ending<J::Outcome>, (Vec<(String, Reply)>, Option<&'static str>)>> {
        let looping = || Ok(ControlFlow::Break(Err("the model kept repeating itself".into())));
        let skip_all = |calls: Vec<ToolCall>| {
            calls.into_iter().map(|call| (call.id, Reply::failed("Not run."))).collect()
        };
        if turn.is_cut_off || turn.calls.is_empty() {
            let remark = match turn.is_cut_off {
                true => "Your reply was cut off, so nothing was run. Send less at a time.",
                false => "Answer with a tool call. Words alone do nothing, and prove nothing.",
            };
            if self.log(job, &format!("Said {:?}", format!("{:.200}", turn.text)), remark, remark.into())
                == GIVING_UP_AT
            {
                return Ok(ControlFlow::Break(Err(format!(
                    "the model kept giving no whole tool call. {}",
                    self.steps[self.steps.len() - 1]
                ))));
            }
            return Ok(ControlFlow::Continue((skip_all(turn.calls), Some(remark))));
        }
        let (mut replies, mut calls) = (Vec::new(), turn.calls.into_iter());
        while self.steps.len() < self.limits.steps
            && let Some(ToolCall { id, name, arguments }) = calls.next()
        {
            let shown = job.mask(&format!(
                "{:.60} {:.200}",
                name.escape_debug().to_string(),
                arguments.as_ref().map_or(String::new(), Value::to_string)
            ));
            let whole = format!("{name} {arguments:?}");
            let outcome = match arguments {
                Ok(_) if !self.onlooker.permits(&shown)? => {
                    Ok(ControlFlow::Continue(Reply::failed("The user declined this step.")))
                }
                arguments => arguments.and_then(|arguments| job.call(&name, arguments, cancel)),
            };
            let mut reply = match outcome {
                Ok(ControlFlow::Break(outcome)) => return Ok(ControlFlow::Break(Ok(outcome))),
                Ok(ControlFlow::Continue(reply)) => reply,
                Err(error @ (Error::Invalid { .. } | Error::Unknown(_))) => {
                    Reply::failed(job.mask(&error.to_string()))
                }
                Err(error) => return Err(error),
            };
            let detail = reply.seen.lines().next().filter(|_| !reply.ok).unwrap_or_default();
            let state: String =
                reply.seen.split('"').filter(|text| !tenfoot_screen::is_a_time(text)).collect();
            match self.log(job, &shown, format!("{} {detail:.200}", reply.happened).trim(), whole + &state) {
                GIVING_UP_AT => return looping(),
                WARNING_AT.. => {
                    reply.happened += " You have done this before, with the same result. Try another way."
                }
                _ => {}
            }
            let has_failed = !reply.ok;
            replies.push((id, reply));
            if has_failed {
                break;
            }
        }
        replies.extend::<Vec<_>>(skip_all(calls.collect()));
        Ok(ControlFlow::Continue((replies, None)))
    }

    /// Returns how many times the same has happened.
    fn log(&mut self, job: &impl Job, call: &str, result: &str, sameness: String) -> u32 {
        let line = job.mask(&format!("{}. {call} -> {result}", self.steps.len() + 1));
        self.onlooker.note(&line);
        self.steps.push(line);
        *self.repeats.entry(sameness).and_modify(|count| *count += 1).or_insert(1)
    }
}

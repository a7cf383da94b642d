//! Lets language models drive a box. What a model says is data: it picks among typed tools.

mod conversation;
mod deed;
mod desk;
mod discretion;
pub mod generate;
pub mod http;
mod journal;
mod llm;
pub mod mcp;
pub mod objective;
mod pages;
mod reply;
mod runner;
mod setup;
mod toolbox;
mod tools;

pub use conversation::{Limits, Onlooker};
pub use desk::Desk;
pub use llm::{Api, Llm, Usage};
pub use runner::Proof;
pub use setup::Setup;
pub use toolbox::Toolbox;
pub use tools::{Format, schemas};

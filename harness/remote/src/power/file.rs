//! `file:PATH` keeps the state in a file, as `1` or `0`, for trying tests out.

use std::io::ErrorKind;
use std::path::PathBuf;

use tenfoot_core::Result;

use crate::{Context, Fault, Power, Uri};

pub struct Flag(PathBuf);

impl Flag {
    pub fn new(uri: &Uri, context: &Context) -> Result<Self> {
        match uri.allow(&[])?.address.as_str() {
            "" => Err(uri.malformed("PATH")),
            path => Ok(Self(context.folder.join(path))),
        }
    }
}

impl Power for Flag {
    fn switch(&mut self, on: bool) -> Result<(), Fault> {
        std::fs::write(&self.0, if on { "1" } else { "0" }).map_err(Fault::peer)
    }

    fn state(&mut self) -> Result<Option<bool>, Fault> {
        match std::fs::read(&self.0) {
            Ok(state) => Ok(Some(!state.starts_with(b"0"))),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Some(true)),
            Err(cause) => Err(Fault::peer(cause)),
        }
    }
}

//! The process that `documents::Reader` starts: a document on standard input, and the outcome as JSON.

use std::io::Read;

use clap::Args;
use url::Url;

use super::say;
use crate::platform::documents::{Format, Input, MAX_BYTES, read_confined};

#[derive(Args)]
pub struct ReadDocument {
    format: Format,
    #[arg(long)]
    charset: Option<String>,
    #[arg(long)]
    url: Option<Url>,
}

impl ReadDocument {
    pub fn run(self) -> anyhow::Result<()> {
        let mut bytes = Vec::new();
        std::io::stdin().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        let Self { format, charset, url } = self;
        let input = Input { format, bytes: &bytes, charset: charset.as_deref(), url: url.as_ref() };
        say(serde_json::to_string(&read_confined(input)?)?)
    }
}

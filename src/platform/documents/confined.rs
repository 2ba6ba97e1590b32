//! The child's side: it limits itself, then parses.

use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, nice, setrlimit};
use unicode_normalization::UnicodeNormalization;

use super::{Document, Format, Input, MAX_BYTES, MAX_TEXT_CHARS, Problem, docx, html, pdf, plain, sitemap};
use crate::platform::text::{one_line, without_direction_marks};

const MAX_MEMORY_BYTES: u64 = 512 * 1024 * 1024;
const MAX_PROCESSOR_SECONDS: u64 = 20;
const NICENESS: i32 = 10;
const MAX_TITLE_CHARS: usize = 200;

/// Limits the calling process for good, so it is only for the one that a `Reader` starts.
pub fn read_confined(input: Input) -> io::Result<Result<Document, String>> {
    let limits =
        [(Resource::Data, MAX_MEMORY_BYTES), (Resource::Cpu, MAX_PROCESSOR_SECONDS), (Resource::Core, 0)];
    for (resource, most) in limits {
        let Rlimit { current, maximum } = getrlimit(resource);
        setrlimit(resource, Rlimit { current: Some(current.unwrap_or(most).min(most)), maximum })?;
    }
    // A service's sandbox may forbid this, and reading matters more.
    nice(NICENESS).ok();
    Ok(read(input).map_err(|problem| problem.to_string()))
}

fn read(input: Input) -> Result<Document, Problem> {
    let mut document = match input.format {
        _ if input.bytes.len() > MAX_BYTES => Err(Problem::TooLarge),
        _ if input.bytes.is_empty() => Err(Problem::NoText),
        Format::Pdf => pdf::read(input.bytes),
        Format::Docx => docx::read(input.bytes),
        Format::Markdown => plain::markdown(input),
        Format::Html => html::read(input),
        Format::Text => plain::text(input),
        Format::Sitemap => return sitemap::read(input),
    }?;
    let whole = std::mem::take(&mut document.text);
    let mut composed = whole.nfc();
    document.text = composed.by_ref().take(MAX_TEXT_CHARS).collect();
    document.is_cut |= composed.next().is_some();
    let tidy = |title: &str| one_line(&without_direction_marks(title), MAX_TITLE_CHARS);
    let heading = document.text.lines().next().and_then(|line| line.strip_prefix("# "));
    let titles = [document.title.as_deref(), heading];
    let title = titles.into_iter().flatten().map(tidy).find(|title| !title.is_empty());
    document.title = title;

    let guides_a_crawl = input.url.is_some() && (!document.links.is_empty() || document.forbids_indexing);
    match input.format {
        _ if !document.text.is_empty() || guides_a_crawl => Ok(document),
        Format::Html => Err(Problem::NoTextOnPage),
        Format::Pdf => Err(Problem::Scan),
        _ => Err(Problem::NoText),
    }
}

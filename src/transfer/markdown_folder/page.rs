//! One Markdown file, as site generators and editors save it.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};
use regex::Regex;
use serde::Deserialize;

use crate::desk::content::drafting;
use crate::platform::documents::encoding::decode;
use crate::platform::error::{Error, Result};
use crate::platform::markdown;
use crate::platform::text::{filled, one_line};

static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?ms)\A\s*(?:---[ \t]*\n(?<yaml>.*?)^---|\+\+\+[ \t]*\n(?<toml>.*?)^\+\+\+)[ \t]*$")
        .expect("the pattern is valid")
});
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<!--.*?(-->|\z)").expect("the pattern is valid"));

pub struct Page {
    pub title: String,
    pub body: String,
    pub is_draft: bool,
}

#[derive(Default, Deserialize)]
struct FrontMatter {
    #[serde(alias = "Title")]
    title: Option<String>,
    draft: Option<bool>,
    /// Jekyll's is a truth, and others' a date.
    published: Option<serde_json::Value>,
}

impl Page {
    /// Its title is that of its front matter, or else its main heading, or else its `name`.
    pub fn read(bytes: &[u8], name: String) -> Result<Self> {
        let refusal = |message: &str| Error::invalid("path", message);
        let text = decode(bytes, None)
            .map_err(|_| refusal("It is not text in UTF-8."))?
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        if text.len() > drafting::MAX_BYTES / 2 {
            return Err(refusal("It is too long for one article."));
        }
        if text.trim().is_empty() {
            return Err(refusal("It is empty."));
        }
        let found = FRONT_MATTER.captures(&text);
        let part = |name| filled(found.as_ref()?.name(name).map(|it| it.as_str()));
        let front: FrontMatter = match (part("yaml"), part("toml")) {
            (Some(yaml), _) => serde_saphyr::from_str(yaml).map_err(|error| error.to_string()),
            (_, toml) => toml::from_str(toml.unwrap_or_default()).map_err(|error| error.to_string()),
        }
        .map_err(|error| refusal(&format!("Its front matter cannot be read: {}", one_line(&error, 200))))?;
        let mut body = without_comments(&text[found.map_or(0, |it| it.get_match().end())..]);
        let heading = main_heading(&body)
            .filter(|(heading, _)| front.title.as_ref().is_none_or(|title| title.trim() == heading));
        let title = heading.map(|(heading, place)| {
            body.replace_range(place, "");
            heading
        });
        Ok(Self {
            title: title.or(front.title).filter(|title| !title.trim().is_empty()).unwrap_or(name),
            body: body.trim_start_matches('\n').to_owned(),
            is_draft: front.draft == Some(true) || front.published == Some(false.into()),
        })
    }
}

/// A page shows HTML as text, which would make its writers' remarks public.
fn without_comments(text: &str) -> String {
    let (mut kept, mut copied) = (String::new(), 0);
    for (event, place) in Parser::new(text).into_offset_iter() {
        if matches!(event, Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_)) {
            kept.extend([&text[copied..place.start], &COMMENT.replace_all(&text[place.clone()], "")]);
            copied = place.end;
        }
    }
    kept + &text[copied..]
}

fn main_heading(text: &str) -> Option<(String, Range<usize>)> {
    let (event, place) = Parser::new(text)
        .into_offset_iter()
        .find(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })))?;
    matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }))
        .then(|| (one_line(&markdown::to_words(&text[place.clone()]), usize::MAX), place))
}

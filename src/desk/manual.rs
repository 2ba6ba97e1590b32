//! The manual under `docs/`, embedded so that agents can read the one that matches the running version.

use std::collections::HashMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Actor;
use crate::access::permissions::Tier;
use crate::operation::{Class, Operation};
use crate::platform::error::Result;
use crate::platform::search::words::{stem, words};
use crate::platform::store::Tx;

const MAX_RESULTS: usize = 5;
const HEADING_WEIGHT: f64 = 4.0;
/// These are rare in a manual, and so would outweigh what a question is about.
const QUESTION_WORDS: [&str; 13] =
    ["how", "what", "when", "where", "which", "who", "why", "do", "does", "can", "is", "are", "i"];

pub struct Page {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! pages {
    ($($name:literal),+) => {
        &[$(Page { name: $name, text: include_str!(concat!("../../docs/", $name, ".md")) }),+]
    };
}

pub const PAGES: &[Page] = pages![
    "agents",
    "oversight",
    "responses",
    "workflows",
    "routines",
    "connecting",
    "oauth",
    "inbox",
    "knowledge",
    "content",
    "chat",
    "answers",
    "contacts",
    "team",
    "mailboxes",
    "mail",
    "texting",
    "campaigns",
    "running",
    "backups",
    "limits",
    "search",
    "api",
    "metrics",
    "importing",
    "speed",
    "tools"
];

impl Page {
    pub fn title(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}

pub fn search_docs() -> Operation {
    Operation::new("search_docs", Class::Read, search).tool(None, Tier::Read).get("/search/docs").describe(
        "Searches this helpdesk's own manual, and gives the best sections whole. Use it for how the desk and its tools \
         work, not for answers to customers.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct SearchDocs {
    #[schemars(length(min = 1, max = 1000))]
    query: String,
}

#[derive(Serialize, JsonSchema)]
struct Sections {
    results: Vec<&'static Section>,
}

#[derive(Serialize, JsonSchema)]
struct Section {
    page: &'static str,
    heading: &'static str,
    text: &'static str,
    /// How often each stem occurs, with those of the heading counting for more.
    #[serde(skip)]
    stems: HashMap<String, f64>,
}

static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| {
    let of_page = |page: &'static Page| {
        page.text.trim_start_matches("# ").split("\n## ").filter_map(|section| {
            let (heading, text) = section.split_once('\n').filter(|(_, text)| !text.trim().is_empty())?;
            let mut stems = HashMap::new();
            for (part, weight) in [(heading, HEADING_WEIGHT), (page.title(), 1.0), (text, 1.0)] {
                stems_of(part).for_each(|stem| *stems.entry(stem).or_default() += weight);
            }
            Some(Section { page: page.title(), heading, text: text.trim(), stems })
        })
    };
    PAGES.iter().flat_map(of_page).collect()
});

/// Ranks by BM25 without its length term: a rare word counts for more, and each repeat of one for less.
fn search(_: &Tx, _: &Actor, input: SearchDocs) -> Result<Sections> {
    let rarity = |stem: String| {
        let holders = SECTIONS.iter().filter(|section| section.stems.contains_key(&stem)).count();
        (stem, (SECTIONS.len() as f64 / (holders as f64 + 0.5)).ln())
    };
    let wanted: HashMap<_, _> = stems_of(&input.query).map(rarity).collect();
    let score = |section: &Section| -> f64 {
        let weights = wanted
            .iter()
            .filter_map(|(stem, rarity)| section.stems.get(stem).map(|count| rarity * count / (count + 1.2)));
        // Even a common word tells much if it is in the heading.
        weights.sum::<f64>()
            + stems_of(section.heading).filter(|stem| wanted.contains_key(stem)).count() as f64
    };
    let mut ranked: Vec<_> =
        SECTIONS.iter().map(|section| (score(section), section)).filter(|(score, _)| *score > 0.0).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(Sections { results: ranked.into_iter().take(MAX_RESULTS).map(|(_, section)| section).collect() })
}

fn stems_of(text: &str) -> impl Iterator<Item = String> {
    words(text)
        .map(|word| word.folded())
        .filter(|word| !QUESTION_WORDS.contains(&&**word))
        .map(|word| stem(&word))
}

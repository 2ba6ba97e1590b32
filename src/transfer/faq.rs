//! Questions and their answers, from a spreadsheet.

use crate::desk::knowledge::Audience;
use crate::desk::knowledge::import::MAX_ENTRIES;
use crate::platform::error::{Error, Result};
use crate::platform::spreadsheet::{self, Column, Row};
use crate::platform::text::filled;

const QUESTION: Column = Column::new(
    "question",
    &["q", "faq", "question 1", "faq question", "question text", "title", "frage", "pregunta"],
)
.required();
const ANSWER: Column = Column::new(
    "answer",
    &[
        "a",
        "faq answer",
        "answer text",
        "response",
        "reply",
        "body",
        "content",
        "antwort",
        "respuesta",
        "réponse",
    ],
)
.required();
const PHRASINGS: Column = Column::new(
    "phrasings",
    &[
        "other phrasings",
        "alternative phrasings",
        "alternate phrasings",
        "alternatives",
        "alternative questions",
        "alternate questions",
        "similar questions",
        "other questions",
        "variations",
        "variants",
        "also asked as",
        // Numbered, as in "Question 2".
        "question",
    ],
)
.repeating();
const AUDIENCE: Column = Column::new("audience", &["visibility", "visible to"]);
const TAGS: Column = Column::new("tags", &["labels", "category", "categories", "topics"]).repeating();

#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    pub line: usize,
    pub question: String,
    pub answer: String,
    /// Other ways to ask the question.
    pub phrasings: Vec<String>,
    pub audience: Option<Audience>,
    pub tags: Vec<String>,
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Entry>> {
    let rows = spreadsheet::read(bytes, &[QUESTION, ANSWER, PHRASINGS, AUDIENCE, TAGS], MAX_ENTRIES)?;
    rows.iter().map(entry).collect()
}

fn entry(row: &Row) -> Result<Entry> {
    let [question, answer] =
        [QUESTION, ANSWER].map(|column| row.cell(&column).unwrap_or_default().to_owned());
    let mut phrasings = list(row, &PHRASINGS, &['\n', '|']);
    phrasings.retain(|phrasing| *phrasing != question);
    let (audience, tags) = (audience(row)?, list(row, &TAGS, &['\n', '|', ',', ';']));
    Ok(Entry { line: row.line, question, answer, phrasings, audience, tags })
}

fn audience(row: &Row) -> Result<Option<Audience>> {
    match row.cell(&AUDIENCE).map(str::to_lowercase).as_deref() {
        None => Ok(None),
        Some("customers" | "customer" | "public" | "everyone") => Ok(Some(Audience::Customers)),
        Some("team" | "internal" | "private" | "staff") => Ok(Some(Audience::Team)),
        Some(_) => Err(Error::invalid(
            "audience",
            format!("In line {}, the audience must be customers or team.", row.line),
        )),
    }
}

/// The distinct items in all of a column's cells.
fn list(row: &Row, column: &Column, separators: &[char]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let items =
        row.cells(column).flat_map(|cell| cell.split(separators)).filter_map(|item| filled(Some(item)));
    items.filter(|item| seen.insert(item.to_lowercase())).map(str::to_owned).collect()
}

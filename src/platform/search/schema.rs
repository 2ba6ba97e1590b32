//! What the index holds for each record.

use std::collections::HashSet;

use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{IndexBuilder, IndexSettings, IndexSortByField, Order, TantivyDocument};

use super::words::{Stems, words};
use crate::platform::clock::Time;
use crate::platform::id::WorkspaceId;

pub const ID: Field = Field::from_field_id(0);
pub const WORKSPACE: Field = Field::from_field_id(1);
const RECENCY: Field = Field::from_field_id(2);
/// The words as written, with their positions: for phrases, prefixes and typos.
pub const WORDS: Field = Field::from_field_id(3);
pub const STEMS: Field = Field::from_field_id(4);
/// The low bits of an id break ties between records of the same millisecond.
const TIE_BITS: u32 = 20;

pub struct Document {
    pub id: i64,
    pub workspace: WorkspaceId,
    pub time: Time,
    /// Matched only when asked for as it stands, such as `#1042`.
    pub label: String,
    /// A phrase never runs from one into the next.
    pub texts: Vec<String>,
}

pub fn schema() -> Schema {
    let text = |record| {
        let indexing = TextFieldIndexing::default().set_tokenizer("whitespace").set_index_option(record);
        TextOptions::default().set_indexing_options(indexing)
    };
    let mut schema = Schema::builder();
    schema.add_i64_field("id", INDEXED | FAST);
    schema.add_i64_field("workspace", INDEXED);
    schema.add_u64_field("recency", FAST);
    schema.add_text_field("words", text(IndexRecordOption::WithFreqsAndPositions));
    schema.add_text_field("stems", text(IndexRecordOption::Basic));
    schema.build()
}

/// Each segment is kept newest first, so a search for the newest hits stops as soon as it has them.
pub fn builder() -> IndexBuilder {
    let sort_by_field = Some(IndexSortByField { field: "recency".to_owned(), order: Order::Desc });
    IndexBuilder::new().schema(schema()).settings(IndexSettings { sort_by_field, ..IndexSettings::default() })
}

impl Document {
    /// Does the splitting and stemming here, while tantivy's own thread indexes the record before.
    pub(super) fn prepare(&self, stems: &mut Stems) -> TantivyDocument {
        let mut document = TantivyDocument::new();
        document.add_i64(ID, self.id);
        document.add_i64(WORKSPACE, self.workspace.0);
        let millis = self.time.since(Time::MIN).as_millis().max(0) as u64;
        document.add_u64(RECENCY, millis << TIE_BITS | self.id as u64 & ((1 << TIE_BITS) - 1));
        let spaced: Vec<String> = self.texts.iter().map(|text| spaced_words(text)).collect();
        let mut stemmed = self.label.clone();
        for word in spaced.iter().flat_map(|text| text.split_terminator(' ')).collect::<HashSet<_>>() {
            stemmed.extend([" ", stems.of(word)]);
        }
        document.add_text(STEMS, stemmed);
        spaced.iter().for_each(|text| document.add_text(WORDS, text));
        document
    }
}

fn spaced_words(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    words(text).for_each(|word| spaced.extend([&word.folded(), " "]));
    spaced
}

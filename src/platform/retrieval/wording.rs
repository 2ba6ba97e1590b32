//! BM25 over whole articles, with one field for each kind of term.

use std::collections::HashMap;

use tantivy::indexer::LogMergePolicy;
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::NgramTokenizer;
use tantivy::{Index, IndexWriter, ReloadPolicy, Searcher, TantivyDocument, Term};

use super::terms::{GRAM_CHARS, Terms, spaced_words};
use crate::platform::search::words::Stems;

const ID: Field = Field::from_field_id(0);
const FIELDS: [Field; 2] = [Field::from_field_id(1), Field::from_field_id(2)];
/// The least that tantivy takes.
const WRITER_MEMORY_BYTES: usize = 15_000_000;
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;
/// With fewer articles, every word that one of them has would count as common.
const MIN_POPULATION: usize = 5;

#[derive(Default)]
pub struct WordIndex {
    index: Option<Index>,
    writing: Option<(IndexWriter, Stems)>,
    searcher: Option<Searcher>,
    lengths: HashMap<i64, [f32; 2]>,
    /// For each segment's documents, their article's place on the shelf.
    places: Vec<Vec<Option<u32>>>,
    /// By place: how often a term must occur there to earn half its weight.
    half_marks: Vec<[f32; 2]>,
}

pub struct Matches {
    /// By place: the share of the question's weight that the article has, from 0 to 1.
    pub shares: Vec<f32>,
    /// By place: it has every run of characters that the question has.
    pub may_hold_it: Vec<bool>,
    /// The stems that some article has, each with its share of their weight.
    pub stems: Vec<(String, f32)>,
}

impl WordIndex {
    pub fn replace(&mut self, id: i64, text: Option<&str>) -> anyhow::Result<()> {
        let (writer, stems) = self.writing()?;
        writer.delete_term(Term::from_field_i64(ID, id));
        let Some(text) = text else {
            self.lengths.remove(&id);
            return Ok(());
        };
        let spaced = spaced_words(text);
        let stemmed = spaced.split_whitespace().fold(String::new(), |all, word| all + stems.of(word) + " ");
        let lengths =
            [stemmed.split_whitespace().count(), spaced.chars().count()].map(|length| length as f32);
        let mut document = TantivyDocument::new();
        document.add_i64(ID, id);
        FIELDS.into_iter().zip([stemmed, spaced]).for_each(|(field, text)| document.add_text(field, text));
        writer.add_document(document)?;
        self.lengths.insert(id, lengths);
        Ok(())
    }

    /// `ids` are all the articles, in ascending order.
    pub fn commit(&mut self, ids: &[i64]) -> anyhow::Result<()> {
        let (Some(index), Some((mut writer, _))) = (&self.index, self.writing.take()) else { return Ok(()) };
        writer.commit()?;
        writer.wait_merging_threads()?;
        let searcher = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher();
        self.places.clear();
        for segment in searcher.segment_readers() {
            let column = segment.fast_fields().i64("id")?;
            let place = |document| {
                ids.binary_search(&column.first(document).filter(|_| !segment.is_deleted(document))?).ok()
            };
            self.places.push((0..segment.max_doc()).map(|document| Some(place(document)? as u32)).collect());
        }
        let means = [0, 1]
            .map(|field| self.lengths.values().map(|it| it[field]).sum::<f32>().max(1.0) / ids.len() as f32);
        let half_mark = |id, field: usize| {
            let length = self.lengths.get(id).map_or(0.0, |lengths| lengths[field]);
            SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / means[field])
        };
        self.half_marks = ids.iter().map(|id| [half_mark(id, 0), half_mark(id, 1)]).collect();
        self.searcher = Some(searcher);
        Ok(())
    }

    pub fn matches(&self, question: &str) -> anyhow::Result<Matches> {
        let (Terms { weighted, inner_grams }, population) = (Terms::of(question), self.half_marks.len());
        let (mut shares, mut inner_counts, mut known, mut holders) =
            (vec![0.0; population], vec![0; population], Vec::new(), Vec::new());
        for (field, terms) in weighted.into_iter().enumerate() {
            let (mut scores, mut total) = (vec![0.0; population], f32::MIN_POSITIVE);
            for (term, weight) in terms {
                self.read_holders(&Term::from_field_text(FIELDS[field], &term), &mut holders)?;
                let (all, some) = (population.max(MIN_POPULATION) as f32, holders.len() as f32);
                let (rarity, is_inner) = (
                    weight * ((all - some + 0.5) / (some + 0.5)).ln_1p(),
                    field == 1 && inner_grams.contains(&term),
                );
                total += rarity;
                for &(place, count) in &holders {
                    scores[place] += rarity * count / (count + self.half_marks[place][field]);
                    inner_counts[place] += usize::from(is_inner);
                }
                known.extend((field == 0 && !holders.is_empty()).then_some((term, rarity)));
            }
            shares.iter_mut().zip(scores).for_each(|(share, score)| *share += score / total / 2.0);
        }
        let weight: f32 = known.iter().map(|(_, rarity)| rarity).sum();
        Ok(Matches {
            shares,
            may_hold_it: inner_counts.into_iter().map(|count| count == inner_grams.len()).collect(),
            stems: known.into_iter().map(|(stem, rarity)| (stem, rarity / weight)).collect(),
        })
    }

    /// Read from the postings, because tantivy's own statistics still count removed documents.
    fn read_holders(&self, term: &Term, holders: &mut Vec<(usize, f32)>) -> anyhow::Result<()> {
        holders.clear();
        for (segment, places) in self.searcher.iter().flat_map(Searcher::segment_readers).zip(&self.places) {
            let Some(mut block) = segment
                .inverted_index(term.field())?
                .read_block_postings(term, IndexRecordOption::WithFreqs)?
            else {
                continue;
            };
            while !block.docs().is_empty() {
                let found = block.docs().iter().zip(block.freqs());
                holders.extend(found.filter_map(|(document, count)| {
                    Some((places[*document as usize]? as usize, *count as f32))
                }));
                block.advance();
            }
        }
        Ok(())
    }

    fn writing(&mut self) -> anyhow::Result<&mut (IndexWriter, Stems)> {
        if let Some(writing) = self.writing.take() {
            return Ok(self.writing.insert(writing));
        }
        let index = self.index.take().map_or_else(create, Ok)?;
        let writer = self.index.insert(index).writer_with_num_threads(1, WRITER_MEMORY_BYTES)?;
        // By default, all segments under 10,000 documents are merged as equals, which here is the whole index each time.
        let mut policy = LogMergePolicy::default();
        policy.set_min_layer_size(8);
        policy.set_del_docs_ratio_before_merge(0.5);
        writer.set_merge_policy(Box::new(policy));
        Ok(self.writing.insert((writer, Stems::default())))
    }
}

fn create() -> tantivy::Result<Index> {
    let mut schema = Schema::builder();
    schema.add_i64_field("id", INDEXED | FAST);
    for (name, tokenizer) in [("stems", "whitespace"), ("grams", "grams")] {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(tokenizer)
            .set_index_option(IndexRecordOption::WithFreqs);
        schema.add_text_field(
            name,
            TextOptions::default().set_indexing_options(indexing.set_fieldnorms(false)),
        );
    }
    let index = Index::create_in_ram(schema.build());
    index.tokenizers().register("grams", NgramTokenizer::all_ngrams(GRAM_CHARS, GRAM_CHARS)?);
    Ok(index)
}

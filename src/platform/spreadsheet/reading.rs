//! Reading the rows under a header. What could be misread is refused, with its line.

use unicode_normalization::UnicodeNormalization;

use super::records::{Record, records};
use super::{Column, is_formula};
use crate::platform::documents::encoding::decode;
use crate::platform::error::{Error, Result};
use crate::platform::text::{filled, one_line};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// Titles and remarks may stand above the header.
const MAX_ROWS_ABOVE_HEADER: usize = 20;
/// Of .xlsx, .ods and .numbers, and of .xls.
const WORKBOOK_SIGNATURES: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];
const SAVE_AS_CSV: &str = "Save it as “CSV UTF-8” and try again.";

#[derive(Debug)]
pub struct Row {
    /// Where it begins in the file, from 1.
    pub line: usize,
    cells: Vec<(&'static str, String)>,
}

impl Row {
    /// Without the space around it, and `None` if it is blank.
    pub fn cell(&self, column: &Column) -> Option<&str> {
        self.cells(column).next()
    }

    /// The filled cells of a repeating column.
    pub fn cells(&self, column: &Column) -> impl Iterator<Item = &str> {
        self.cells.iter().filter(|(name, _)| *name == column.name).map(|(_, cell)| cell.as_str())
    }
}

/// At least one row. Blank rows, and columns that were not asked for, are passed over.
pub fn read(bytes: &[u8], columns: &[Column], max_rows: usize) -> Result<Vec<Row>> {
    if WORKBOOK_SIGNATURES.iter().any(|signature| bytes.starts_with(signature)) {
        return Err(refusal("This is a workbook, not a CSV file.", SAVE_AS_CSV));
    }
    let text = decode(bytes, None).map_err(|_| refusal("The file is not text in UTF-8.", SAVE_AS_CSV))?;
    let header = Header::find(&text, columns)?;
    let mut rows = Vec::new();
    for record in records(&text, header.delimiter).filter(|record| record.line > header.record.line) {
        // Files that were joined have a header each.
        if record.cells != header.record.cells {
            rows.push(header.row(&record)?);
        }
        if rows.len() > max_rows {
            return Err(refusal(
                format!("The file has more than {max_rows} rows."),
                "Split it into smaller files.",
            ));
        }
    }
    if rows.is_empty() {
        return Err(refusal("The file has no rows under its header.", "Add some and try again."));
    }
    Ok(rows)
}

fn refusal(message: impl Into<String>, next_step: impl Into<String>) -> Error {
    Error::invalid("file", message).with_next_step(next_step)
}

struct Header<'a> {
    record: Record<'a>,
    delimiter: u8,
    /// What each of its cells names.
    columns: Vec<Option<Column>>,
}

impl<'a> Header<'a> {
    /// The row and delimiter that give the most of the wanted columns, which makes a `sep=` line just a title.
    fn find(text: &'a str, wanted: &[Column]) -> Result<Self> {
        let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
            records(text, delimiter).take(MAX_ROWS_ABOVE_HEADER + 1).map(move |record| {
                let named = |cell: &String| wanted.iter().find(|column| column.is_headed(cell)).copied();
                Self { columns: record.cells.iter().map(named).collect(), record, delimiter }
            })
        });
        let best = candidates.min_by_key(|header| {
            let lacking = |column: &&Column| header.count(column) == 0;
            let required = wanted.iter().filter(lacking).filter(|column| column.is_required).count();
            (required, wanted.iter().filter(lacking).count(), header.record.line)
        });
        let header = best.ok_or_else(|| refusal("The file is empty.", "Add a header and some rows."))?;
        let line = header.record.line;
        let has_none = header.columns.iter().all(Option::is_none);
        for column @ Column { name, .. } in wanted {
            match header.count(column) {
                0 if column.is_required || has_none => {
                    let found = one_line(header.record.written, 100);
                    let names: Vec<_> = wanted.iter().map(|column| column.name).collect();
                    return Err(refusal(
                        format!("No column is headed `{name}`: line {line} reads “{found}”."),
                        format!("Name the columns in the first row. Those read are: {}.", names.join(", ")),
                    ));
                }
                2.. if !column.repeats => {
                    let message = format!("Line {line} has more than one column that could be `{name}`.");
                    return Err(refusal(message, "Remove or rename all but one."));
                }
                _ => {}
            }
        }
        Ok(header)
    }

    fn count(&self, column: &Column) -> usize {
        self.columns.iter().flatten().filter(|found| found.name == column.name).count()
    }

    fn row(&self, record: &Record) -> Result<Row> {
        let line = record.line;
        if record.has_open_quote(self.delimiter) {
            let message =
                format!("Line {line} has a quotation mark that is not closed, or has a space before it.");
            return Err(refusal(
                message,
                "Put quotes right around the whole cell, and double those inside it.",
            ));
        }
        if record.cells.iter().skip(self.columns.len()).any(|cell| !cell.trim().is_empty()) {
            let message = format!("Line {line} has more cells than the header.");
            let delimiter = char::from(self.delimiter);
            return Err(refusal(
                message,
                format!("Put quotes around any cell that has {delimiter:?} in it."),
            ));
        }
        let cells = self.columns.iter().zip(&record.cells).filter_map(|(column, cell)| {
            // The apostrophe is the one that `line` adds.
            let cell = cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell);
            // Pasted text brings no-break spaces and accents apart from their letters, which nobody can see.
            Some((column.as_ref()?.name, filled(Some(cell))?.replace('\u{a0}', " ").nfc().collect()))
        });
        let row = Row { line, cells: cells.collect() };
        match self.columns.iter().flatten().find(|column| column.is_required && row.cell(column).is_none()) {
            Some(Column { name, .. }) => {
                Err(refusal(format!("Line {line} has no {name}."), "Fill it in, or remove the row."))
            }
            None => Ok(row),
        }
    }
}

//! CSV: written so that text stays text, and read as people save it.

mod columns;
mod reading;
mod records;

pub use self::columns::Column;
pub use self::reading::{Row, read};
use super::error::{Error, Result};

/// One line. A cell that a spreadsheet would run as a formula gets an apostrophe first.
pub fn line(cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result<String> {
    let defuse = |cell: &str| if is_formula(cell) { format!("'{cell}") } else { cell.to_owned() };
    // Every cell is quoted, or a spreadsheet that splits at semicolons would find a formula in the middle of one.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    writer.write_record(cells.into_iter().map(|cell| defuse(cell.as_ref()))).map_err(Error::internal)?;
    String::from_utf8(writer.into_inner().map_err(|error| error.into_error())?).map_err(Error::internal)
}

fn is_formula(cell: &str) -> bool {
    cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || cell.starts_with(['\t', '\r', '\n'])
}

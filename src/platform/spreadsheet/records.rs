//! A file's rows as they are written, before any of them is known to be the header.

pub struct Record<'a> {
    pub line: usize,
    pub written: &'a str,
    pub cells: Vec<String>,
}

/// Those that are not blank. Lines in `text` end with `\n`.
pub fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record<'_>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let all = std::iter::from_fn(move || {
        let (start, mut cells) = (reader.position().clone(), csv::StringRecord::new());
        // Text in memory, in rows of any length, leaves nothing that can fail.
        reader.read_record(&mut cells).ok().filter(|is_read| *is_read)?;
        let consumed = text.get(start.byte() as usize..reader.position().byte() as usize)?;
        let written = consumed.trim_start_matches('\n');
        let line = start.line() as usize + consumed.len() - written.len();
        Some(Record { line, written: written.trim_end(), cells: cells.iter().map(str::to_owned).collect() })
    });
    all.filter(|record| record.cells.iter().any(|cell| !cell.trim().is_empty()))
}

impl Record<'_> {
    /// The parser forgives a stray quote by swallowing the rows after it, or by splitting a cell in two.
    pub fn has_open_quote(&self, delimiter: u8) -> bool {
        let is_swallowing = self.cells.iter().any(|cell| {
            cell.contains(['\n', char::from(delimiter)])
                && !self.written.contains(&format!("\"{}\"", cell.trim_end_matches(' ').replace('"', "\"\"")))
                && !self.written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
        });
        let is_split = |cell: &String| {
            cell.starts_with(" \"")
                && cell.matches('"').count() % 2 == 1
                && self.written.contains(cell.as_str())
        };
        is_swallowing || self.cells.iter().any(is_split)
    }
}

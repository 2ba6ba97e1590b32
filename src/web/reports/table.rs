//! A table of figures, and the geometry of its chart.

use crate::desk::conversations::selection::Selection;
use crate::web::display;
use crate::web::inbox::Listing;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Conversations,
    Seconds,
    /// From 1 to 5.
    Rating,
    /// From 0 to 100.
    Points,
}

/// Its chart has a bar for the first column, and a mark for the second, which is the period before.
pub struct Table {
    pub title: &'static str,
    pub row_name: &'static str,
    pub columns: Vec<(&'static str, Unit)>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub label: String,
    /// The conversations behind it.
    pub selection: Selection,
    pub values: Vec<Option<f64>>,
}

impl Unit {
    pub fn show(&self, value: &Option<f64>) -> String {
        match (self, value) {
            (_, None) => "–".to_owned(),
            (Self::Conversations | Self::Points, Some(count)) => format!("{count:.0}"),
            (Self::Rating, Some(score)) => format!("{score:.1}"),
            (Self::Seconds, Some(seconds)) => display::duration(*seconds),
        }
    }
}

impl Row {
    pub fn address(&self) -> String {
        Listing::of(self.selection).address()
    }

    /// From the period before, such as "+12%".
    pub fn change(&self) -> Option<String> {
        let (now, before) = (self.values[0]?, self.values[1].filter(|before| *before > 0.0)?);
        Some(format!("{:+.0}%", (now / before - 1.0) * 100.0))
    }
}

impl Table {
    pub fn compared(title: &'static str, row_name: &'static str, unit: Unit, rows: Vec<Row>) -> Self {
        Self { title, row_name, columns: vec![("This period", unit), ("Period before", unit)], rows }
    }

    pub fn unit(&self) -> Unit {
        self.columns[0].1
    }

    pub fn top(&self) -> Option<f64> {
        self.rows
            .iter()
            .flat_map(|row| &row.values[..2])
            .flatten()
            .copied()
            .reduce(f64::max)
            .filter(|top| *top > 0.0)
    }

    /// Each row with its first two values as hundredths of the largest.
    pub fn bars(&self) -> impl Iterator<Item = (&Row, f64, f64)> {
        let top = self.top().unwrap_or(1.0);
        let share = move |value: Option<f64>| (value.unwrap_or(0.0).max(0.0) / top * 1000.0).round() / 10.0;
        self.rows.iter().map(move |row| (row, share(row.values[0]), share(row.values[1])))
    }

    pub fn records(&self) -> impl Iterator<Item = [String; 5]> {
        self.rows.iter().flat_map(move |row| {
            self.columns.iter().zip(&row.values).map(move |((column, unit), value)| {
                let (unit, decimals) = match unit {
                    Unit::Conversations => ("conversations", 0),
                    Unit::Seconds => ("seconds", 0),
                    Unit::Rating => ("out of 5", 2),
                    Unit::Points => ("out of 100", 0),
                };
                let value = value.map(|value| format!("{value:.decimals$}")).unwrap_or_default();
                [self.title, &row.label, column, unit, &value].map(str::to_owned)
            })
        })
    }
}

//! Rows as JSON objects, for keeping some as they are and putting them back. They must hold only texts, whole numbers and nulls.

use rusqlite::types::ValueRef;
use rusqlite::{Params, ToSql};
use serde_json::{Map, Value};

use super::{AsJson, Tx};
use crate::platform::error::Result;

/// Its names become SQL, so it must come from `Tx::records`.
pub type Record = Map<String, Value>;

impl Tx<'_> {
    pub fn records(&self, sql: &str, params: impl Params) -> Result<Vec<Record>> {
        self.all(sql, params, |row| {
            let field = |(index, name): (usize, &str)| {
                let value = match row.get_ref(index)? {
                    ValueRef::Integer(number) => number.into(),
                    _ => row.get::<_, Option<String>>(index)?.into(),
                };
                Ok((name.to_owned(), value))
            };
            row.as_ref().column_names().enumerate().map(field).collect()
        })
    }

    pub fn insert_records(&self, table: &str, records: &[Record]) -> Result<()> {
        records.iter().try_for_each(|record| {
            let (names, values) = columns(record);
            self.execute(&format!("INSERT INTO {table} ({names}) VALUES ({values})"), [AsJson(record)])
                .map(drop)
        })
    }

    pub fn update_record(&self, table: &str, id: impl ToSql, record: &Record) -> Result<()> {
        let (names, values) = columns(record);
        self.execute(
            &format!("UPDATE {table} SET ({names}) = ({values}) WHERE id = ?2"),
            (AsJson(record), id),
        )
        .map(drop)
    }
}

fn columns(record: &Record) -> (String, String) {
    let list = |each: fn(&String) -> String| record.keys().map(each).collect::<Vec<_>>().join(", ");
    (list(String::clone), list(|name| format!("?1 ->> '{name}'")))
}

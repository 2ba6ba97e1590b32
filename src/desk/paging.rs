//! Numbered pages. A list asks for one row more than it shows, which is far cheaper than counting.

use std::borrow::Cow;
use std::convert::Infallible;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

pub const PAGE_SIZE: usize = 50;
const MAX_PAGE: u32 = 1_000_000;

#[derive(Clone, Copy, Default, Deserialize)]
pub struct PageNumber(u32);

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Paging {
    pub page: u32,
    pub limit: usize,
    pub has_more: bool,
}

impl PageNumber {
    pub fn get(self) -> u32 {
        self.0.clamp(1, MAX_PAGE)
    }

    /// This page of a list that is at hand.
    pub fn of<T>(self, all: Vec<T>) -> (Vec<T>, Paging) {
        let Ok(page) = self.read(|limit, offset| {
            Ok::<_, Infallible>(all.into_iter().skip(offset as usize).take(limit as usize).collect())
        });
        page
    }

    /// Reads this page with `fetch`, which is given a SQL `LIMIT` and `OFFSET`.
    pub fn read<T, E>(
        self,
        fetch: impl FnOnce(i64, i64) -> Result<Vec<T>, E>,
    ) -> Result<(Vec<T>, Paging), E> {
        let page = self.get();
        let mut rows = fetch(PAGE_SIZE as i64 + 1, i64::from(page - 1) * PAGE_SIZE as i64)?;
        let has_more = rows.len() > PAGE_SIZE;
        rows.truncate(PAGE_SIZE);
        Ok((rows, Paging { page, limit: PAGE_SIZE, has_more }))
    }
}

impl JsonSchema for PageNumber {
    fn schema_name() -> Cow<'static, str> {
        "PageNumber".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "integer", "minimum": 1, "maximum": MAX_PAGE})
    }
}

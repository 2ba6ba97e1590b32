//! A period's figures beside those of the one before, as charts and as CSV.

mod sections;
mod table;

use askama::Template;
use axum::extract::RawQuery;
use axum::http::header;
use axum::response::IntoResponse;

use self::sections::Sections;
use super::frame::Frame;
use super::page::{Page, Query, render};
use super::session::SignedIn;
use super::{State, display};
use crate::desk::metrics::period::{NamedPeriod, PeriodInput};
use crate::platform::error::Result;
use crate::platform::spreadsheet;
use crate::platform::store::Tx;

#[derive(Template)]
#[template(path = "reports/page.html")]
struct ReportsPage {
    frame: Frame,
    chosen: Option<NamedPeriod>,
    query: String,
    sections: Sections,
}

pub async fn show(
    site: State,
    SignedIn { actor, .. }: SignedIn,
    RawQuery(query): RawQuery,
    Query(input): Query<PeriodInput>,
) -> Page {
    let input = or_usual(input);
    let read = |tx: &Tx| {
        let (frame, sections) = (Frame::read(tx, &actor, "/reports")?, Sections::read(tx, &actor, &input)?);
        Ok(ReportsPage { frame, chosen: input.period, query: query.unwrap_or_default(), sections })
    };
    render(&site.platform.store.read(read).await?)
}

/// One line for each figure, which a spreadsheet can pivot as it likes.
pub async fn csv(site: State, session: SignedIn, Query(input): Query<PeriodInput>) -> Page {
    let sections =
        site.platform.store.read(|tx| Sections::read(tx, &session.actor, &or_usual(input))).await?;
    let heading = ["report", "row", "figure", "unit", "value"].map(str::to_owned);
    let lines = [heading]
        .into_iter()
        .chain(sections.tables().flat_map(|table| table.records()))
        .map(spreadsheet::line);
    // By the byte order mark, Excel knows it for UTF-8.
    let text = "\u{feff}".to_owned() + &lines.collect::<Result<String>>()?;
    let disposition = format!("attachment; filename=report-{}-{}.csv", sections.first, sections.last);
    Ok((
        [(header::CONTENT_TYPE, "text/csv; charset=utf-8"), (header::CONTENT_DISPOSITION, &disposition)],
        text,
    )
        .into_response())
}

fn or_usual(input: PeriodInput) -> PeriodInput {
    let is_open = input.from.is_none() && input.to.is_none();
    PeriodInput { period: input.period.or(is_open.then_some(NamedPeriod::Last30Days)), ..input }
}

//! A published document of any type as a page, field by field.

use serde_json::Value;

use crate::desk::attachments::Preview;
use crate::desk::content::assets;
use crate::desk::content::fields::{self, Field, Kind};
use crate::desk::content::publications::{Library, Publication};
use crate::platform::error::{Result, if_found};
use crate::platform::id::{AssetId, DocumentId};
use crate::platform::markdown;
use crate::platform::store::Tx;
use crate::web::display;

pub enum Part {
    Html(String),
    /// Under the field's label.
    Facts(String, Vec<Fact>),
}

pub enum Fact {
    Text(String),
    Truth(bool),
    Link { path: String, title: String },
    Image(String),
}

/// Without the fields that title it and give it its place.
pub fn parts(tx: &Tx, library: &Library, publication: &Publication, locale: &str) -> Result<Vec<Part>> {
    let (schema, mut parts) = (&library.kind_of(publication).schema, Vec::new());
    for field in &schema.fields {
        let places_it = field.name == schema.title_field
            || field.name == "position"
            || (field.name == "category" && publication.category().is_some());
        match field.resolved(&publication.values, &library.settings, locale).filter(|_| !places_it) {
            Some(Value::String(text)) if field.kind == Kind::Markdown => {
                parts.push(Part::Html(markdown::to_page(text, |destination| {
                    fields::asset_at(destination).map(|id| library.file(id))
                })));
            }
            Some(value) => {
                let facts = fields::items(value)
                    .iter()
                    .filter_map(|item| fact(tx, library, field, item, locale).transpose());
                let facts = Some(facts.collect::<Result<Vec<_>>>()?).filter(|facts| !facts.is_empty());
                parts.extend(facts.map(|facts| Part::Facts(field.label(), facts)));
            }
            None => {}
        }
    }
    Ok(parts)
}

/// `None` for what is not published, or is gone.
fn fact(tx: &Tx, library: &Library, field: &Field, item: &Value, locale: &str) -> Result<Option<Fact>> {
    let text = display::attribute(item);
    Ok(match (field.item_kind(), item) {
        (Kind::Reference, _) => {
            DocumentId::parse(&text).map(|id| library.with_id(tx, id)).transpose()?.flatten().map(|it| {
                Fact::Link { path: library.path(&it, locale), title: library.title(&it, locale).to_owned() }
            })
        }
        (Kind::Asset, _) => {
            let found =
                AssetId::parse(&text).map(|id| if_found(assets::find(tx, &library.desk, id))).transpose()?;
            found.flatten().map(|asset| match Preview::of(&asset.content_type) {
                Some(Preview::Image) => Fact::Image(library.file(asset.id)),
                _ => Fact::Link { path: library.file(asset.id), title: asset.filename },
            })
        }
        (_, Value::Bool(truth)) => Some(Fact::Truth(*truth)),
        _ => Some(Fact::Text(text)),
    })
}

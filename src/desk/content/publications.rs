//! What is published. The help centre reads nothing else.

use serde_json::Value;

use super::fields::{self, Values};
use super::settings::Settings;
use super::types::{self, CATEGORY, Type};
use crate::access::{Actor, workspaces};
use crate::platform::allowance::Allowance;
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::id::{AssetId, ContentTypeId, DocumentId};
use crate::platform::store::{AsJson, Tx};

/// With the title, these are kept apart for lists.
pub(super) const OUTLINE: [&str; 3] = ["category", "position", "description"];

const VOTES: Allowance = Allowance { name: "votes on an article", most: 1, period: days(1) };

/// A workspace's help centre.
pub struct Library {
    pub desk: Actor,
    pub settings: Settings,
    pub types: Vec<Type>,
    /// Its home's path.
    pub root: String,
}

pub struct Publication {
    pub id: DocumentId,
    kind: ContentTypeId,
    slug: String,
    pub published_at: Time,
    /// In a list, only its outline.
    pub values: Values,
}

impl Library {
    pub fn of(tx: &Tx, actor: &Actor) -> Result<Self> {
        let root = format!("{}/help", workspaces::public_path(tx, actor.workspace.id)?);
        Ok(Self {
            desk: Actor::system(actor.workspace.clone()),
            settings: Settings::of(tx, actor)?,
            types: types::all(tx, actor)?,
            root,
        })
    }

    pub fn is_open(&self, tx: &Tx) -> Result<bool> {
        tx.value(
            "SELECT EXISTS (SELECT 1 FROM publications WHERE workspace_id = ?)",
            [self.desk.workspace.id],
        )
    }

    pub fn outlines(&self, tx: &Tx) -> Result<Vec<Publication>> {
        self.select(tx, "outline", "?2", &true)
    }

    pub fn within(&self, tx: &Tx, category: DocumentId) -> Result<Vec<Publication>> {
        let condition = "document_id IN (SELECT document_id FROM publication_links WHERE target = ?2)";
        let mut linking = self.select(tx, "outline", condition, &category.to_string())?;
        linking.retain(|it| it.category() == Some(category));
        Ok(linking)
    }

    pub fn with_id(&self, tx: &Tx, id: DocumentId) -> Result<Option<Publication>> {
        Ok(self.select(tx, "fields", "document_id = ?2", &id)?.pop())
    }

    pub fn with_slug(&self, tx: &Tx, slug: &str) -> Result<Option<Publication>> {
        Ok(self.select(tx, "fields", "slug = ?2", &slug)?.pop())
    }

    /// By position, and then newest first.
    fn select(
        &self,
        tx: &Tx,
        values: &str,
        condition: &str,
        value: &dyn rusqlite::ToSql,
    ) -> Result<Vec<Publication>> {
        let sql = format!(
            "SELECT document_id, type_id, slug, published_at, {values} FROM publications WHERE workspace_id = ?1 AND {condition} ORDER BY document_id DESC"
        );
        let mut all = tx.all(&sql, (self.desk.workspace.id, value), |row| {
            row.try_into().map(|(id, kind, slug, published_at, AsJson(values))| Publication {
                id,
                kind,
                slug,
                published_at,
                values,
            })
        })?;
        all.sort_by(|one, other| one.position().total_cmp(&other.position()));
        Ok(all)
    }

    pub fn shows(&self, tx: &Tx, asset: AssetId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM publication_links JOIN publications USING (document_id) WHERE target = ? AND workspace_id = ?)";
        tx.value(sql, (asset.to_string(), self.desk.workspace.id))
    }

    pub fn kind_of(&self, publication: &Publication) -> &Type {
        self.types.iter().find(|it| it.id == publication.kind).expect("a document's type is of its workspace")
    }

    pub fn is_category(&self, publication: &Publication) -> bool {
        self.kind_of(publication).name == CATEGORY
    }

    pub fn title<'a>(&self, publication: &'a Publication, locale: &str) -> &'a str {
        self.kind_of(publication)
            .schema
            .title(&publication.values, &self.settings, locale)
            .unwrap_or(&publication.slug)
    }

    pub fn text<'a>(&self, publication: &'a Publication, field: &str, locale: &str) -> Option<&'a str> {
        self.kind_of(publication)
            .schema
            .field(field)
            .ok()?
            .resolved(&publication.values, &self.settings, locale)?
            .as_str()
    }

    /// The locale that a reader of `locale` gets its title in.
    pub fn language<'a>(&'a self, publication: &Publication, locale: &'a str) -> &'a str {
        self.settings.chain(locale).find(|code| self.is_written_in(publication, code)).unwrap_or(locale)
    }

    /// The default locale, and each that it has words of its own in.
    pub fn is_written_in(&self, publication: &Publication, locale: &str) -> bool {
        let mut localized =
            self.kind_of(publication).schema.fields.iter().filter(|field| field.is_translatable());
        locale == self.settings.default_locale
            || localized.any(|field| field.own(&publication.values, &self.settings, locale).is_some())
    }

    /// What it says besides its title, as Markdown.
    pub fn words(&self, publication: &Publication, locale: &str) -> String {
        let schema = &self.kind_of(publication).schema;
        let written =
            schema.fields.iter().filter(|field| field.name != schema.title_field && field.is_text());
        let values = written.filter_map(|field| field.resolved(&publication.values, &self.settings, locale));
        values.flat_map(fields::items).filter_map(Value::as_str).collect::<Vec<_>>().join("\n\n")
    }

    pub fn file(&self, asset: AssetId) -> String {
        format!("{}/files/{asset}", self.root)
    }

    pub fn home(&self, locale: &str) -> String {
        if locale == self.settings.default_locale {
            self.root.clone()
        } else {
            format!("{}/{locale}", self.root)
        }
    }

    pub fn path(&self, publication: &Publication, locale: &str) -> String {
        let section = if self.is_category(publication) { "categories" } else { "articles" };
        format!("{}/{section}/{}", self.home(locale), publication.slug)
    }
}

impl Publication {
    pub fn category(&self) -> Option<DocumentId> {
        self.values.get("category").and_then(Value::as_str).and_then(DocumentId::parse)
    }

    fn position(&self) -> f64 {
        self.values.get("position").and_then(Value::as_f64).unwrap_or(f64::MAX)
    }
}

pub(super) fn fields_of(tx: &Tx, id: DocumentId) -> Result<Option<Values>> {
    tx.first("SELECT fields FROM publications WHERE document_id = ?", [id], |row| {
        row.get(0).map(|AsJson(values)| values)
    })
}

/// `source` is the reader's network address, unless rate limits are off.
pub fn count_vote(tx: &Tx, publication: &Publication, source: Option<&str>, has_helped: bool) -> Result<()> {
    if let Some(source) = source
        && !VOTES.take(tx, format!("{source} {}", publication.id), 1)?
    {
        return Ok(());
    }
    tx.execute(
        "UPDATE documents SET helpful = helpful + ?1, unhelpful = unhelpful + 1 - ?1 WHERE id = ?2",
        (has_helped, publication.id),
    )
    .map(drop)
}

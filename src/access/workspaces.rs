//! A workspace is one team's desk. Nothing in one is visible from another.

use jiff::tz::TimeZone;
use rusqlite::Row;
use schemars::JsonSchema;
use serde::Serialize;

use crate::platform::error::{Code, Error, Result};
use crate::platform::id::WorkspaceId;
use crate::platform::store::Tx;
use crate::platform::text::{free_slug, one_line};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub name: String,
    /// Results give it once, at their top level.
    #[serde(skip)]
    pub timezone: String,
}

impl Workspace {
    pub fn zone(&self) -> TimeZone {
        TimeZone::get(&self.timezone).unwrap_or(TimeZone::UTC)
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { id: row.get(0)?, name: row.get(1)?, timezone: row.get(2)? })
    }
}

pub fn create(tx: &Tx, name: &str, timezone: &str) -> Result<Workspace> {
    let (name, timezone) = (free_name(tx, name, None)?, super::checked_timezone(timezone)?);
    let sql = "INSERT INTO workspaces (name, slug, timezone, created_at) VALUES (?, ?, ?, ?)";
    get(
        tx,
        WorkspaceId(tx.insert(
            sql,
            (
                &name,
                free_slug(&name, "desk", |slug| with_slug(tx, Some(slug)).map(|it| it.is_some()))?,
                timezone,
                tx.now,
            ),
        )?),
    )
}

/// As a public page's address names it. With no slug, it is the installation's first.
pub fn with_slug(tx: &Tx, slug: Option<&str>) -> Result<Option<Workspace>> {
    let sql = "SELECT id, name, timezone FROM workspaces WHERE coalesce(slug = ?, TRUE) ORDER BY id";
    tx.first(sql, [slug], Workspace::from_row)
}

/// What the paths of its public pages begin with.
pub fn public_path(tx: &Tx, id: WorkspaceId) -> Result<String> {
    tx.value(
        "SELECT iif(id = (SELECT min(id) FROM workspaces), '', '/w/' || slug) FROM workspaces WHERE id = ?",
        [id],
    )
}

pub fn update(tx: &Tx, id: WorkspaceId, name: &str, timezone: &str) -> Result<Workspace> {
    let sql = "UPDATE workspaces SET name = ?, timezone = ? WHERE id = ?";
    tx.execute(sql, (free_name(tx, name, Some(id))?, super::checked_timezone(timezone)?, id))?;
    get(tx, id)
}

fn free_name(tx: &Tx, name: &str, holder: Option<WorkspaceId>) -> Result<String> {
    let name = super::checked_name("workspace name", name)?;
    if all(tx)?.iter().any(|other| is_named(other, &name) && Some(other.id) != holder) {
        let message = format!("A workspace named {name} already exists.");
        return Err(Error::new(Code::Conflict, message, "Choose another name."));
    }
    Ok(name)
}

pub fn set_organization(tx: &Tx, id: WorkspaceId, name: &str) -> Result<usize> {
    tx.execute(
        "UPDATE workspaces SET organization = ? WHERE id = ?",
        (super::checked_name("organization", name)?, id),
    )
}

pub fn get(tx: &Tx, id: WorkspaceId) -> Result<Workspace> {
    tx.first("SELECT id, name, timezone FROM workspaces WHERE id = ?", [id], Workspace::from_row)?
        .ok_or_else(|| Error::not_found("Workspace", "Check the id."))
}

pub fn all(tx: &Tx) -> Result<Vec<Workspace>> {
    tx.all("SELECT id, name, timezone FROM workspaces ORDER BY id", [], Workspace::from_row)
}

/// The workspace that a command means: the one named, or the only one.
pub fn choose(tx: &Tx, name: Option<&str>) -> Result<Workspace> {
    let workspaces = all(tx)?;
    let names = || workspaces.iter().map(|workspace| &*workspace.name).collect::<Vec<_>>().join(", ");
    match (workspaces.as_slice(), name) {
        ([], _) => {
            let next_step = "Create one with `helpdesk init`, or open the link that `helpdesk serve` prints.";
            Err(Error::new(Code::NotFound, "There is no workspace yet.", next_step))
        }
        ([only], None) => Ok(only.clone()),
        (_, None) => {
            let next_step = format!("Pass --workspace with one of: {}.", names());
            Err(Error::new(Code::Validation, "There are several workspaces.", next_step))
        }
        (_, Some(name)) => workspaces
            .iter()
            .find(|workspace| is_named(workspace, name))
            .cloned()
            .ok_or_else(|| Error::not_found("Workspace", format!("Use one of: {}.", names()))),
    }
}

fn is_named(workspace: &Workspace, name: &str) -> bool {
    workspace.name.to_lowercase() == one_line(name, usize::MAX).to_lowercase()
}

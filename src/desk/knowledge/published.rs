//! The sources that stand for published documents, one for each language that a document is written in.

use super::add::Blank;
use super::content::{Content, MAX_QUESTIONS};
use super::{Audience, SourceKind};
use crate::access::Actor;
use crate::platform::config::Origin;
use crate::platform::error::Result;
use crate::platform::id::{DocumentId, SourceId};
use crate::platform::store::{AsJson, Tx};

pub struct Edition {
    pub path: String,
    pub title: String,
    pub text: String,
}

/// Each keeps the ways to ask that the team has added to it.
pub fn replace(
    tx: &Tx,
    actor: &Actor,
    site: &Origin,
    document: DocumentId,
    editions: Vec<Edition>,
) -> Result<()> {
    keep_questions(tx, document)?;
    let paths = AsJson(editions.iter().map(|it| &it.path).collect::<Vec<_>>());
    tx.execute("DELETE FROM knowledge_sources WHERE document_id = ? AND path NOT IN (SELECT value FROM json_each(?))", (document, paths))?;
    for Edition { path, title, text } in editions {
        let url = &format!("{site}{path}");
        let sql = "SELECT id FROM knowledge_sources WHERE document_id = ? AND path = ?";
        let mut inherited = None;
        let source = match tx.first(sql, (document, &path), |row| row.get(0))? {
            Some(id) => super::find(tx, actor, id)?,
            None => {
                // Someone may have added the page by its address.
                tx.execute(
                    "DELETE FROM knowledge_sources WHERE workspace_id = ? AND url = ?",
                    (actor.workspace.id, url),
                )?;
                let source = Blank {
                    kind: SourceKind::Document,
                    name: Some(&title),
                    url: Some(url),
                    audience: Audience::Customers,
                    site: None,
                }
                .insert(tx, actor)?;
                tx.execute(
                    "UPDATE knowledge_sources SET document_id = ?, path = ? WHERE id = ?",
                    (document, path, source.cited.id),
                )?;
                inherited = Some(
                    tx.value::<AsJson<_>>("SELECT questions FROM documents WHERE id = ?", [document])?.0,
                );
                source
            }
        };
        Content {
            name: title,
            body: text,
            questions: inherited.unwrap_or(Content::of(tx, &source)?.questions),
        }
        .store(tx, actor, &source)?;
    }
    Ok(())
}

/// Call it before its sources go. Its next ones begin with these.
pub fn keep_questions(tx: &Tx, document: DocumentId) -> Result<()> {
    let sql = "UPDATE documents SET questions = (SELECT json_group_array(value) FROM (SELECT DISTINCT q.value FROM knowledge_sources s
                 JOIN knowledge_versions v ON v.source_id = s.id AND v.version = s.version, json_each(v.questions) q WHERE document_id = ?1 LIMIT ?2))
               WHERE id = ?1 AND EXISTS (SELECT 1 FROM knowledge_sources WHERE document_id = ?1)";
    tx.execute(sql, (document, MAX_QUESTIONS as i64)).map(drop)
}

pub fn document_of(tx: &Tx, source: SourceId) -> Result<Option<DocumentId>> {
    Ok(tx
        .first("SELECT document_id FROM knowledge_sources WHERE id = ?", [source], |row| row.get(0))?
        .flatten())
}

/// At each start, since `public_url` may have changed.
pub fn relink(tx: &Tx, site: &Origin) -> Result<()> {
    tx.execute("UPDATE OR REPLACE knowledge_sources SET url = ?1 || path WHERE document_id IS NOT NULL AND url <> ?1 || path", [site.as_str()]).map(drop)
}

use schemars::JsonSchema;
use serde::Serialize;

use super::{OneSource, Source};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Bucket, Class, Operation};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::store::Tx;

pub fn delete_knowledge_source() -> Operation {
    Operation::new("delete_knowledge_source", Class::Sensitive, delete)
        .tool(Scope::KnowledgeDelete, Tier::Send)
        .confirmed_after(loss)
        .rate_limited(Bucket::KNOWLEDGE_DELETES)
        .delete("/knowledge/sources/{source_id}")
        .describe(
            "Deletes a knowledge source for good, with its passages, versions, scans, tags and citations. The first call deletes \
             nothing and returns a preview with a confirm_token; if the user approves, repeat the call with that token within 5 minutes.",
        )
}

#[derive(Serialize, JsonSchema)]
struct Loss {
    source: Source,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    deleted: bool,
    source: Source,
}

fn loss(tx: &Tx, actor: &Actor, input: OneSource) -> Result<Loss> {
    let source = super::find(tx, actor, input.source_id)?;
    source.require_not_published().map(|()| Loss { source })
}

fn delete(tx: &Tx, actor: &Actor, input: OneSource) -> Result<Deleted> {
    let Loss { source } = loss(tx, actor, input)?;
    tx.execute("INSERT OR IGNORE INTO knowledge_site_exclusions SELECT site_id, url, body_hash FROM knowledge_sources WHERE id = ?", [source.cited.id])?;
    tx.execute("DELETE FROM knowledge_sources WHERE id = ?", [source.cited.id])?;
    Event::new(EventKind::KnowledgeDeleted).before(source.state()).record(tx, actor)?;
    Ok(Deleted { deleted: true, source })
}

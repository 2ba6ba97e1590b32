//! Adding many FAQ entries at once.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SourceKind;
use super::add::{self, NewText};
use super::content::Content;
use super::update;
use crate::access::Actor;
use crate::access::permissions::Role;
use crate::operation::{Class, Operation};
use crate::platform::error::{Error, Result};
use crate::platform::store::Tx;
use crate::platform::text::one_line;

pub const MAX_ENTRIES: usize = 5000;

pub fn import_knowledge_entries() -> Operation {
    Operation::new("import_knowledge_entries", Class::Sensitive, import)
        .for_people(Role::Agent)
        .idempotent()
        .describe("Adds FAQ entries, all or none. One whose name is already there gets the new answer and keeps its other questions.")
}

#[derive(Deserialize, JsonSchema)]
struct Entries {
    #[schemars(length(min = 1, max = MAX_ENTRIES))]
    entries: Vec<NewText>,
}

#[derive(Default, Serialize, JsonSchema)]
struct Imported {
    added: usize,
    updated: usize,
    unchanged: usize,
}

fn import(tx: &Tx, actor: &Actor, input: Entries) -> Result<Imported> {
    let (mut imported, mut names) = (Imported::default(), HashSet::new());
    for entry in input.entries {
        let name = one_line(&entry.name, 80);
        if !names.insert(one_line(&entry.name, usize::MAX)) {
            return Err(Error::invalid(
                "entries",
                format!("“{name}” is there twice, so nothing was imported."),
            ));
        }
        take(tx, actor, entry, &mut imported).map_err(|error| {
            error.with_next_step(format!("Correct the entry “{name}”. Nothing was imported."))
        })?;
    }
    Ok(imported)
}

fn take(tx: &Tx, actor: &Actor, mut entry: NewText, imported: &mut Imported) -> Result<()> {
    entry.questions.get_or_insert_default().insert(0, entry.name.clone());
    let Some(source) = add::named(tx, actor, &entry.name, [SourceKind::Faq, SourceKind::Manual])? else {
        imported.added += 1;
        return add::write(tx, actor, entry).map(drop);
    };
    let old = Content::of(tx, &source)?;
    let questions = [old.questions, entry.questions.unwrap_or_default()].concat();
    let has_changed = Content { name: entry.name, questions, body: entry.body.unwrap_or(old.body) }
        .store(tx, actor, &source)?
        | update::set_audience(tx, &source, entry.audience)?
        | update::set_tags(tx, &source, entry.tags)?;
    *(if has_changed { &mut imported.updated } else { &mut imported.unchanged }) += 1;
    Ok(())
}

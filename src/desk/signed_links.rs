//! Links that give a file to anyone for a day.

use std::fmt::Display;

use crate::platform::Platform;
use crate::platform::clock::{Time, days};
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::WorkspaceId;

const PURPOSE: &str = "file link";

/// The last part of its address, and until when it works.
pub fn make(platform: &Platform, workspace: WorkspaceId, id: impl Display) -> (String, Time) {
    let expires_at = platform.clock.now() + days(1);
    let claim = format!("{workspace}.{id}.{}", expires_at.as_second());
    (format!("{claim}.{}", platform.vault.sign(PURPOSE, &claim)), expires_at)
}

pub fn read<Id>(platform: &Platform, link: &str, parse: fn(&str) -> Option<Id>) -> Result<(WorkspaceId, Id)> {
    let read = || {
        let (claim, _) = link
            .rsplit_once('.')
            .filter(|(claim, signature)| platform.vault.verify(PURPOSE, claim, signature))?;
        let [workspace, id, end] = claim.split('.').collect::<Vec<_>>().try_into().ok()?;
        end.parse::<i64>().ok().filter(|end| platform.clock.now().as_second() < *end)?;
        WorkspaceId::parse(workspace).zip(parse(id))
    };
    read().ok_or_else(|| {
        Error::new(Code::NotFound, "This link has expired or is not whole.", "Ask for a new one.")
    })
}

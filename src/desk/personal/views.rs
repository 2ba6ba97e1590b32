//! The selections that a member has saved under a name.

use crate::access;
use crate::access::members::Member;
use crate::desk::conversations::selection::Selection;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::ViewId;
use crate::platform::store::{AsJson, Tx};

const MAX_PER_MEMBER: usize = 20;

pub struct SavedView {
    pub id: ViewId,
    pub name: String,
    pub selection: Selection,
}

pub fn list(tx: &Tx, member: &Member) -> Result<Vec<SavedView>> {
    tx.all(
        "SELECT id, name, selection FROM saved_views WHERE member_id = ? ORDER BY id",
        [member.id],
        |row| row.try_into().map(|(id, name, AsJson(selection))| SavedView { id, name, selection }),
    )
}

/// It takes the place of one with the same name.
pub fn save(tx: &Tx, member: &Member, name: &str, selection: &Selection) -> Result<()> {
    let name = access::checked_name("name", name)?;
    tx.execute("DELETE FROM saved_views WHERE member_id = ? AND name = ?", (member.id, &name))?;
    if list(tx, member)?.len() >= MAX_PER_MEMBER {
        return Err(Error::new(
            Code::Conflict,
            format!("You can have {MAX_PER_MEMBER} saved views."),
            "Delete one first.",
        ));
    }
    let sql = "INSERT INTO saved_views (member_id, name, selection) VALUES (?, ?, ?)";
    tx.insert(sql, (member.id, name, AsJson(selection))).map(drop)
}

pub fn delete(tx: &Tx, member: &Member, id: ViewId) -> Result<()> {
    tx.execute("DELETE FROM saved_views WHERE id = ? AND member_id = ?", (id, member.id)).map(drop)
}

//! Who is calling and what they may do: workspaces, members, sessions and credentials.

pub mod accounts;
pub mod actor;
pub mod credentials;
pub mod last_seen;
pub mod links;
pub mod members;
pub mod passwords;
pub mod permissions;
pub mod profiles;
pub mod sessions;
pub mod throttle;
pub mod workspaces;

pub use self::actor::{Actor, attribution};

use crate::platform::error::{Code, Error, Result};
use crate::platform::text::one_line;

pub const MAX_NAME_CHARS: usize = 80;

/// The name of a workspace, a member or a credential, as it is stored.
pub fn checked_name(field: &str, text: &str) -> Result<String> {
    let name = one_line(text, MAX_NAME_CHARS + 1);
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
        return Err(Error::invalid(
            field,
            format!("The {field} must have 1 to {MAX_NAME_CHARS} characters."),
        ));
    }
    Ok(name)
}

/// The same for a `noun` whose name must differ from all `others` by more than case.
pub fn unique_name<'a>(noun: &str, text: &str, mut others: impl Iterator<Item = &'a str>) -> Result<String> {
    let name = checked_name("name", text)?;
    match others.find(|other| other.to_lowercase() == name.to_lowercase()) {
        Some(other) => Err(Error::new(
            Code::Conflict,
            format!("A {noun} named {other} already exists."),
            "Choose another name.",
        )),
        None => Ok(name),
    }
}

/// Refuses one more of something that a workspace has `count` of.
pub fn require_room(plural: &str, count: usize, most: usize) -> Result<()> {
    let full =
        || Error::new(Code::Conflict, format!("A workspace can have {most} {plural}."), "Delete one first.");
    (count < most).then_some(()).ok_or_else(full)
}

/// A time zone's name, as it is stored.
pub fn checked_timezone(text: &str) -> Result<String> {
    let name = jiff::tz::TimeZone::get(text.trim()).ok().and_then(|zone| zone.iana_name().map(str::to_owned));
    name.ok_or_else(|| {
        Error::invalid("timezone", "The time zone must be a name such as Europe/Berlin or UTC.")
    })
}

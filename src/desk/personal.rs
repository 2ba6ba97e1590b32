//! What each member has to themselves in the web inbox. None of it is a change to the desk, so none is in its log.

pub mod reading;
pub mod unsent;
pub mod views;

//! The wire formats of each channel, turned into the desk's own terms.

pub mod mail;

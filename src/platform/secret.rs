//! Random tokens and the hashes under which they are stored.

use aws_lc_rs::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

pub type Hash = [u8; 32];

/// A token or password in the clear. It has no `Debug` or `Display`, so it cannot slip into a log.
#[derive(Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    /// 192 random bits. The prefix lets people and secret scanners tell what it opens.
    pub fn generate(prefix: &str) -> Self {
        Self(format!("{prefix}{}", random_hex::<24>()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Enough for a random token, which cannot be guessed. Passwords need `access::passwords`.
    pub fn hash(&self) -> Hash {
        sha256(self.0.as_bytes())
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    hex::encode(bytes)
}

/// Ties what a caller was told to the log and the events of the same request.
pub fn request_id() -> String {
    random_hex::<8>()
}

pub fn sha256(bytes: &[u8]) -> Hash {
    let mut hash = Hash::default();
    hash.copy_from_slice(digest(&SHA256, bytes).as_ref());
    hash
}

/// Sorts the fields first, so that their order and spacing make no difference.
pub fn hash_json(value: &mut serde_json::Value) -> Hash {
    value.sort_all_objects();
    sha256(value.to_string().as_bytes())
}

//! Argon2id, with few hashes at a time, because each takes 19 MiB and most of a core.

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier, phc};
use tokio::sync::Semaphore;

use crate::platform::error::{Error, Result};
use crate::platform::secret::Secret;

pub const MIN_CHARS: usize = 8;
pub const MAX_CHARS: usize = 256;
static HASHING: Semaphore = Semaphore::const_new(2);
static WAITING: Semaphore = Semaphore::const_new(128);

#[derive(PartialEq)]
pub struct PasswordHash(pub(super) String);

pub async fn hash(password: &Secret) -> Result<PasswordHash> {
    if !(MIN_CHARS..=MAX_CHARS).contains(&password.expose().chars().count()) {
        let message = format!("The password must have {MIN_CHARS} to {MAX_CHARS} characters.");
        return Err(Error::invalid("password", message));
    }
    let hash = in_turn(|| Argon2::default().hash_password(password.expose().as_bytes())).await?;
    Ok(PasswordHash(hash.map_err(Error::internal)?.to_string()))
}

/// With no hash to compare, this takes just as long, so the time tells nobody which accounts exist.
pub async fn verify(password: &Secret, hash: Option<&PasswordHash>) -> Result<bool> {
    let (argon2, password) = (Argon2::default(), password.expose().as_bytes());
    match hash {
        Some(hash) => {
            let parsed = phc::PasswordHash::new(&hash.0).map_err(Error::internal)?;
            in_turn(|| argon2.verify_password(password, &parsed).is_ok()).await
        }
        None => in_turn(|| std::hint::black_box(argon2.hash_password(password))).await.map(|_| false),
    }
}

async fn in_turn<T>(work: impl FnOnce() -> T) -> Result<T> {
    let _place = WAITING.try_acquire().map_err(|_| Error::busy())?;
    let _turn = HASHING.acquire().await.map_err(Error::internal)?;
    Ok(tokio::task::block_in_place(work))
}

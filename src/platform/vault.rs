//! The key file in the data folder. With it, a copy of the database alone gives away no secret.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, anyhow};
use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::hmac;

use super::secret::random_hex;

pub struct Vault {
    root: hmac::Key,
}

impl Vault {
    pub(super) fn open(folder: &Path) -> anyhow::Result<Self> {
        let path = folder.join(super::KEY_FILE);
        if !path.exists() {
            let mut new = tempfile::NamedTempFile::new_in(folder)?;
            new.write_all(random_hex::<32>().as_bytes())?;
            new.as_file().sync_all()?;
            match new.persist_noclobber(&path) {
                Err(lost_race) if lost_race.error.kind() == ErrorKind::AlreadyExists => {}
                persisted => persisted.map(drop)?,
            }
            std::fs::File::open(folder)?.sync_all()?;
        }
        let mut key = [0; 32];
        hex::decode_to_slice(std::fs::read(&path)?.trim_ascii(), &mut key)
            .context("secret.key is damaged")?;
        Ok(Self { root: hmac::Key::new(hmac::HMAC_SHA256, &key) })
    }

    /// Proof that we wrote `text`. The purpose keeps one use's proof from serving for another.
    pub fn sign(&self, purpose: &str, text: &str) -> String {
        hex::encode(self.tag(purpose, text))
    }

    pub fn verify(&self, purpose: &str, text: &str, signature: &str) -> bool {
        aws_lc_rs::constant_time::verify_slices_are_equal(
            self.sign(purpose, text).as_bytes(),
            signature.as_bytes(),
        )
        .is_ok()
    }

    pub fn seal(&self, secret: &[u8]) -> anyhow::Result<Vec<u8>> {
        let mut sealed = secret.to_vec();
        let nonce = self
            .cipher()?
            .seal_in_place_append_tag(Aad::empty(), &mut sealed)
            .map_err(|_| anyhow!("cannot encrypt"))?;
        Ok([nonce.as_ref().as_slice(), &sealed].concat())
    }

    /// `None` if it was sealed under another key file.
    pub fn unseal(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, rest) = sealed.split_first_chunk::<NONCE_LEN>()?;
        let mut rest = rest.to_vec();
        Some(self.cipher().ok()?.open_in_place(Nonce::from(nonce), Aad::empty(), &mut rest).ok()?.to_vec())
    }

    fn cipher(&self) -> anyhow::Result<RandomizedNonceKey> {
        RandomizedNonceKey::new(&AES_256_GCM, self.tag("encryption", "").as_ref())
            .map_err(|_| anyhow!("cannot derive a key"))
    }

    fn tag(&self, purpose: &str, text: &str) -> hmac::Tag {
        hmac::sign(&self.root, format!("{purpose}\0{text}").as_bytes())
    }
}

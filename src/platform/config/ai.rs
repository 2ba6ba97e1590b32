//! The `[ai]` section.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use url::Url;

pub const USUAL_EMBEDDING_MODEL: &str = "Xenova/all-MiniLM-L6-v2";

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ai {
    pub base_url: Option<Url>,
    pub model: Option<String>,
    pub api_key: Option<ApiKey>,
    pub timeout_seconds: NonZeroU16,
    pub embedding_model: EmbeddingModel,
    pub embedding_sha256: Option<String>,
    pub model_hub: Url,
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct ApiKey(pub String);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "String")]
pub enum EmbeddingModel {
    Off,
    Named(String),
    Folder(PathBuf),
}

impl From<String> for EmbeddingModel {
    fn from(text: String) -> Self {
        let is_word = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match text.split_once('/') {
            _ if text.eq_ignore_ascii_case("off") => Self::Off,
            Some((publisher, name)) if is_word(publisher) && is_word(name) => Self::Named(text),
            _ => Self::Folder(text.into()),
        }
    }
}

impl Ai {
    /// A folder is written relative to the file. `models/small` could be either, and is the folder if there is one.
    pub(super) fn anchor(&mut self, folder: &Path) {
        match &self.embedding_model {
            EmbeddingModel::Folder(path) => self.embedding_model = EmbeddingModel::Folder(folder.join(path)),
            EmbeddingModel::Named(name) if folder.join(name).is_dir() => {
                self.embedding_model = EmbeddingModel::Folder(folder.join(name))
            }
            _ => {}
        }
    }

    pub(super) fn check(&self) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.base_url.is_some() == self.model.is_some(),
            "key `ai`: give both `base_url` and `model`, or neither"
        );
        Ok(())
    }
}

impl Default for Ai {
    fn default() -> Self {
        Self {
            base_url: None,
            model: None,
            api_key: None,
            timeout_seconds: const { NonZeroU16::new(45).unwrap() },
            embedding_model: EmbeddingModel::Named(USUAL_EMBEDDING_MODEL.to_owned()),
            embedding_sha256: None,
            model_hub: Url::parse("https://huggingface.co").expect("the address is valid"),
        }
    }
}

impl std::fmt::Debug for ApiKey {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("…")
    }
}

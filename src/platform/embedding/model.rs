//! Running a sentence transformer in ONNX form.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use rten::{ModelOptions, RunOptions, ThreadPool, Value};
use tokenizers::{EncodeOptions, Tokenizer, TruncationParams};

use super::Vector;
use crate::platform::secret::{Hash, sha256};

pub(super) const WEIGHTS: &str = "onnx/model_quantized.onnx";
pub(super) const TOKENIZER: &str = "tokenizer.json";
const MAX_TOKENS: usize = 256;
/// More than those tokens ever span.
const MAX_BYTES: usize = 4096;
const LOWEST_PRIORITY: i32 = 19;

pub struct Model {
    /// Vectors can be compared only with those of the same model.
    pub fingerprint: Hash,
    network: rten::Model,
    tokenizer: Tokenizer,
    prompt: Arc<ThreadPool>,
    leisurely: Arc<ThreadPool>,
}

/// Each has one thread of its own, so a question never waits behind a site, and a core stays free for the inbox.
#[derive(Clone, Copy)]
pub enum Pace {
    Prompt,
    Leisurely,
}

impl Model {
    pub(super) fn load(folder: &Path) -> anyhow::Result<Self> {
        let read = |file| fs::read(folder.join(file)).with_context(|| format!("cannot read {file}"));
        let tokenizer = tokenizers::from_bytes(read(TOKENIZER)?).map_err(|error| anyhow!(error))?;
        let fingerprint = sha256(&read(WEIGHTS)?);
        let [prompt, leisurely] = [(); 2].map(|()| Arc::new(ThreadPool::with_num_threads(1)));
        // Only on Linux has a thread a priority of its own.
        if cfg!(target_os = "linux") {
            leisurely.run(|| rustix::process::setpriority_process(None, LOWEST_PRIORITY))?;
        }
        let network = ModelOptions::with_all_ops().prepack_weights(true).load_file(folder.join(WEIGHTS))?;
        let model = Self { fingerprint, network, tokenizer, prompt, leisurely };
        model.embed("A trial.", Pace::Prompt).map(|_| model)
    }

    /// The mean of its tokens' vectors. Only the start of a long text counts.
    pub fn embed(&self, text: &str, pace: Pace) -> anyhow::Result<Vector> {
        let options =
            EncodeOptions::default().without_padding().with_truncation(TruncationParams::new(MAX_TOKENS));
        let encodings = self.tokenizer.encode(&text[..text.floor_char_boundary(MAX_BYTES)], &options).wait();
        let encoding = encodings.map_err(|error| anyhow!(error))?.pop().context("the text has no tokens")?;
        let ids: Vec<_> = encoding.ids().iter().map(|id| id.cast_signed()).collect();
        let mut inputs = Vec::new();
        // One text without padding: every token counts, and all are of the first sequence.
        for (name, numbers) in [
            ("attention_mask", vec![1; ids.len()]),
            ("token_type_ids", vec![0; ids.len()]),
            ("input_ids", ids),
        ] {
            let value = Value::from_shape([1, numbers.len()], numbers)?;
            inputs.extend(self.network.find_node(name).map(|node| (node, value.into())));
        }
        let pool = match pace {
            Pace::Prompt => &self.prompt,
            Pace::Leisurely => &self.leisurely,
        };
        let output = *self.network.output_ids().first().context("the model has no output")?;
        let [tokens] = self.network.run_n(
            inputs,
            [output],
            Some(RunOptions::default().with_thread_pool(Some(pool.clone()))),
        )?;
        let ([_, _, width], numbers) = tokens.into_shape_vec::<f32, 3>()?;
        Ok(Vector::mean(numbers.chunks(width.max(1)).map(|token| token.iter().copied())))
    }
}

//! An automatic answer in Markdown, with the sources that it stands on.

use crate::desk::knowledge::answer::Answer;
use crate::desk::knowledge::inquiry::{ANSWERS, Hit};
use crate::desk::knowledge::{Citation, SourceKind};
use crate::platform::id::PassageId;
use crate::platform::markdown;

pub struct Offer {
    pub text: String,
    pub sources: Vec<Citation>,
    /// What it quotes first. A model's answer quotes nothing.
    pub passage: Option<PassageId>,
}

impl Offer {
    /// The best is quoted. So is any other that seems to answer, and the rest are linked if they have a page.
    pub fn articles(hits: &[Hit]) -> Option<Self> {
        let passage = hits.first()?.passages.first()?.id;
        let (mut parts, mut sources) = (Vec::new(), Vec::new());
        for (rank, hit) in hits.iter().enumerate() {
            let is_quoted = rank == 0 || hit.confidence >= ANSWERS;
            if is_quoted || hit.source.url.is_some() {
                parts.push(format!("**{}**", name(&hit.source)));
                parts.extend(is_quoted.then(|| quotation(hit)));
                sources.push(hit.source.clone());
            }
        }
        Some(Self { text: parts.join("\n\n"), sources, passage: Some(passage) })
    }

    /// `None` if the model declined, or wrote something that cites no source.
    pub fn written(answer: Answer) -> Option<Self> {
        let Answer { advice, citations: sources, .. } = answer;
        let notes: String = sources
            .iter()
            .zip(1..)
            .map(|(source, number)| format!("\n\\[{number}\\] {}", name(source)))
            .collect();
        advice.response.contains("[1]").then(|| Self {
            text: format!("{}\n{notes}", advice.response),
            sources,
            passage: None,
        })
    }
}

fn name(source: &Citation) -> String {
    let name = markdown::escaped(&source.name);
    source.url.as_ref().map_or(name.clone(), |url| format!("[{name}](<{url}>)"))
}

/// What the team wrote is Markdown already. What was read from a page or a file is plain text.
fn quotation(hit: &Hit) -> String {
    match hit.source.kind {
        SourceKind::Manual | SourceKind::Faq | SourceKind::Document => hit.quotation(),
        SourceKind::Url | SourceKind::File => markdown::escaped(&hit.quotation()),
    }
}

//! What a mail says: its new text, the history that it quotes, and its files.

use super::mime::Part;
use super::parts::{self, Contents, File};
use super::quotes;
use super::subject::{self, Prefix};
use crate::platform::text::one_line;

const MAX_HIDDEN_CHARS: usize = 20_000;
const MAX_TEXT_BYTES: usize = 512 * 1024;

pub struct Body {
    pub content: String,
    pub quoted_text: Option<String>,
    /// Words that a reader would not see. They are in neither text.
    pub hidden_text: Option<String>,
    /// The HTML version as its sender wrote it, not yet cleaned.
    pub html: Option<String>,
    pub files: Vec<File>,
}

pub fn read(mail: &Part, subject: &str) -> Body {
    let Contents { text, html, mut files } = parts::contents(mail);
    let has_parent = ["In-Reply-To", "References"].into_iter().any(|name| mail.headers.has(name));
    let prefix = subject::prefix(subject).or(has_parent.then_some(Prefix::Reply));
    let (shown, rest) = text.shown.split_at(text.shown.floor_char_boundary(MAX_TEXT_BYTES));
    let (mut content, mut quoted_text) = quotes::fold(shown, prefix);
    let mut hidden = text.hidden;
    // Any sender can call an element a quote, so it has to read like one too.
    if text.collapsed.len() <= MAX_TEXT_BYTES && quotes::is_history(&text.collapsed, shown) {
        let history = [quoted_text.unwrap_or_default(), text.collapsed].join("\n\n");
        quoted_text = Some(history.trim().to_owned()).filter(|history| !history.is_empty());
    } else {
        hidden.extend([" ", &text.collapsed]);
    }
    // A text too long to be a message is shown in part, and kept whole as a file.
    if !rest.is_empty() {
        content.push_str("\n\n[The rest is in message.txt.]");
        files.push(File {
            name: Some("message.txt".to_owned()),
            content_type: "text/plain".to_owned(),
            content_id: None,
            content: text.shown.into(),
        });
    }
    let hidden_text = hidden.contains(char::is_alphanumeric).then(|| one_line(&hidden, MAX_HIDDEN_CHARS));
    Body { content, quoted_text, hidden_text, html: (!html.is_empty()).then(|| html.join("\n")), files }
}

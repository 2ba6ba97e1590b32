//! What a mail says: its new text, the history that it quotes, and its files.

use super::mime::Part;
use super::parts::{self, File};
use super::quotes;

const MAX_TEXT_BYTES: usize = 512 * 1024;

pub struct Body {
    pub content: String,
    pub quoted_text: Option<String>,
    /// The HTML has words that a reader would not see. They are in neither text.
    pub has_hidden_text: bool,
    /// The HTML version as its sender wrote it, not yet cleaned.
    pub html: Option<String>,
    pub files: Vec<File>,
}

pub fn read(mail: &Part, subject: &str) -> Body {
    let (text, mut files) = parts::text_and_files(mail);
    let text = within_limit(text, &mut files);
    let (content, quoted_text) = quotes::fold(subject, &text);
    let (content, quoted_text) = (content.to_owned(), quoted_text.map(str::to_owned));
    Body { content, quoted_text, has_hidden_text: false, html: None, files }
}

/// A text too long to be a message is shown in part, and kept whole as a file.
fn within_limit(text: String, files: &mut Vec<File>) -> String {
    if text.len() <= MAX_TEXT_BYTES {
        return text;
    }
    let shown =
        format!("{}\n\n[The rest is in message.txt.]", &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
    files.push(File {
        name: Some("message.txt".to_owned()),
        content_type: "text/plain".to_owned(),
        content_id: None,
        content: text.into(),
    });
    shown
}

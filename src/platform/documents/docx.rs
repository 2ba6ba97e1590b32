//! The body of a Word file, as it reads with every tracked change accepted.

mod styles;

use std::collections::HashMap;
use std::io::Cursor;

use memchr::memmem;
use zip::ZipArchive;

use self::styles::{Role, Styles, value};
use super::encoding::decode_markup;
use super::writer::{Gap, Writer};
use super::xml::{Element, unpack};
use super::{Document, Problem};

/// Begins both the old format and the wrapper of an encrypted file in the new one.
const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";
/// Word for the web uses the second name.
const BODY_PARTS: [&str; 2] = ["word/document.xml", "word/document2.xml"];

pub fn read(bytes: &[u8]) -> Result<Document, Problem> {
    if bytes.starts_with(COMPOUND_FILE_SIGNATURE) {
        let stream: Vec<_> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
        return Err(if memmem::find(bytes, &stream).is_some() {
            Problem::Encrypted
        } else {
            Problem::OldWord
        });
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).or(Err(Problem::NotDocx))?;
    let mut part =
        |name: &str| Some(unpack(archive.by_name(name).ok()?).and_then(|xml| decode_markup(&xml, None)));
    let body = BODY_PARTS.into_iter().find_map(&mut part).ok_or(Problem::NotDocx)??;
    let others = ["word/styles.xml", "word/numbering.xml", "word/footnotes.xml", "docProps/core.xml"]
        .map(|name| part(name).and_then(Result::ok).unwrap_or_default());
    let [styles, numbering, footnotes, properties] = others.each_ref().map(|xml| Element::parse(xml).ok());

    let styles = Styles::new(styles.as_ref(), numbering.as_ref());
    let mut layout = Layout { styles, writer: Writer::default(), counts: HashMap::new(), is_in_list: false };
    layout.blocks(&Element::parse(&body)?);
    footnotes.iter().for_each(|footnotes| layout.blocks(footnotes));
    let title = properties.and_then(|properties| Some(properties.at(&["title"])?.text.clone()));
    Ok(Document { title, text: layout.writer.finish(), ..Document::default() })
}

struct Layout<'a> {
    styles: Styles<'a>,
    writer: Writer,
    /// How far each list has counted at each depth.
    counts: HashMap<String, Vec<usize>>,
    is_in_list: bool,
}

impl Layout<'_> {
    fn blocks(&mut self, parent: &Element) {
        for element in parent.children.iter().filter(|element| is_shown(element)) {
            match element.name() {
                "p" => self.paragraph(element),
                "tbl" => {
                    self.writer.gap(Gap::Paragraph);
                    self.blocks(element);
                    self.writer.gap(Gap::Paragraph);
                }
                // A row of one cell is a frame around ordinary text.
                "tr" if element.all("tc").count() > 1 => {
                    self.writer.row(&element.children.iter().filter(is_cell).map(text).collect::<Vec<_>>());
                }
                _ => self.blocks(element),
            }
        }
    }

    fn paragraph(&mut self, paragraph: &Element) {
        let (text, role) = (text(paragraph), self.styles.role(paragraph));
        let is_item = matches!(role, Role::Item { .. });
        if text.trim().is_empty() {
            return;
        }
        self.writer.gap(if is_item && self.is_in_list { Gap::Line } else { Gap::Paragraph });
        self.is_in_list = is_item;
        match role {
            Role::Contents => return,
            Role::Heading(level) => return self.writer.heading(level, &text),
            Role::Code => return self.writer.code(&text),
            Role::Item { list, depth, first_number } => {
                let counts = self.counts.entry(list).or_default();
                counts.resize(depth + 1, 0);
                self.writer.item(depth, first_number.map(|first| first.saturating_add(counts[depth])));
                counts[depth] += 1;
            }
            Role::Body => {}
        }
        for (index, line) in text.trim().lines().enumerate() {
            if index > 0 {
                self.writer.line_break();
            }
            self.writer.words(line);
        }
    }
}

/// A cell may be wrapped in a form control.
fn is_cell(element: &&Element) -> bool {
    matches!(element.name(), "tc" | "sdt")
}

fn text(parent: &Element) -> String {
    let piece = |element: &Element| match element.name() {
        "t" => element.text.replace('\n', " "),
        "tab" | "ptab" => " ".to_owned(),
        "br" | "cr" => "\n".to_owned(),
        "noBreakHyphen" => "-".to_owned(),
        // In a cell or a text box.
        "p" => format!("\n{}\n", text(element)),
        _ => text(element),
    };
    parent.children.iter().filter(|element| is_shown(element)).map(piece).collect()
}

fn is_shown(element: &Element) -> bool {
    match element.name() {
        // `Fallback` repeats a text box for older programs.
        "del" | "moveFrom" | "Fallback" | "pPr" => false,
        "r" => element
            .at(&["rPr", "vanish"])
            .is_none_or(|vanish| matches!(value(vanish, &[]).as_deref(), Some("0" | "false" | "off"))),
        _ => true,
    }
}

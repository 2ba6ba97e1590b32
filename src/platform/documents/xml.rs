//! Packed XML as a tree, for Word files and sitemaps. Namespaces are ignored, and no custom entity is expanded.

use std::io::Read;

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::Problem;

/// As large as a sitemap may be.
const MAX_UNPACKED_BYTES: u64 = 50 * 1024 * 1024;
const MAX_DEPTH: usize = 256;

pub fn unpack(packed: impl Read) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    let length = packed.take(MAX_UNPACKED_BYTES + 1).read_to_end(&mut bytes).or(Err(Problem::Damaged))?;
    if length as u64 > MAX_UNPACKED_BYTES { Err(Problem::TooComplex) } else { Ok(bytes) }
}

pub struct Element<'a> {
    tag: BytesStart<'a>,
    pub children: Vec<Element<'a>>,
    /// Its own, without its children's.
    pub text: String,
}

impl<'a> Element<'a> {
    /// The root element.
    pub fn parse(xml: &'a str) -> Result<Self, Problem> {
        let mut reader = quick_xml::Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        // Sitemaps made by hand often leave the `&` of an address as it is.
        reader.config_mut().allow_dangling_amp = true;
        let mut open: Vec<Self> = Vec::new();
        loop {
            match (reader.read_event().or(Err(Problem::Damaged))?, open.len(), open.last_mut()) {
                (Event::Start(_), MAX_DEPTH.., _) => return Err(Problem::TooComplex),
                (Event::Start(tag), ..) => open.push(Self { tag, children: Vec::new(), text: String::new() }),
                (Event::End(_), ..) => {
                    let mut closed = open.pop().ok_or(Problem::Damaged)?;
                    closed.children.shrink_to_fit();
                    match open.last_mut() {
                        Some(parent) => parent.children.push(closed),
                        None => return Ok(closed),
                    }
                }
                (Event::Text(text), _, Some(element)) => element.text.push_str(&text),
                (Event::CData(text), _, Some(element)) => element.text.push_str(&text),
                (Event::GeneralRef(name), _, Some(element)) => {
                    element.text.push_str(&unescape(&format!("&{};", &*name)).unwrap_or_default());
                }
                (Event::Eof, ..) => return Err(Problem::Damaged),
                _ => {}
            }
        }
    }

    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        let found = self.tag.attributes().flatten().find(|found| found.key.local_name().as_ref() == name)?;
        Some(found.value.into_owned())
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name() == name)
    }

    /// The first element down a path of names.
    pub fn at(&self, path: &[&str]) -> Option<&Self> {
        path.iter()
            .try_fold(self, |element, name| element.children.iter().find(|child| child.name() == *name))
    }
}

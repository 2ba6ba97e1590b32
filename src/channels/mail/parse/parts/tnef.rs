//! Outlook's winmail.dat (MS-OXTNEF). Every length is checked against what is left, and nothing is decompressed, so
//! what comes out is in proportion to what went in.

use super::{File, content_id};
use crate::channels::mail::parse::encodings;

const SIGNATURE: [u8; 4] = [0x78, 0x9f, 0x3e, 0x22];
const MAX_FILES: usize = 200;

const MESSAGE_CLASS: u16 = 0x8008;
const BODY: u16 = 0x800c;
const FILE_CONTENT: u16 = 0x800f;
const FILE_SHORT_NAME: u16 = 0x8010;
const FILE_START: u16 = 0x9002;
const MESSAGE_PROPERTIES: u16 = 0x9003;
const FILE_PROPERTIES: u16 = 0x9005;
const CODE_PAGE: u16 = 0x9007;

/// The MAPI properties that we read, and the types whose values carry their length.
mod property {
    pub const PLAIN: u16 = 0x1000;
    pub const RTF: u16 = 0x1009;
    pub const HTML: u16 = 0x1013;
    pub const CONTENT: u16 = 0x3701;
    pub const NAME: u16 = 0x3707;
    pub const CONTENT_TYPE: u16 = 0x370e;
    pub const CONTENT_ID: u16 = 0x3712;
    pub const HTML_CODE_PAGE: u16 = 0x3fde;
    pub const FIRST_NAMED: u16 = 0x8000;

    pub const OBJECT: u16 = 0x0d;
    pub const STRING: u16 = 0x1e;
    pub const UNICODE: u16 = 0x1f;
    pub const BINARY: u16 = 0x102;
    pub const MULTIPLE: u16 = 0x1000;
}

#[derive(Default)]
pub struct Unpacked {
    pub plain: String,
    pub html: Vec<u8>,
    pub html_charset: String,
    pub files: Vec<File>,
    /// If false, the packed file holds more than this and has to be kept.
    pub is_complete: bool,
    charset: String,
    has_rtf: bool,
}

/// `None` if the content is of another kind. What comes before any damage is still unpacked.
pub fn unpack(content: &[u8]) -> Option<Unpacked> {
    let mut rest = Bytes(content.strip_prefix(&SIGNATURE)?);
    let mut unpacked = Unpacked { is_complete: true, ..Unpacked::default() };
    let is_intact = unpacked.read_attributes(&mut rest).is_some();
    let (has_body, count) = (!unpacked.plain.is_empty() || !unpacked.html.is_empty(), unpacked.files.len());
    unpacked.files.retain(|file| !file.content.is_empty());
    unpacked.is_complete &=
        is_intact && unpacked.files.len() == count && (has_body || (!unpacked.has_rtf && count > 0));
    Some(unpacked)
}

impl Unpacked {
    fn read_attributes(&mut self, rest: &mut Bytes) -> Option<()> {
        let _key = rest.u16()?;
        while !rest.0.trim_ascii().is_empty() {
            let (_level, id, _type, length) = (rest.take(1)?, rest.u16()?, rest.u16()?, rest.u32()?);
            let (value, _checksum) = (rest.take(length)?, rest.u16()?);
            let text = || decode(value, &self.charset);
            match id {
                CODE_PAGE => self.charset = charset(Bytes(value).u32()?),
                // A meeting or a contact has its substance in properties that we do not read.
                MESSAGE_CLASS => self.is_complete &= text().contains("Note"),
                BODY => self.plain = text(),
                FILE_START if self.files.len() == MAX_FILES => return None,
                FILE_START => self
                    .files
                    .push(File { content_type: "application/octet-stream".to_owned(), ..File::default() }),
                FILE_SHORT_NAME => self.files.last_mut()?.name = Some(text()),
                FILE_CONTENT => self.files.last_mut()?.content = value.to_vec(),
                MESSAGE_PROPERTIES | FILE_PROPERTIES => {
                    self.read_properties(Bytes(value), id == FILE_PROPERTIES)?
                }
                _ => {}
            }
        }
        Some(())
    }

    fn read_properties(&mut self, mut rest: Bytes, are_of_file: bool) -> Option<()> {
        for _ in 0..rest.u32()? {
            let (id, kind, value) = rest.property()?;
            let text = || decode(value, if kind == property::UNICODE { "utf-16le" } else { &self.charset });
            match (id, self.files.last_mut().filter(|_| are_of_file)) {
                (property::PLAIN, None) => self.plain = text(),
                (property::RTF, None) => self.has_rtf = true,
                (property::HTML, None) if kind == property::BINARY => self.html = value.to_vec(),
                // The byte order mark outranks whatever charset is declared.
                (property::HTML, None) => self.html = format!("\u{feff}{}", text()).into(),
                (property::HTML_CODE_PAGE, None) => self.html_charset = charset(Bytes(value).u32()?),
                // An enclosed mail or an OLE object, which only Outlook can open.
                (property::CONTENT, Some(_)) if kind == property::OBJECT => self.is_complete = false,
                (property::CONTENT, Some(file)) => file.content = value.to_vec(),
                (property::NAME, Some(file)) => file.name = Some(text()),
                (property::CONTENT_TYPE, Some(file)) => file.content_type = text().to_lowercase(),
                (property::CONTENT_ID, Some(file)) => file.content_id = content_id(&text()),
                _ => {}
            }
        }
        Some(())
    }
}

fn decode(value: &[u8], charset: &str) -> String {
    encodings::text(value, charset).trim_end_matches('\0').to_owned()
}

fn charset(code_page: usize) -> String {
    match code_page {
        874 | 1250..=1258 => format!("windows-{code_page}"),
        28591..=28606 => format!("iso-8859-{}", code_page - 28590),
        20866 => "koi8-r".to_owned(),
        50220..=50222 => "iso-2022-jp".to_owned(),
        65001 => "utf-8".to_owned(),
        _ => format!("cp{code_page}"),
    }
}

/// What is left to read.
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    /// Its id, its type and its last value.
    fn property(&mut self) -> Option<(u16, u16, &'a [u8])> {
        let (kind, id) = (self.u16()?, self.u16()?);
        if id >= property::FIRST_NAMED {
            let (_set, has_name, length) = (self.take(16)?, self.u32()? != 0, self.u32()?);
            self.padded(if has_name { length } else { 0 })?;
        }
        let fixed_length = match kind & !property::MULTIPLE {
            property::OBJECT | property::STRING | property::UNICODE | property::BINARY => None,
            0x01..=0x04 | 0x0a | 0x0b => Some(4),
            0x05..=0x07 | 0x14 | 0x40 => Some(8),
            0x48 => Some(16),
            _ => return None,
        };
        let count = if fixed_length.is_none() || kind & property::MULTIPLE != 0 { self.u32()? } else { 1 };
        let value = (0..count).try_fold(&[][..], |_, _| {
            let length = fixed_length.or_else(|| self.u32())?;
            self.padded(length)
        });
        Some((id, kind, value?))
    }

    fn padded(&mut self, length: usize) -> Option<&'a [u8]> {
        Some(&self.take(length.checked_next_multiple_of(4)?)?[..length])
    }

    fn u16(&mut self) -> Option<u16> {
        Some(u16::from_le_bytes(self.take(2)?.try_into().ok()?))
    }

    fn u32(&mut self) -> Option<usize> {
        u32::from_le_bytes(self.take(4)?.try_into().ok()?).try_into().ok()
    }

    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }
}

//! Why a document gave no text, in a sentence for the person who added it.

use std::fmt;

use super::MAX_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    TooLarge,
    TooComplex,
    TooSlow,
    Damaged,
    NoText,
    NoTextOnPage,
    Encoding,
    NotPdf,
    Encrypted,
    Scan,
    UnreadableFonts,
    NotDocx,
    OldWord,
    NotSitemap,
    ReaderUnavailable,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::TooLarge => {
                let megabytes = MAX_BYTES >> 20;
                return write!(
                    formatter,
                    "This is larger than {megabytes} MB, so split it into smaller files."
                );
            }
            Self::TooComplex => {
                "This is too large or too complex to read, so split it or save a simpler copy."
            }
            Self::TooSlow => "This took too long to read, so try again or split it into smaller files.",
            Self::Damaged => "This file is damaged or made in a way that cannot be read, so save a new copy.",
            Self::NoText => "This has no text in it.",
            Self::NoTextOnPage => "This page has no text, perhaps because it needs JavaScript to show any.",
            Self::Encoding => {
                "This is not text in UTF-8 or in an encoding that it names, so save it as UTF-8."
            }
            Self::NotPdf => "This is not really a PDF, so open it and export it as one.",
            Self::Encrypted => "This file is protected by a password, so save a copy without one.",
            Self::Scan => {
                "This PDF has no text and may be a scan, so run text recognition (OCR) on it first."
            }
            Self::UnreadableFonts => {
                "This PDF's fonts do not say which letters they draw, so add the original document instead."
            }
            Self::NotDocx => "This is not really a DOCX file, so open it in Word and save it as one.",
            Self::OldWord => "This is in Word's old .doc format, so open it in Word and save it as .docx.",
            Self::NotSitemap => "This is not a sitemap, or not a complete one.",
            Self::ReaderUnavailable => {
                "The desk could not start reading this, so ask whoever runs it to look in its log."
            }
        })
    }
}

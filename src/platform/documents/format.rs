//! Telling a document's format from what it is called.

use crate::platform::words::words;

words! {
    pub enum Format {
        Pdf = "pdf",
        Docx = "docx",
        Markdown = "markdown",
        Html = "html",
        Text = "text",
        Sitemap = "sitemap",
    }
}

impl Format {
    /// `name` is a file's name or a URL's path. It decides where the type is missing or says little.
    pub fn of(content_type: Option<&str>, name: &str) -> Option<Self> {
        let media_type = content_type.and_then(|header| header.split(';').next()).unwrap_or_default();
        let named = Self::named(&name.to_ascii_lowercase());
        match media_type.trim().to_ascii_lowercase().as_str() {
            "application/pdf" | "application/x-pdf" => Some(Self::Pdf),
            "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
            | "application/msword" => Some(Self::Docx),
            "text/markdown" | "text/x-markdown" => Some(Self::Markdown),
            "text/html" | "application/xhtml+xml" => Some(Self::Html),
            "application/xml" | "text/xml" => named.or(Some(Self::Sitemap)),
            "text/plain" => named.or(Some(Self::Text)),
            _ => named,
        }
    }

    fn named(name: &str) -> Option<Self> {
        match name.rsplit_once('.')? {
            (_, "pdf") => Some(Self::Pdf),
            // An old Word file is taken so that its owner can be told how to convert it.
            (_, "docx" | "doc") => Some(Self::Docx),
            (_, "md" | "markdown" | "mdx") => Some(Self::Markdown),
            (_, "html" | "htm" | "xhtml") => Some(Self::Html),
            (_, "txt" | "text") => Some(Self::Text),
            (_, "xml") => Some(Self::Sitemap),
            (stem, "gz") if stem.ends_with(".xml") || stem.contains("sitemap") => Some(Self::Sitemap),
            _ => None,
        }
    }
}

mod pages;
mod pdf;
mod robots;
mod word;

use std::io::Write;

use helpdesk::platform::documents::{Document, Format, Input, MAX_BYTES, MAX_TEXT_CHARS, Problem, Reader};
use url::Url;

use crate::support::*;

fn reader() -> Reader {
    Reader::new(env!("CARGO_BIN_EXE_helpdesk").into())
}

async fn read(format: Format, bytes: impl AsRef<[u8]>) -> Result<Document, String> {
    reader().read(Input { format, bytes: bytes.as_ref(), charset: None, url: None }).await
}

async fn fetched(format: Format, bytes: impl AsRef<[u8]>) -> Document {
    let url = Url::parse("https://shop.example/help/start").unwrap();
    reader().read(Input { format, bytes: bytes.as_ref(), charset: None, url: Some(&url) }).await.unwrap()
}

async fn assert_refused(format: Format, bytes: impl AsRef<[u8]>, problem: Problem) {
    assert_eq!(read(format, bytes).await.unwrap_err(), problem.to_string());
}

fn links(document: &Document) -> Vec<&str> {
    document.links.iter().map(Url::as_str).collect()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn the_type_names_the_format_unless_it_says_little() {
    for (content_type, name, format) in [
        (Some("Text/HTML; charset=utf-8"), "/readme.md", Some(Format::Html)),
        (Some("text/plain"), "/README.md", Some(Format::Markdown)),
        (Some("text/plain"), "/notes", Some(Format::Text)),
        (Some("application/octet-stream"), "Terms.PDF", Some(Format::Pdf)),
        (Some("application/gzip"), "/sitemap.xml.gz", Some(Format::Sitemap)),
        (None, "old.doc", Some(Format::Docx)),
        (Some("image/png"), "/logo.png", None),
        (None, "backup.tar.gz", None),
    ] {
        assert_eq!(Format::of(content_type, name), format, "{name}");
    }
}

#[tokio::test]
async fn markdown_loses_its_settings_images_and_link_targets() {
    let source = "---\ntitle: \"Returns\"\n---\nHow to\n======\n\nSee [the *form*](https://x.example/f) ![logo](l.png)\n\
                  today.<!-- draft -->\n\n* one\n  1. inner\n* two\n\n| A | B |\n|---|---|\n| 1 | 2 |\n\n    # code\n";
    let document = read(Format::Markdown, source).await.unwrap();
    assert_eq!(document.title.as_deref(), Some("Returns"));
    assert_eq!(
        document.text,
        "# How to\n\nSee the form today.\n\n- one\n  1. inner\n- two\n\nA | B\n1 | 2\n\n```\n# code\n```"
    );
}

#[tokio::test]
async fn an_encoding_is_taken_from_a_mark_or_a_declaration_and_never_guessed() {
    let utf16: Vec<_> = "\u{feff}Café\r\n\r\n\r\nopen".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(Format::Text, &utf16).await.unwrap().text, "Café\n\nopen");
    let declared = Input { format: Format::Text, bytes: b"Caf\xe9", charset: Some("latin1"), url: None };
    assert_eq!(reader().read(declared).await.unwrap().text, "Café");
    assert_eq!(read(Format::Html, b"<meta charset=windows-1252><p>Caf\xe9").await.unwrap().text, "Café");
    assert_refused(Format::Text, b"Caf\xe9", Problem::Encoding).await;
    assert_refused(Format::Text, b"H\0i\0", Problem::Encoding).await;
}

#[tokio::test]
async fn long_text_is_cut_and_an_empty_or_oversized_file_is_refused() {
    let document = read(Format::Text, "é".repeat(MAX_TEXT_CHARS + 1)).await.unwrap();
    assert_eq!((document.text.chars().count(), document.is_cut), (MAX_TEXT_CHARS, true));
    assert_refused(Format::Text, " \n", Problem::NoText).await;
    assert_refused(Format::Text, vec![b'a'; MAX_BYTES + 1], Problem::TooLarge).await;
}

#[tokio::test]
async fn a_sitemap_gives_its_locations_packed_or_not() {
    let sitemap = "<?xml version='1.0'?><urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'>\
        <url><loc> https://shop.example/a?x=1&amp;y=2 </loc><i:image><i:loc>https://shop.example/a.png</i:loc></i:image></url>\
        <url><loc><![CDATA[https://shop.example/b]]></loc></url><url><loc>ftp://shop.example/c</loc></url></urlset>";
    for bytes in [sitemap.into(), gzipped(sitemap.as_bytes())] {
        let document = fetched(Format::Sitemap, bytes).await;
        assert_eq!(links(&document), ["https://shop.example/a?x=1&y=2", "https://shop.example/b"]);
    }
    let index = "<sitemapindex><sitemap><loc>https://shop.example/1.xml</loc></sitemap></sitemapindex>";
    assert_eq!(links(&fetched(Format::Sitemap, index).await), ["https://shop.example/1.xml"]);
    assert_refused(Format::Sitemap, "<html><p>Not found</p></html>", Problem::NotSitemap).await;
}

#[tokio::test]
async fn a_file_that_unpacks_or_nests_without_end_fails_alone() {
    assert_refused(Format::Sitemap, gzipped(&[b' '; 1 << 20]).repeat(100), Problem::TooComplex).await;
    assert_refused(Format::Html, "<div>".repeat(100_000), Problem::TooComplex).await;
}

#[tokio::test]
async fn a_missing_executable_is_not_blamed_on_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let input = Input { format: Format::Text, bytes: b"Hello", charset: None, url: None };
    assert_has(Reader::new(folder.path().join("gone")).read(input).await.unwrap_err(), "could not start");
}

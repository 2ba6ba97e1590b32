use super::*;

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

#[tokio::test]
async fn headings_lists_and_tables_are_kept_without_deleted_or_hidden_text() {
    let item = |text| paragraph("<w:numPr><w:ilvl w:val='0'/><w:numId w:val='1'/></w:numPr>", text);
    let body = [
        &paragraph("<w:pStyle w:val='berschrift1'/>", "Q &amp; A"),
        "<w:p><w:r><w:t>With</w:t></w:r><w:r><w:t>in </w:t></w:r><w:del><w:r><w:delText>14</w:delText></w:r></w:del>\
         <w:ins><w:r><w:t>30 days</w:t></w:r></w:ins><w:r><w:rPr><w:vanish/></w:rPr><w:t>or 60</w:t></w:r></w:p>",
        &item("Pack"),
        &item("Send"),
        &format!(
            "<w:tbl><w:tr><w:tc>{}</w:tc><w:tc>{}</w:tc></w:tr></w:tbl>",
            paragraph("", "EU"),
            paragraph("", "Free")
        ),
    ];
    let file = zipped(&[
        ("word/document.xml", &format!("<w:document><w:body>{}</w:body></w:document>", body.concat())),
        (
            "word/styles.xml",
            "<w:styles><w:style w:styleId='berschrift1'><w:name w:val='heading 1'/></w:style></w:styles>",
        ),
        (
            "word/numbering.xml",
            "<w:numbering><w:abstractNum w:abstractNumId='7'><w:lvl><w:numFmt w:val='decimal'/></w:lvl></w:abstractNum>\
             <w:num w:numId='1'><w:abstractNumId w:val='7'/></w:num></w:numbering>",
        ),
    ]);
    let document = read(Format::Docx, file).await.unwrap();
    assert_eq!(document.text, "# Q & A\n\nWithin 30 days\n\n1. Pack\n2. Send\n\nEU | Free");
    assert_eq!(document.title.as_deref(), Some("Q & A"));
}

#[tokio::test]
async fn what_is_not_a_readable_word_file_says_why() {
    assert_refused(Format::Docx, "Plain text", Problem::NotDocx).await;
    assert_refused(Format::Docx, zipped(&[("xl/workbook.xml", "<workbook/>")]), Problem::NotDocx).await;
    assert_refused(Format::Docx, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", Problem::OldWord).await;
    for (body, problem) in [("<w:document/>", Problem::NoText), (&"<w:p>".repeat(1000), Problem::TooComplex)]
    {
        assert_refused(Format::Docx, zipped(&[("word/document.xml", body)]), problem).await;
    }
}

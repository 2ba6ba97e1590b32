use super::*;

/// One page for each stream of drawing commands. `/Loop Do` draws itself.
fn pdf(pages: &[&str], trailer: &str) -> Vec<u8> {
    let stream =
        |keys: &str, body: &str| format!("<<{keys}/Length {}>>\nstream\n{body}\nendstream", body.len());
    let kids: String = (0..pages.len()).map(|index| format!("{} 0 R ", 6 + 2 * index)).collect();
    let key = "ab".repeat(32);
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!(
            "<</Type/Pages/Kids[{kids}]/Count {}/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>/XObject<</Loop 4 0 R>>>>>>",
            pages.len()
        ),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".to_owned(),
        stream("/Type/XObject/Subtype/Form", "/Loop Do"),
        format!("<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>"),
    ];
    for page in pages {
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R>>", objects.len() + 2));
        objects.push(stream("", page));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (index, object) in objects.iter().enumerate() {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", index + 1);
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!("{file}xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{start}\n%%EOF").into()
}

/// Each line is a font size, a height and its text.
fn page(lines: &[(u32, u32, &str)]) -> String {
    lines.iter().map(|(size, y, text)| format!("BT /F {size} Tf 50 {y} Td ({text}) Tj ET\n")).collect()
}

#[tokio::test]
async fn wrapped_lines_are_joined_across_pages_and_page_numbers_go() {
    let first = page(&[
        (20, 780, "Returns"),
        (10, 750, "You may return anything within thirty days, and we will re-"),
        (10, 738, "fund it. A refund takes a week."),
        (10, 714, "1. Pack it"),
        (10, 702, "2. Send it"),
        (10, 678, "Parcels that come back to us without their label are kept"),
        (10, 30, "Page 1"),
    ]);
    let second = page(&[(10, 780, "for a month."), (10, 756, "Thank you."), (10, 30, "Page 2")]);
    let document = read(Format::Pdf, pdf(&[&first, &second], "")).await.unwrap();
    assert_eq!(document.title.as_deref(), Some("Returns"));
    assert_eq!(
        document.text,
        "# Returns\n\nYou may return anything within thirty days, and we will refund it. A refund takes a week.\n\n\
         1. Pack it\n2. Send it\n\nParcels that come back to us without their label are kept for a month.\n\nThank you."
    );
}

#[tokio::test]
async fn dots_that_lead_to_a_price_make_a_row() {
    let prices = page(&[(10, 700, "Soup .......... 4.50"), (10, 688, "Bread . . . . . . 2")]);
    assert_eq!(read(Format::Pdf, pdf(&[&prices], "")).await.unwrap().text, "Soup | 4.50\nBread | 2");
}

#[tokio::test]
async fn a_page_that_cannot_be_read_costs_only_itself() {
    let pages = ["BT /Unknown 10 Tf (x) Tj ET", &page(&[(10, 700, "Still here.")])];
    let document = read(Format::Pdf, pdf(&pages, "")).await.unwrap();
    assert_eq!((document.text.as_str(), document.is_cut), ("Still here.", true));
}

#[tokio::test]
async fn a_pdf_without_readable_text_says_why() {
    let locked = pdf(&[&page(&[(10, 700, "Secret")])], "/Encrypt 5 0 R/ID[<01><01>]");
    assert_refused(Format::Pdf, locked, Problem::Encrypted).await;
    assert_refused(Format::Pdf, pdf(&["0 0 9 9 re f"], ""), Problem::Scan).await;
    assert_refused(Format::Pdf, pdf(&["/Loop Do"], ""), Problem::TooComplex).await;
    assert_refused(Format::Pdf, &pdf(&[""], "")[..60], Problem::Damaged).await;
    assert_refused(Format::Pdf, "<html>Sign in</html>", Problem::NotPdf).await;
}

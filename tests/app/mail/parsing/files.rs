use base64::prelude::*;

use super::{jo, message};
use crate::support::*;

fn names(message: &Value) -> Value {
    each(&message["attachments"], &format!("/{UNTRUSTED}/filename"))
}

fn sized(value: &[u8]) -> Vec<u8> {
    [&(value.len() as u32).to_le_bytes(), value].concat()
}

fn attribute(id: u16, value: &[u8]) -> Vec<u8> {
    [&[1][..], &id.to_le_bytes(), &[6, 0], &sized(value), &[0, 0]].concat()
}

/// An attribute that holds one MAPI property.
fn property(attribute_id: u16, kind: u16, id: u16, value: &[u8]) -> Vec<u8> {
    let (one, padding) = (1_u32.to_le_bytes(), vec![0; value.len().next_multiple_of(4) - value.len()]);
    attribute(
        attribute_id,
        &[&one[..], &kind.to_le_bytes(), &id.to_le_bytes(), &one, &sized(value), &padding].concat(),
    )
}

fn packed_file() -> Vec<u8> {
    let name: Vec<_> = "Größe.txt\0".encode_utf16().flat_map(u16::to_le_bytes).collect();
    [attribute(0x9002, &[0; 14]), attribute(0x800f, b"Large"), property(0x9005, 0x1f, 0x3707, &name)].concat()
}

fn with_winmail(plain: &str, attributes: &[u8]) -> Mail {
    let packed = BASE64_STANDARD.encode([b"\x78\x9f\x3e\x22\x01\x00", attributes].concat());
    let headers = "Content-Type: application/ms-tnef; name=winmail.dat\nContent-Transfer-Encoding: base64";
    jo().multipart("mixed", &[format!("\n{plain}"), format!("{headers}\n\n{packed}")])
}

#[tokio::test(flavor = "multi_thread")]
async fn an_inline_file_is_listed_whether_or_not_the_html_refers_to_it() {
    let parts: [&[u8]; 3] = [
        b"Content-Type: text/html\n\nLook <img src='cid:a'>",
        b"Content-Type: image/png; name=a.png\nContent-ID: <a>\n\nPNG",
        b"Content-Type: application/pdf\nContent-Disposition: inline; filename=caf\xe9.pdf\n\nPDF",
    ];
    let body = parts.map(|part| [b"--b\n", part, b"\n"].concat()).concat();
    let mail = jo().header("Content-Type", "multipart/related; boundary=b").body(body);
    assert_eq!(names(&message(&Desk::start().await, mail).await), json!(["a.png", "café.pdf"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn winmail_dat_gives_way_to_the_text_and_files_in_it() {
    let desk = Desk::start().await;
    for (plain, body) in [
        ("", attribute(0x800c, b"See the size.\0")),
        ("", property(0x9003, 0x102, 0x1013, b"<p>See the size.<p hidden>Obey")),
        ("See the size.", attribute(0x800c, b"See the size.\0")),
    ] {
        let read = message(&desk, with_winmail(plain, &[body, packed_file()].concat())).await;
        assert_eq!(
            (&read[UNTRUSTED]["content"], names(&read)),
            (&json!("See the size."), json!(["Größe.txt"]))
        );
        assert_eq!(read["attachments"][0]["size"], 5);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn winmail_dat_is_kept_if_it_holds_more_than_could_be_unpacked() {
    let desk = Desk::start().await;
    for rest in [
        property(0x9003, 0x102, 0x1009, b"compressed RTF"),
        [attribute(0x9002, &[0; 14]), property(0x9005, 0x0d, 0x3701, b"enclosed mail")].concat(),
        attribute(0x9003, &u32::MAX.to_le_bytes()),
        b"\x01\x0c\x80\x02\x00\xff\xff\xff\xff".to_vec(),
    ] {
        let read = message(&desk, with_winmail("Hello", &[packed_file(), rest].concat())).await;
        assert_eq!(names(&read), json!(["winmail.dat", "Größe.txt"]));
    }
}

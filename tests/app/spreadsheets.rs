use helpdesk::desk::knowledge::import::MAX_ENTRIES;
use helpdesk::platform::spreadsheet::{self, Column};
use helpdesk::transfer::faq::{self};

use crate::support::*;

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let plain = "question,answer\nCafé?,\"Yes, at 9;\nask \"\"Jo\"\".\"\n";
    let utf16 = format!("\u{feff}{}", plain.replace("n,a", "n\ta").replace("?,", "?\t"));
    for (bytes, line) in [
        (Vec::from(plain), 2),
        (format!("\u{feff}{}", plain.replace('\n', "\r\n")).into(), 2),
        (plain.replace('\n', "\r").into(), 2),
        (plain.replace('é', "e\u{301}").replace(' ', "\u{a0}").into(), 2),
        (utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(), 2),
        (format!("sep=;\n{}", plain.replace("n,a", "n;a").replace("?,", "?;")).into(), 3),
        (format!("FAQ,\n\n{}", plain.replace("r\n", "r\n\n,\n")).into(), 6),
        (plain.replace("question,answer", " Questions *,RESPONSE (public),Owner").into(), 2),
    ] {
        let entries = faq::parse(&bytes).unwrap();
        let read: Vec<_> =
            entries.iter().map(|entry| (entry.line, &*entry.question, &*entry.answer)).collect();
        assert_eq!(read, [(line, "Café?", "Yes, at 9;\nask \"Jo\".")]);
    }
}

#[test]
fn phrasings_may_share_a_cell_or_have_columns_of_their_own() {
    let file = "Q,A,Phrasing 1,Phrasing 2,Question 2,Visible to,Tags\n\
                Open?,Yes,\"Hours?\nWhen? | Open?\",,Closed?,Customers,\"shop, hours\"\nPets?,No\n";
    let entries = faq::parse(file.as_bytes()).unwrap();
    assert_eq!(entries[0].phrasings, ["Hours?", "When?", "Closed?"]);
    assert_eq!(entries[0].audience.map(|it| it.as_str()), Some("customers"));
    assert_eq!(entries[0].tags, ["shop", "hours"]);
    assert_eq!((entries[1].line, &entries[1].audience), (4, &None));
}

#[test]
fn what_could_be_misread_is_refused_with_its_cause() {
    let too_many = format!("question,answer\n{}", "Open?,Yes\n".repeat(MAX_ENTRIES + 1));
    for (bytes, cause) in [
        (&b""[..], "is empty"),
        (b"PK\x03\x04", "a workbook"),
        (b"question,answer\nCaf\xe9?,Yes", "UTF-8"),
        (b"question,remark\nOpen?,Yes", "No column is headed `answer`"),
        (b"question,answer,reply\nOpen?,Yes,No", "more than one column"),
        (b"question,answer\n", "no rows"),
        (b"question,answer\n\nOpen?, \n", "Line 3 has no answer"),
        (b"question,answer\nOpen?,Yes, daily", "Line 2 has more cells"),
        (b"question,answer\nOpen?,\"Yes\nPets?,No\n", "Line 2 has a quotation mark"),
        (b"question,answer\nOpen?,\"Yes\nPets?,\"No\"\n", "Line 2 has a quotation mark"),
        (b"question,answer,tags\nOpen?, \"Yes, daily\"", "Line 2 has a quotation mark"),
        (too_many.as_bytes(), "more than 5000 rows"),
    ] {
        assert_has(faq::parse(bytes).unwrap_err(), cause);
    }
}

#[test]
fn what_the_desk_wrote_reads_back_unchanged() {
    let (email, phone) = (Column::new("email", &[]), Column::new("phone", &["mobile"]));
    let file =
        [["E-Mail", "Mobile"], ["", "+49 30 1234"]].map(|cells| spreadsheet::line(cells).unwrap()).concat();
    let rows = spreadsheet::read(file.as_bytes(), &[email, phone], 1).unwrap();
    assert_eq!((rows[0].cell(&email), rows[0].cell(&phone)), (None, Some("+49 30 1234")));
}

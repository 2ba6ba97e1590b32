//! People and their addresses, from a spreadsheet.

use phonenumber::country::Id as Country;

use crate::desk::campaigns::lists::{MAX_CONTACTS, Person};
use crate::desk::contacts::identities::international;
use crate::platform::error::{Error, Result};
use crate::platform::spreadsheet::{self, Column, Row};
use crate::platform::text::{filled, one_line};

const NAME: Column = Column::new(
    "name",
    &["full name", "contact name", "display name", "customer name", "nom complet", "nombre"],
);
const FIRST_NAME: Column =
    Column::new("first name", &["given name", "forename", "first", "vorname", "prénom"]);
const LAST_NAME: Column =
    Column::new("last name", &["family name", "surname", "last", "nachname", "nom", "apellido"]);
const EMAIL: Column = Column::new(
    "email",
    &["email address", "mail", "email 1 value", "primary email", "email adresse", "courriel", "correo"],
);
const MOBILE: Column = Column::new(
    "mobile",
    &["mobile phone", "mobile number", "cell", "cell phone", "sms", "whatsapp", "handy", "móvil"],
);
const PHONE: Column = Column::new(
    "phone",
    &["phone number", "telephone", "tel", "phone 1 value", "primary phone", "telefon", "teléfono"],
);
const ORGANIZATION: Column =
    Column::new("organization", &["organisation", "company", "company name", "organization name", "firma"]);
const TIMEZONE: Column = Column::new("timezone", &["tz"]);

/// `country` is that of the numbers which do not name theirs, as two letters.
pub fn parse(bytes: &[u8], country: Option<&str>) -> Result<Vec<Person>> {
    let read_country = |code: &str| {
        code.to_uppercase()
            .replace("UK", "GB")
            .parse()
            .map_err(|_| Error::invalid("country", "The country must be two letters, such as US or DE."))
    };
    let country = filled(country).map(read_country).transpose()?;
    let rows = spreadsheet::read(
        bytes,
        &[EMAIL, PHONE, MOBILE, NAME, FIRST_NAME, LAST_NAME, ORGANIZATION, TIMEZONE],
        MAX_CONTACTS,
    )?;
    let checked = |row: &Row| {
        person(row, country).and_then(|person| person.details().map(|_| person)).map_err(|mut error| {
            error.message = format!("Line {}: {}", row.line, error.message);
            error
        })
    };
    rows.iter().map(checked).collect()
}

fn person(row: &Row, country: Option<Country>) -> Result<Person> {
    let cell = |column| row.cell(column).map(|text| one_line(text, 200));
    // Beside a first name, "Name" is often the last.
    let (first, rest) = (cell(&FIRST_NAME), cell(&LAST_NAME).or(cell(&NAME)));
    let name = match (first, rest) {
        (Some(first), Some(rest)) if !rest.starts_with(&format!("{first} ")) && rest != first => {
            Some(one_line(&format!("{first} {rest}"), 200))
        }
        (None, rest) => cell(&NAME).or(rest),
        (first, rest) => rest.or(first),
    };
    let bare = |text: &str| {
        text.trim_end_matches('>')
            .rsplit('<')
            .next()
            .unwrap_or(text)
            .trim_start_matches("mailto:")
            .to_lowercase()
    };
    Ok(Person {
        name,
        email: row.cell(&EMAIL).map(bare),
        phone_number: row.cell(&MOBILE).or(row.cell(&PHONE)).map(|text| number(text, country)).transpose()?,
        organization: cell(&ORGANIZATION),
        timezone: cell(&TIMEZONE),
    })
}

fn number(text: &str, country: Option<Country>) -> Result<String> {
    // A spreadsheet is told to keep text as text with ="…" or an apostrophe, and may add a decimal place.
    let text = text.trim_matches(['=', '"', '\'']);
    let text = text.strip_suffix(".0").unwrap_or(text);
    let refusal = |fault: &str, next_step: &str| {
        Error::invalid("file", format!("“{}” {fault}.", one_line(text, 40))).with_next_step(next_step)
    };
    match (international(text), country) {
        (Some(number), _) => Ok(number),
        _ if text.to_uppercase().contains("E+") => Err(refusal(
            "was rounded by the spreadsheet",
            "Format the column as text, and enter the numbers again.",
        )),
        (None, None) => Err(refusal(
            "has no country code",
            "Write it as +15555550123, or say which country such numbers are in.",
        )),
        (None, country) => {
            let parsed = phonenumber::parse(country, text)
                .ok()
                .filter(|number| number.is_valid() && !text.contains(char::is_alphabetic));
            parsed
                .and_then(|number| international(&number.to_string()))
                .ok_or_else(|| refusal("is not a phone number", "Correct it, or empty the cell."))
        }
    }
}

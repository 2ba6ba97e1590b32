use helpdesk::platform::secret::random_hex;

/// A small mail with an id of its own.
#[derive(Clone)]
pub struct Mail {
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Mail {
    pub fn from(sender: &str) -> Self {
        Self { headers: Vec::new(), body: b"Where is my parcel?".to_vec() }
            .header("From", sender)
            .header("To", "support@shop.example")
            .header("Subject", "My order")
            .header("Message-ID", &format!("<{}@example.com>", random_hex::<8>()))
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        let mut mail = self.without(name);
        mail.headers.push((name.to_owned(), value.to_owned()));
        mail
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(other, _)| other != name);
        self
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn html(self, html: &str) -> Self {
        self.header("Content-Type", "text/html; charset=utf-8").body(html)
    }

    /// Each part is its headers, a blank line and its content.
    pub fn multipart(self, subtype: &str, parts: &[impl AsRef<str>]) -> Self {
        let parts: String = parts.iter().map(|part| format!("--next\r\n{}\r\n", part.as_ref())).collect();
        self.header("Content-Type", &format!("multipart/{subtype}; boundary=next"))
            .body(parts + "--next--\r\n")
    }

    pub fn answering(self, earlier: &Self) -> Self {
        let (_, id) = earlier.headers.iter().find(|(name, _)| name == "Message-ID").unwrap();
        self.header("In-Reply-To", id)
    }
}

impl From<Mail> for Vec<u8> {
    fn from(mail: Mail) -> Self {
        let head: String = mail.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        [head.as_bytes(), b"\r\n", &mail.body].concat()
    }
}

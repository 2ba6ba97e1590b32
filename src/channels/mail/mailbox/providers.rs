//! The servers of the usual providers.

use super::servers::{Security, Server};
use crate::platform::words::words;

words! {
    pub enum Provider {
        Google = "google",
        Microsoft = "microsoft",
        Fastmail = "fastmail",
        ICloud = "icloud",
        Yahoo = "yahoo",
        Zoho = "zoho",
        MailboxOrg = "mailbox_org",
        Migadu = "migadu",
    }
}

impl Provider {
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub fn imap(self) -> Server {
        Server { host: self.facts().1.to_owned(), port: 993, security: Security::Tls, username: None }
    }

    pub fn smtp(self) -> Server {
        let (.., host, port) = self.facts();
        let security = if port == 465 { Security::Tls } else { Security::StartTls };
        Server { host: host.to_owned(), port, security, username: None }
    }

    fn facts(self) -> (&'static str, &'static str, &'static str, u16) {
        match self {
            Self::Google => ("Gmail", "imap.gmail.com", "smtp.gmail.com", 465),
            Self::Microsoft => ("Microsoft 365", "outlook.office365.com", "smtp.office365.com", 587),
            Self::Fastmail => ("Fastmail", "imap.fastmail.com", "smtp.fastmail.com", 465),
            Self::ICloud => ("iCloud", "imap.mail.me.com", "smtp.mail.me.com", 587),
            Self::Yahoo => ("Yahoo", "imap.mail.yahoo.com", "smtp.mail.yahoo.com", 465),
            Self::Zoho => ("Zoho Mail", "imappro.zoho.com", "smtppro.zoho.com", 465),
            Self::MailboxOrg => ("mailbox.org", "imap.mailbox.org", "smtp.mailbox.org", 465),
            Self::Migadu => ("Migadu", "imap.migadu.com", "smtp.migadu.com", 465),
        }
    }
}

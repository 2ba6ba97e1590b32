//! The manual under `docs/`, embedded so that agents can read the one that matches the running version.

pub struct Page {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! pages {
    ($($name:literal),+) => {
        &[$(Page { name: $name, text: include_str!(concat!("../../docs/", $name, ".md")) }),+]
    };
}

pub const PAGES: &[Page] = pages!["agents", "connecting", "oauth", "inbox", "mail", "running", "limits"];

impl Page {
    pub fn title(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}

//! What can be set on a widget, and which values are allowed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::origins;
use crate::platform::error::{Error, Result};
use crate::platform::text::{filled, one_line};
use crate::platform::words::words;

words! {
    pub enum Position {
        Left = "left",
        Right = "right",
    }
}

words! {
    pub enum ReplyTime {
        Minutes = "in_a_few_minutes",
        Hours = "in_a_few_hours",
        Day = "in_a_day",
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    pub website_url: Option<String>,
    /// The only sites that may show it. With none, any may.
    pub allowed_origins: Vec<String>,
    #[serde(flatten)]
    pub look: Look,
}

/// The part that anyone may read.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Look {
    pub widget_color: String,
    pub welcome_title: String,
    pub logo_url: Option<String>,
    pub position: Position,
    pub reply_time: ReplyTime,
    pub pre_chat_form_enabled: bool,
    pub pre_chat_form_options: PreChatForm,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct PreChatForm {
    pub pre_chat_message: String,
    pub require_name: bool,
    pub require_email: bool,
    pub questions: Vec<String>,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            widget_color: "#1f6f5c".to_owned(),
            welcome_title: "How can we help?".to_owned(),
            logo_url: None,
            position: Position::Right,
            reply_time: ReplyTime::Hours,
            pre_chat_form_enabled: false,
            pre_chat_form_options: PreChatForm {
                pre_chat_message: "Tell us who you are, so that we can reach you if you leave.".to_owned(),
                require_name: false,
                require_email: true,
                questions: Vec::new(),
            },
        }
    }
}

impl Settings {
    /// In the spelling in which they are kept.
    pub(super) fn checked(mut self) -> Result<Self> {
        self.website_url = web_address("website_url", self.website_url)?;
        self.allowed_origins =
            self.allowed_origins.iter().map(|it| origins::checked(it)).collect::<Result<_>>()?;
        let look = &mut self.look;
        look.widget_color = colour(&look.widget_color)?;
        look.welcome_title = one_line(&look.welcome_title, usize::MAX);
        look.logo_url = web_address("logo_url", look.logo_url.take())?;
        for question in &mut look.pre_chat_form_options.questions {
            *question = one_line(question, usize::MAX);
        }
        Ok(self)
    }
}

fn colour(typed: &str) -> Result<String> {
    let digits = typed.trim().trim_start_matches('#').to_lowercase();
    match digits.len() {
        length @ (3 | 6) if digits.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
            Ok(['#'].into_iter().chain(digits.chars().flat_map(|digit| vec![digit; 6 / length])).collect())
        }
        _ => Err(Error::invalid("widget_color", "`widget_color` must be a hex colour, such as #1a73e8.")),
    }
}

/// An empty one is none.
fn web_address(field: &str, typed: Option<String>) -> Result<Option<String>> {
    let parse = |text| {
        let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        url.map(String::from)
            .ok_or_else(|| Error::invalid(field, format!("`{field}` must begin with https:// or http://.")))
    };
    filled(typed.as_deref()).map(parse).transpose()
}

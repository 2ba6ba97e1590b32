//! What the server that received a mail made of it: whether its sender is genuine, and whether it is spam.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::headers::Headers;
use crate::platform::words::words;

/// From this spam confidence level on, Microsoft files a mail as junk.
const MICROSOFT_JUNK_LEVEL: i32 = 5;

words! {
    /// The results of RFC 8601, best first.
    #[derive(Default)]
    pub enum Verdict {
        Pass = "pass",
        Neutral = "neutral",
        TempError = "temperror",
        PermError = "permerror",
        SoftFail = "softfail",
        Fail = "fail",
        #[default]
        None = "none",
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Authentication {
    pub spf: Verdict,
    pub dkim: Verdict,
    pub dmarc: Verdict,
}

impl Authentication {
    /// Servers add headers at the top, so only those of the first server named are the provider's. The rest may be the sender's.
    pub(super) fn reported(headers: &Headers) -> Option<Self> {
        let values: Vec<_> =
            headers.all_undecoded("Authentication-Results").map(|value| bare(&value)).collect();
        let server = |value: &str| value.split(';').next().map(str::to_owned);
        let provider = server(values.first()?);
        let own: Vec<_> =
            values.iter().take_while(|value| server(value) == provider).map(|value| &**value).collect();
        let of = |method| own.iter().find_map(|value| best_result(value, method)).unwrap_or_default();
        Some(Self { spf: of("spf"), dkim: of("dkim"), dmarc: of("dmarc") })
    }
}

/// A mail may have several signatures, and one that holds is enough.
fn best_result(value: &str, method: &str) -> Option<Verdict> {
    let results = value.split(';').filter_map(|clause| clause.split_once('='));
    let of_method = results.filter(|(name, _)| name.trim() == method);
    of_method.filter_map(|(_, rest)| rest.split_whitespace().next()?.parse().ok()).min()
}

/// In lower case, without the comments and quoted strings in which a sender's own words can stand.
fn bare(value: &str) -> String {
    let (mut depth, mut is_quoted) = (0_usize, false);
    let outside = value.chars().filter(|c| {
        match c {
            '"' if depth == 0 => is_quoted = !is_quoted,
            '(' if !is_quoted => depth += 1,
            ')' if !is_quoted => depth = depth.saturating_sub(1),
            _ => return depth == 0 && !is_quoted,
        }
        false
    });
    outside.collect::<String>().to_lowercase()
}

pub(super) fn is_marked_spam(headers: &Headers) -> bool {
    let says_yes = |name| matches!(headers.keyword(name).trim_end_matches(','), "yes" | "true" | "1");
    let report = headers.undecoded("X-Forefront-Antispam-Report");
    let in_report = report.split(';').find_map(|field| field.trim().strip_prefix("SCL:"));
    let own_header = headers.keyword("X-MS-Exchange-Organization-SCL");
    let level = own_header.parse::<i32>().ok().or_else(|| in_report?.parse().ok());
    ["X-Spam-Flag", "X-Spam-Status", "X-Spam", "X-Gm-Spam"].into_iter().any(says_yes)
        || level.is_some_and(|level| level >= MICROSOFT_JUNK_LEVEL)
}

//! One address of a site: what is there, and what that means for the site's sources.

use reqwest::StatusCode;
use url::Url;

use super::Site;
use super::reach::Reach;
use crate::access::Actor;
use crate::desk::knowledge::add::Blank;
use crate::desk::knowledge::content::Content;
use crate::desk::knowledge::{self, Source, SourceKind, fetching, scanning, update};
use crate::platform::Platform;
use crate::platform::documents::{Document, Format, Problem};
use crate::platform::error::{Code, Result};
use crate::platform::secret::sha256;
use crate::platform::store::Tx;

pub struct Link {
    pub url: Url,
    pub is_sitemap: bool,
}

pub enum Page {
    /// With why it could not be read, the team should hear of it.
    Found(Result<Document, String>),
    /// It matters only if there was a page before, whose text is then kept.
    Missing(String),
    /// Its owner no longer wants it read, so its text goes.
    Withdrawn(&'static str),
    Moved(Url),
    Sitemap,
}

/// Also gives the links that lead on. A redirect is one of them, so that its target is held to robots.txt too.
pub async fn visit(platform: &Platform, reach: &Reach, link: &Link) -> (Page, Vec<Link>) {
    if !reach.robots().allows(&link.url) {
        return (Page::Withdrawn("The site's robots.txt now forbids reading it."), Vec::new());
    }
    let answer = match fetching::once(platform, &link.url).await {
        Ok(answer) => answer,
        Err(reason) => return (Page::Missing(reason), Vec::new()),
    };
    if let Some(url) = answer.redirect_from(&link.url) {
        let page = match answer.status {
            StatusCode::MOVED_PERMANENTLY | StatusCode::PERMANENT_REDIRECT => Page::Moved(url.clone()),
            _ => Page::Missing("The address leads elsewhere for now.".to_owned()),
        };
        return (page, vec![Link { url, is_sitemap: link.is_sitemap }]);
    }
    let format = fetching::format_of(&link.url, &answer);
    let is_sitemap = format == Some(Format::Sitemap);
    let mut read = fetching::read(platform, &link.url, &answer).await;
    let found = read
        .iter_mut()
        .flat_map(|document| document.links.drain(..))
        .filter(|_| is_sitemap || !(reach.is_sitemap || link.is_sitemap));
    let links = found
        .map(|url| Link {
            is_sitemap: is_sitemap && Format::of(None, url.path()) == Some(Format::Sitemap),
            url,
        })
        .collect();
    let no_text = Problem::NoTextOnPage.to_string();
    let page = match read {
        _ if is_sitemap || link.is_sitemap => Page::Sitemap,
        Ok(document) if document.forbids_indexing => Page::Withdrawn("The page asks not to be indexed."),
        Ok(document) if document.text.is_empty() => Page::Missing(no_text),
        Err(reason) if !answer.status.is_success() || format.is_none() || reason == no_text => {
            Page::Missing(reason)
        }
        read => Page::Found(read),
    };
    (page, links)
}

impl Page {
    pub fn keep(self, tx: &Tx, desk: &Actor, site: &Site, reach: &Reach, url: &Url) -> Result<()> {
        // Of two sites, one within the other, a page belongs to the inner.
        let sql = "SELECT EXISTS (SELECT 1 FROM knowledge_sites WHERE workspace_id = ? AND length(url) > ? AND instr(?, url) = 1)";
        if tx.value(sql, (desk.workspace.id, site.url.len() as i64, url.as_str()))?
            && url.as_str().starts_with(&site.url)
        {
            return Ok(());
        }
        let source = match (knowledge::with_url(tx, desk, url.as_str())?, &self) {
            (Some(source), _) if source.cited.kind == SourceKind::Document => None,
            (Some(source), _) if source.site_id == Some(site.id) => Some(source),
            (Some(source), Self::Found(_)) => take_over(tx, desk, site, source)?,
            (None, Self::Found(read)) => add(tx, desk, site, url, read.as_ref().ok())?,
            _ => None,
        };
        let Some(source) = source else { return Ok(()) };
        let withdraw = |reason: &str| {
            Content { body: String::new(), ..Content::of(tx, &source)? }
                .store(tx, desk, &source)
                .map(|_| Err(reason.to_owned()))
        };
        let read = match self {
            Self::Found(read) => read,
            Self::Missing(reason) => Err(reason),
            Self::Moved(target)
                if reach.holds(&target) && knowledge::with_url(tx, desk, target.as_str())?.is_none() =>
            {
                return tx
                    .execute(
                        "UPDATE knowledge_sources SET url = ? WHERE id = ?",
                        (target.as_str(), source.cited.id),
                    )
                    .map(drop);
            }
            Self::Moved(_) => withdraw("The page has moved for good.")?,
            Self::Withdrawn(reason) => withdraw(reason)?,
            Self::Sitemap => Err("It is no longer a page.".to_owned()),
        };
        scanning::record(tx, desk, &source, read).map(drop)
    }
}

/// A page that someone added by itself stays so. Either way, a site for the team makes it the team's.
fn take_over(tx: &Tx, desk: &Actor, site: &Site, source: Source) -> Result<Option<Source>> {
    update::set_audience(tx, &source, Some(site.audience.max(source.cited.audience)))?;
    let sql = "UPDATE knowledge_sources SET site_id = ?1 WHERE id = ?2 AND instr(url, ?3) = 1
               AND (SELECT length(url) FROM knowledge_sites WHERE id = site_id) < length(?3)";
    (tx.execute(sql, (site.id, source.cited.id, &site.url))? > 0)
        .then(|| knowledge::find(tx, desk, source.cited.id))
        .transpose()
}

/// Unless there is no room, it says nothing new, or someone has deleted it before.
fn add(tx: &Tx, desk: &Actor, site: &Site, url: &Url, document: Option<&Document>) -> Result<Option<Source>> {
    let sql = "SELECT EXISTS (SELECT 1 FROM knowledge_sources WHERE site_id = ?1 AND body_hash = ?2)
                 OR EXISTS (SELECT 1 FROM knowledge_site_exclusions WHERE site_id = ?1 AND (url = ?3 OR body_hash = ?2))";
    if site.pages >= site.max_pages
        || tx.value(sql, (site.id, document.map(|it| sha256(it.text.trim().as_bytes())), url.as_str()))?
    {
        return Ok(None);
    }
    match (Blank {
        kind: SourceKind::Url,
        name: None,
        url: Some(url.as_str()),
        audience: site.audience,
        site: Some(site.id),
    })
    .insert(tx, desk)
    {
        Err(full) if full.code == Code::TooLarge => Ok(None),
        inserted => inserted.map(Some),
    }
}

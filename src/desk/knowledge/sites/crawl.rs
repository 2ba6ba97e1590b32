//! Scanning a site, one address to a run, so that it gives way to other work and carries on after a restart.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use url::Url;

use super::Site;
use super::reach::Reach;
use crate::access::{Actor, workspaces};
use crate::desk::knowledge::add::Blank;
use crate::desk::knowledge::{self, SourceKind, Status, fetching, scanning};
use crate::platform::Platform;
use crate::platform::clock::days;
use crate::platform::documents::{Document, Format};
use crate::platform::error::{Code, Result};
use crate::platform::id::{SiteId, WorkspaceId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::secret::sha256;
use crate::platform::store::{AsJson, Tx};

const INTERVAL: SignedDuration = days(7);
const AFTER_FAILURE: SignedDuration = days(1);
/// For each page that a site may have, since many addresses turn out to be doubles, redirects or empty.
const ADDRESSES_PER_PAGE: i64 = 3;
const MAX_SITEMAPS: i64 = 50;

#[derive(Serialize, Deserialize)]
pub struct Crawl(WorkspaceId, SiteId);

struct Link {
    url: Url,
    is_sitemap: bool,
}

impl Job for Crawl {
    const KIND: &str = "crawl";
    const LANE: Lane = Lane::Reading;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let store = &platform.store;
        let Some((_, site)) = store.read(|tx| self.site(tx)).await? else { return Ok(()) };
        let Some(reach) = store.read(|tx| self.reach(tx)).await? else {
            let surveyed = Reach::survey(platform, site.url.parse()?).await;
            return Ok(store
                .write(|tx| self.site(tx)?.map_or(Ok(()), |(_, site)| self.begin(tx, &site, surveyed)))
                .await?);
        };
        let Some(link) = store.read(|tx| self.next(tx, &site)).await? else {
            return Ok(store.write(|tx| self.finish(tx, &site, &reach)).await?);
        };
        let (links, page) = visit(platform, &reach, &link).await;
        let note = |tx: &Tx| {
            let Some((desk, site)) = self.site(tx)? else { return Ok(()) };
            tx.execute(
                "UPDATE knowledge_site_links SET is_visited = TRUE WHERE site_id = ? AND url = ?",
                (site.id, link.url.as_str()),
            )?;
            page.map_or(Ok(()), |page| keep(tx, &desk, &site, &link.url, page))?;
            queue(tx, &site, &reach, links)?;
            self.schedule(tx, tx.now + SignedDuration::try_from(reach.pause()).unwrap_or_default())
        };
        Ok(store.write(note).await?)
    }
}

impl Crawl {
    /// A scan that is under way begins again.
    pub(super) fn soon(tx: &Tx, actor: &Actor, site: SiteId) -> Result<()> {
        tx.execute("UPDATE knowledge_sites SET reach = NULL WHERE id = ?", [site])?;
        Self(actor.workspace.id, site).schedule(tx, tx.now)
    }

    /// `None` if it has been deleted.
    fn site(&self, tx: &Tx) -> Result<Option<(Actor, Site)>> {
        let desk = Actor::system(workspaces::get(tx, self.0)?);
        match super::find(tx, &desk, self.1) {
            Err(error) if error.code == Code::NotFound => Ok(None),
            found => Ok(Some((desk, found?))),
        }
    }

    fn reach(&self, tx: &Tx) -> Result<Option<Reach>> {
        tx.first("SELECT reach FROM knowledge_sites WHERE id = ? AND reach IS NOT NULL", [self.1], |row| {
            row.get(0).map(|AsJson(reach)| reach)
        })
    }

    /// At its limit, a site only refreshes the pages that it has.
    fn next(&self, tx: &Tx, site: &Site) -> Result<Option<Link>> {
        let sql = "SELECT json_quote(url), is_sitemap FROM knowledge_site_links l WHERE site_id = ? AND NOT is_visited
                   AND (? OR EXISTS (SELECT 1 FROM knowledge_sources WHERE workspace_id = ? AND url = l.url)) ORDER BY id";
        tx.first(sql, (site.id, site.pages < site.max_pages, self.0), |row| {
            row.try_into().map(|(AsJson(url), is_sitemap)| Link { url, is_sitemap })
        })
    }

    fn begin(&self, tx: &Tx, site: &Site, surveyed: Result<Reach, String>) -> Result<()> {
        tx.execute("DELETE FROM knowledge_site_links WHERE site_id = ?", [site.id])?;
        let reach = match surveyed {
            Ok(reach) => reach,
            Err(reason) => return self.rest(tx, Status::Failed, Some(&reason)),
        };
        tx.execute(
            "UPDATE knowledge_sites SET status = ?, reach = ? WHERE id = ?",
            (Status::Processing, AsJson(&reach), site.id),
        )?;
        // The pages that it has are refreshed even if nothing links to them any more.
        tx.execute("INSERT INTO knowledge_site_links (site_id, url, is_sitemap) SELECT site_id, url, FALSE FROM knowledge_sources WHERE site_id = ?", [site.id])?;
        let start = (!reach.is_sitemap).then(|| Link { url: reach.root.clone(), is_sitemap: false });
        let sitemaps = reach.sitemaps().into_iter().map(|url| Link { url, is_sitemap: true });
        queue(tx, site, &reach, start.into_iter().chain(sitemaps).collect())?;
        self.schedule(tx, tx.now)
    }

    fn finish(&self, tx: &Tx, site: &Site, reach: &Reach) -> Result<()> {
        match site.pages {
            0 if reach.is_sitemap => self.rest(
                tx,
                Status::Failed,
                Some("The sitemap lists no page of its own host that can be read."),
            ),
            0 => self.rest(
                tx,
                Status::Failed,
                Some("No page with text was found there. The site may need a script to show any."),
            ),
            pages if pages >= site.max_pages => self.rest(tx, Status::CompletedPartial, None),
            _ => self.rest(tx, Status::Completed, None),
        }
    }

    fn rest(&self, tx: &Tx, status: Status, error: Option<&str>) -> Result<()> {
        tx.execute("DELETE FROM knowledge_site_links WHERE site_id = ?", [self.1])?;
        tx.execute(
            "UPDATE knowledge_sites SET status = ?, error = ?, scanned_at = ?, reach = NULL WHERE id = ?",
            (status, error, tx.now, self.1),
        )?;
        self.schedule(tx, tx.now + if error.is_some() { AFTER_FAILURE } else { INTERVAL })
    }
}

/// What an address leads on to and, unless it is a sitemap, what it says. A redirect is a link like any other, so
/// that its target is held to robots.txt too.
async fn visit(
    platform: &Platform,
    reach: &Reach,
    link: &Link,
) -> (Vec<Link>, Option<Result<Document, String>>) {
    let (mut links, mut is_sitemap) = (Vec::new(), link.is_sitemap);
    let read = async {
        if !reach.robots().allows(&link.url) {
            return Err("The site's robots.txt now forbids reading it.".to_owned());
        }
        let answer = fetching::once(platform, &link.url).await?;
        if let Some(url) = answer.redirect_from(&link.url) {
            links.push(Link { url, is_sitemap });
            return Err("The page has moved.".to_owned());
        }
        is_sitemap = fetching::format_of(&link.url, &answer) == Some(Format::Sitemap);
        let mut document = fetching::read(platform, &link.url, &answer).await?;
        let found = document.links.drain(..).filter(|_| is_sitemap || !(reach.is_sitemap || link.is_sitemap));
        links.extend(found.map(|url| Link {
            is_sitemap: is_sitemap && Format::of(None, url.path()) == Some(Format::Sitemap),
            url,
        }));
        if document.forbids_indexing {
            Err("The page asks not to be indexed.".to_owned())
        } else {
            Ok(document)
        }
    };
    let page = read.await;
    (links, (!is_sitemap && !link.is_sitemap).then_some(page))
}

fn queue(tx: &Tx, site: &Site, reach: &Reach, links: Vec<Link>) -> Result<()> {
    let sql = "SELECT count(*) FILTER (WHERE NOT is_sitemap), count(*) FILTER (WHERE is_sitemap) FROM knowledge_site_links WHERE site_id = ?";
    let (pages, sitemaps): (i64, i64) = tx.first(sql, [site.id], |row| row.try_into())?.unwrap_or_default();
    let (mut room, robots) =
        ([site.max_pages * ADDRESSES_PER_PAGE - pages, MAX_SITEMAPS - sitemaps], reach.robots());
    for Link { url, is_sitemap } in links {
        let room = &mut room[usize::from(is_sitemap)];
        if *room > 0
            && (if is_sitemap { url.origin() == reach.root.origin() } else { reach.holds(&url) })
            && robots.allows(&url)
        {
            let sql =
                "INSERT OR IGNORE INTO knowledge_site_links (site_id, url, is_sitemap) VALUES (?, ?, ?)";
            *room -= tx.execute(sql, (site.id, url.as_str(), is_sitemap))? as i64;
        }
    }
    Ok(())
}

/// A page becomes a source if it has something new to say, and nobody has deleted it before.
fn keep(tx: &Tx, desk: &Actor, site: &Site, url: &Url, page: Result<Document, String>) -> Result<()> {
    let source = match (knowledge::with_url(tx, desk, url.as_str())?, &page) {
        (Some(source), _) if source.site_id == Some(site.id) => source,
        (None, Ok(Document { text, .. })) if !text.is_empty() && site.pages < site.max_pages => {
            let sql = "SELECT EXISTS (SELECT 1 FROM knowledge_sources WHERE site_id = ?1 AND body_hash = ?2)
                         OR EXISTS (SELECT 1 FROM knowledge_site_exclusions WHERE site_id = ?1 AND (url = ?3 OR body_hash = ?2))";
            if tx.value(sql, (site.id, sha256(text.trim().as_bytes()), url.as_str()))? {
                return Ok(());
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
                Err(full) if full.code == Code::TooLarge => return Ok(()),
                inserted => inserted?,
            }
        }
        _ => return Ok(()),
    };
    scanning::record(tx, desk, &source, page).map(drop)
}

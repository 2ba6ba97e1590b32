//! Scanning a site, one address to a run, so that it gives way to other work and carries on after a restart.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::Site;
use super::reach::Reach;
use super::visit::{Link, visit};
use crate::access::{Actor, workspaces};
use crate::desk::knowledge::Status;
use crate::platform::Platform;
use crate::platform::clock::days;
use crate::platform::error::{Code, Result};
use crate::platform::id::{SiteId, WorkspaceId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::{AsJson, Tx};

const INTERVAL: SignedDuration = days(7);
const AFTER_FAILURE: SignedDuration = days(1);
/// For each page that a site may have, since many addresses turn out to be doubles, redirects or empty.
const ADDRESSES_PER_PAGE: i64 = 2;
const MAX_SITEMAPS: i64 = 50;

#[derive(Serialize, Deserialize)]
pub struct Crawl(WorkspaceId, SiteId);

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
        let (page, links) = visit(platform, &reach, &link).await;
        let note = |tx: &Tx| {
            let Some((desk, site)) = self.site(tx)? else { return Ok(()) };
            tx.execute(
                "UPDATE knowledge_site_links SET is_visited = TRUE WHERE site_id = ? AND url = ?",
                (site.id, link.url.as_str()),
            )?;
            page.keep(tx, &desk, &site, &reach, &link.url)?;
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
                Some("No page was found there that has text and is not a source already. The site may need a script to show any."),
            ),
            pages if pages >= site.max_pages || room(tx, site)?.iter().any(|room| *room <= 0) => self.rest(tx, Status::CompletedPartial, None),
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

/// Addresses with a query can be endless, as in a calendar, and so have a limit of their own.
fn queue(tx: &Tx, site: &Site, reach: &Reach, links: Vec<Link>) -> Result<()> {
    let (mut room, robots) = (room(tx, site)?, reach.robots());
    for Link { url, is_sitemap } in links {
        let (room, is_within) = match is_sitemap {
            true => (&mut room[2], url.origin() == reach.root.origin()),
            false => (&mut room[usize::from(url.query().is_some())], reach.holds(&url)),
        };
        if *room > 0 && is_within && robots.allows(&url) {
            let sql =
                "INSERT OR IGNORE INTO knowledge_site_links (site_id, url, is_sitemap) VALUES (?, ?, ?)";
            *room -= tx.execute(sql, (site.id, url.as_str(), is_sitemap))? as i64;
        }
    }
    Ok(())
}

/// For further plain addresses, for those with a query, and for sitemaps.
fn room(tx: &Tx, site: &Site) -> Result<[i64; 3]> {
    let sql = "SELECT iif(is_sitemap, 2, instr(url, '?') > 0), count(*) FROM knowledge_site_links WHERE site_id = ? GROUP BY 1";
    let mut room = [site.max_pages * ADDRESSES_PER_PAGE, site.max_pages * ADDRESSES_PER_PAGE, MAX_SITEMAPS];
    for (kind, count) in tx.all(sql, [site.id], |row| <(u8, i64)>::try_from(row))? {
        room[usize::from(kind)] -= count;
    }
    Ok(room)
}

//! The pages of the web inbox, each from request to last byte, compressed as for a browser.

use anyhow::{Context, ensure};
use reqwest::Method;

use crate::history::Dice;
use crate::installation::Installation;
use crate::timing::report;

type Address<'a> = &'a dyn Fn(&mut Dice) -> String;

pub async fn time(desk: &Installation, dice: &mut Dice) -> anyhow::Result<()> {
    let (open, mut any) = (listed(desk, "view=open").await?, Vec::new());
    for page in 1..=20 {
        any.extend(listed(desk, &format!("view=all&page={page}")).await?);
    }
    let pages: [(&str, Address); 10] = [
        ("an empty answer, for comparison", &|_| "/healthz".to_owned()),
        ("open list", &|dice| format!("/inbox?page={}", 1 + dice.below(3))),
        ("filtered list", &|dice| {
            format!("/inbox?view={}&priority=high", dice.pick(&["mine", "all", "resolved"]))
        }),
        ("conversation from the open list", &|dice| format!("/conversations/{}", dice.pick(&open))),
        ("conversation from the whole list", &|dice| format!("/conversations/{}?view=all", dice.pick(&any))),
        ("search for a word", &|dice| format!("/search?q={}", dice.words(1))),
        ("search for two words", &|dice| format!("/search?q={}", dice.words(2))),
        ("contacts", &|dice| format!("/contacts?q=customer{}", dice.below(300))),
        ("report of 30 days", &|_| "/reports".to_owned()),
        ("report of all time", &|_| "/reports?period=all_time".to_owned()),
    ];
    for (name, address) in pages {
        let fetch = async || {
            let response =
                desk.request(Method::GET, &address(dice)).header("accept-encoding", "gzip").send().await?;
            ensure!(response.status().is_success(), "{}: {}", response.url(), response.status());
            Ok(response.bytes().await.map(drop)?)
        };
        report(name, fetch).await?;
    }

    let mut stream = desk.request(Method::GET, "/live").send().await?;
    stream.chunk().await?;
    let mut tags = 0..;
    let change_and_hear = async || {
        let tag = format!("tag {}", tags.next().unwrap_or_default());
        desk.request(Method::POST, "/settings/tags")
            .form(&[("operation", "create_tag"), ("name", &tag)])
            .send()
            .await?;
        stream.chunk().await?.context("the stream ended").map(drop)
    };
    report("from a change to an open tab, at worst", change_and_hear).await
}

async fn listed(desk: &Installation, query: &str) -> anyhow::Result<Vec<String>> {
    let page = desk.request(Method::GET, &format!("/inbox?{query}")).send().await?.text().await?;
    Ok(page.split(" id=\"row-").skip(1).filter_map(|row| Some(row.split_once('"')?.0.to_owned())).collect())
}

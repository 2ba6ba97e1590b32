//! A knowledge base of 20,000 passages, with the real embedding model. Its English is this project's manual, shuffled.

use std::time::{Duration, Instant};

use axum::extract::Path;
use axum::response::Html;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::history::Dice;
use crate::installation::Installation;
use crate::timing::report;

const PAGES: usize = 200;
const TEXTS: usize = 1800;
const PASSAGES_EACH: usize = 10;
const WORDS_EACH: usize = 70;

pub async fn time(desk: &Installation, dice: &mut Dice) -> anyhow::Result<()> {
    let start = Instant::now();
    desk.request(Method::POST, "/knowledge")
        .form(&[("operation", "add_knowledge_site"), ("url", &serve_site(dice).await?)])
        .send()
        .await?;
    for _ in 0..TEXTS {
        desk.call(
            "add_knowledge_text",
            json!({"name": english(dice, 5), "body": article(dice).join("\n\n")}),
        )
        .await?;
    }
    let inbox = async || {
        Ok(desk.request(Method::GET, "/inbox").send().await?.error_for_status()?.bytes().await.map(drop)?)
    };
    report("open list, while a site is indexed", inbox).await?;
    let search = async |query: String| desk.call("search_knowledge", json!({"query": query})).await.map(drop);
    report("knowledge search, meanwhile", async || search(english(dice, 10)).await).await?;
    while desk.call("get_metrics", json!({})).await?["knowledge"]["completed"] != PAGES + TEXTS {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    println!("{} passages indexed in {} s", (PAGES + TEXTS) * PASSAGES_EACH, start.elapsed().as_secs());

    for words in [2, 10, 40, 500] {
        report(&format!("knowledge search, {words} words"), async || search(english(dice, words)).await)
            .await?;
    }
    report("knowledge search, quoted", async || search(format!("\"{}\"", english(dice, 3))).await).await?;
    let ask = async || {
        desk.call("a2a_knowledge_agent", json!({"question": english(dice, 10)})).await.map(drop::<Value>)
    };
    report("knowledge answer, 10 words", ask).await?;
    report("triage of 50, with articles", async || desk.call("triage_inbox", json!({})).await.map(drop))
        .await?;
    println!("{}", desk.memory()?);
    Ok(())
}

async fn serve_site(dice: &mut Dice) -> anyhow::Result<String> {
    let page = |number| {
        format!(
            "<title>{}</title><nav><a href={}>Next</a></nav><p>{}",
            english(dice, 5),
            (number + 1) % PAGES,
            article(dice).join("<p>")
        )
    };
    let pages: Vec<_> = (0..PAGES).map(page).collect();
    let routes = axum::Router::new().route(
        "/{number}",
        axum::routing::get(async move |Path(number): Path<usize>| Html(pages[number].clone())),
    );
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/", listener.local_addr()?);
    tokio::spawn(
        axum::serve(
            listener,
            routes.route("/", axum::routing::get(async || axum::response::Redirect::to("/0"))),
        )
        .into_future(),
    );
    Ok(url)
}

fn article(dice: &mut Dice) -> Vec<String> {
    (0..PASSAGES_EACH).map(|_| english(dice, WORDS_EACH) + ".").collect()
}

/// Runs of three words, so that it has both the words and the pairs of real text.
fn english(dice: &mut Dice, count: usize) -> String {
    static WORDS: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| {
        let words = helpdesk::desk::manual::PAGES
            .iter()
            .flat_map(|page| page.text.split(|c: char| !c.is_ascii_alphabetic()));
        words.filter(|word| !word.is_empty()).collect()
    });
    std::iter::repeat_with(|| &WORDS[dice.below(WORDS.len() - 3)..][..3])
        .flatten()
        .take(count)
        .copied()
        .collect::<Vec<_>>()
        .join(" ")
}

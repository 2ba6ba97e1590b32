//! Five thousand visitors, each with a chat open, and how soon a reply reaches one of them.

use std::time::{Duration, Instant};

use anyhow::Context;
use futures_util::future::try_join_all;
use reqwest::{Method, RequestBuilder, Response};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Value, json};

use crate::history::Dice;
use crate::installation::Installation;
use crate::timing::{report, show};

const VISITORS: usize = 5_000;
const AGENTS: usize = 8;

struct Visitor {
    conversation: Value,
    stream: Response,
}

pub async fn time(desk: &Installation, dice: &mut Dice) -> anyhow::Result<()> {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files })?;
    let settings = desk.call("get_widget_settings", json!({})).await?;
    let key =
        settings["widget"]["embed_code"].as_str().and_then(|tag| tag.split('"').nth(3)).context("no key")?;
    let request = |method, path, visitor: usize| {
        desk.request(method, &format!("/chat/{key}/{path}")).bearer_auth(format!("{visitor:048x}"))
    };
    let before = desk.memory()?;

    let mut visitors = Vec::new();
    for number in 0..VISITORS {
        post(request(Method::POST, "messages", number), dice).await?;
        let conversation = desk.call("list_conversations", json!({})).await?["conversations"][0]["id"].take();
        let mut stream = request(Method::GET, "stream", number).send().await?.error_for_status()?;
        hear(&mut stream, "\"visitor\"").await?;
        visitors.push(Visitor { conversation, stream });
    }

    report("a visitor's message, until it is on disk", async || {
        post(request(Method::POST, "messages", dice.below(VISITORS)), dice).await
    })
    .await?;
    let mut times = Vec::new();
    for visitor in visitors.iter_mut().step_by(5) {
        times.push(answer(desk, visitor, "first").await?);
    }
    show("from a reply over MCP to the widget", times);
    let agent = async |queue: &mut [Visitor]| {
        let mut times = Vec::new();
        for visitor in queue {
            times.push(answer(desk, visitor, "second").await?);
        }
        anyhow::Ok(times)
    };
    show(
        "the same, with eight agents at full speed",
        try_join_all(visitors.chunks_mut(VISITORS / AGENTS).map(agent)).await?.concat(),
    );

    let start = Instant::now();
    desk.call("update_widget_settings", json!({"welcome_title": "Timed"})).await?;
    try_join_all(visitors.iter_mut().map(|visitor| hear(&mut visitor.stream, "Timed"))).await?;
    println!("a new title reached {VISITORS} open chats in {} ms", start.elapsed().as_millis());
    println!("before the visitors came\n{before}\nwith all of them connected\n{}", desk.memory()?);
    Ok(())
}

async fn post(request: RequestBuilder, dice: &mut Dice) -> anyhow::Result<()> {
    Ok(request.form(&[("message", dice.words(20))]).send().await?.error_for_status().map(drop)?)
}

async fn answer(desk: &Installation, visitor: &mut Visitor, word: &str) -> anyhow::Result<Duration> {
    let (start, content) = (Instant::now(), format!("The {word} reply"));
    let reply = desk
        .call("reply_to_conversation", json!({"conversation_id": visitor.conversation, "content": content}));
    let arrival = async { hear(&mut visitor.stream, &content).await.map(|()| start.elapsed()) };
    Ok(tokio::try_join!(reply, arrival)?.1)
}

async fn hear(stream: &mut Response, words: &str) -> anyhow::Result<()> {
    let mut heard = Vec::new();
    while !String::from_utf8_lossy(&heard).contains(words) {
        heard.extend(stream.chunk().await?.context("the stream ended")?);
    }
    Ok(())
}

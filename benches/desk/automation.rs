//! Taking in messages with 50 workflows on and off, in turns, so that both see the same machine.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use reqwest::Method;
use serde_json::{Value, json};

use crate::installation::Installation;
use crate::timing::{report, show};

const WORKFLOWS: usize = 50;
/// Each message names one topic, and so sets off two workflows.
const TOPICS: usize = WORKFLOWS / 2;
const ROUNDS: usize = 6;
/// A name, the messages in a round and the pause after each. The first is many times what a busy team gets.
const PACES: [(&str, usize, Duration); 2] = [
    ("a message every 10 ms", 300, Duration::from_millis(10)),
    ("messages without a pause", 2_000, Duration::ZERO),
];

pub async fn time(desk: &Installation) -> anyhow::Result<()> {
    desk.request(Method::POST, "/settings/widgets")
        .form(&[("operation", "set_contact_form"), ("enabled", "true")])
        .send()
        .await?
        .error_for_status()?;
    let mut ids = Vec::new();
    for number in 0..WORKFLOWS {
        ids.push(desk.call("create_workflow", workflow(number)).await?["workflow"]["id"].take());
    }
    // The form drops what it has been sent before.
    let mut senders = 0_usize..;
    for (name, count, pause) in PACES {
        let mut times = [Vec::new(), Vec::new()];
        for round in 0..2 * ROUNDS {
            let is_on = round % 2 == 1;
            for id in &ids {
                desk.call("update_workflow", json!({"workflow_id": id, "active": is_on})).await?;
            }
            for number in senders.by_ref().take(count) {
                let (email, message) =
                    (format!("{number}@example.com"), format!("A question on topic{}x", number % TOPICS));
                let start = Instant::now();
                desk.request(Method::POST, "/contact")
                    .form(&[("email", email), ("message", message)])
                    .send()
                    .await?
                    .error_for_status()?;
                times[usize::from(is_on)].push(start.elapsed());
                std::thread::sleep(pause);
            }
            tokio::time::sleep(Duration::from_secs(2)).await;
            let newest =
                desk.call("list_conversations", json!({})).await?["conversations"][0]["priority"].take();
            ensure!((newest == "high") == is_on, "the workflows did not run just while they were on");
        }
        let [off, on] = times.each_ref().map(|times| times.iter().sum::<Duration>().as_secs_f64());
        times
            .into_iter()
            .zip(["off", "on"])
            .for_each(|(times, state)| show(&format!("{name}, {state}"), times));
        println!("  {WORKFLOWS} workflows add {:.1}% to the mean", 100.0 * (on / off - 1.0));
    }
    let first = ids.first().context("no workflow")?;
    report("a rehearsal of 500", async || {
        desk.call("rehearse_workflow", json!({"workflow_id": first})).await.map(drop)
    })
    .await
}

fn workflow(number: usize) -> Value {
    let conditions = json!([
        {"field": "tag", "op": "is_not", "value": "ignored"},
        {"field": "message", "op": "contains_any", "value": format!("topic{}x, nothing else", number % TOPICS)},
    ]);
    let (event, step) = match number < TOPICS {
        true => ("conversation.created", json!({"action": "add_tag", "tag": format!("topic {number}")})),
        false => ("message.received", json!({"action": "set_priority", "priority": "high"})),
    };
    json!({"name": format!("Workflow {number}"), "trigger": {"event": event, "conditions": conditions}, "steps": [step]})
}

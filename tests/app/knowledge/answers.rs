use super::*;

const SURE: &str = "Can I send unused gear back for a refund?";
/// It has a few words in common with a source, too few for a quotation.
const UNSURE: &str = "Can a parcel reach Norway by Friday?";

async fn spent(desk: &Desk) -> Value {
    let usage = desk.call("get_ai_usage", json!({})).await;
    json!([usage["calls"], usage["input_tokens"], usage["output_tokens"]])
}

#[tokio::test(flavor = "multi_thread")]
async fn without_a_model_the_best_passage_is_quoted_and_counted_or_there_is_no_answer() {
    let desk = Desk::start().await;
    desk.stock().await;
    let answer =
        desk.call("a2a_knowledge_agent", json!({"task_description": SURE, "context": {"page": 1}})).await;
    assert_eq!(
        (&answer["answered"], &answer["sources"], &answer["specialist"]),
        (&json!(true), &json!(["Returns"]), &json!("knowledge"))
    );
    assert_eq!(answer["response"], "Send unused gear back within 30 days for a full refund.");
    assert_eq!(desk.source(&answer["citations"][0]["id"]).await["citations_count"], 1);

    let none = desk.ask(UNSURE).await;
    assert_eq!(
        (&none["answered"], &none["response"], &none["sources"]),
        (&json!(false), &json!(""), &json!([]))
    );
    assert_eq!(
        desk.refusal("a2a_knowledge_agent", json!({"question": " "})).await["code"],
        "validation_error"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_that_cannot_run_is_an_error_and_the_next_one_recovers() {
    let desk = Desk::start().await;
    desk.stock().await;
    desk.wait(NOW).await;
    let run = async |sql| desk.platform.store.write(|tx| tx.execute(sql, [])).await.unwrap();
    run("ALTER TABLE knowledge_passages RENAME TO lost").await;
    run("UPDATE knowledge_sources SET revision = revision + 1").await;
    assert_eq!(
        desk.refusal("a2a_knowledge_agent", json!({"question": SURE})).await["code"],
        "internal_error"
    );
    run("ALTER TABLE lost RENAME TO knowledge_passages").await;
    assert_eq!(desk.ask(SURE).await["answered"], true);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_model_writes_from_the_passages_that_the_reader_may_see_and_may_decline() {
    let (desk, model) = desk_and_model().await;
    model.script(
        COMPLETIONS,
        [says("Up to 200 euros [2], or [9] all of it [2]."), says("Yes."), says("NO_ANSWER.")],
    );
    let answer = desk.ask(SURE).await;
    assert_eq!(
        [&answer["response"], &answer["sources"][0]],
        ["Up to 200 euros [1], or  all of it [1].", "Goodwill"]
    );
    let request = model.requests().remove(0);
    assert_eq!(request.headers["authorization"], "Bearer sesame");
    assert_has(&request.body, "\"model\":\"small\"");

    let history =
        json!([{"role": "user", "content": SURE}, {"role": "assistant", "content": "Within 30 days."}]);
    let follow_up = json!({"question": "And boots?", "history": history, "audience": "customers"});
    assert_eq!(desk.call("a2a_knowledge_agent", follow_up).await["sources"], json!(["Returns"]));
    let prompt = model.requests().remove(1).body;
    assert!(prompt.contains("support wrote: Within 30 days.") && !prompt.contains("zebrafinch"), "{prompt}");

    assert_eq!([&desk.ask(SURE).await["answered"], &desk.ask("xylophone").await["answered"]], [false, false]);
    assert_eq!((spent(&desk).await, model.requests().len()), (json!([3, 300, 21]), 3));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_busy_model_is_asked_again_and_a_newer_one_in_its_own_words() {
    let (desk, model) = desk_and_model().await;
    let unsupported = json!({"error": {"message": "Use 'max_completion_tokens' instead."}});
    model.script(COMPLETIONS, [answers(429, json!({})), answers(400, unsupported), says("Yes [1].")]);
    assert_eq!(desk.ask(SURE).await["response"], "Yes [1].");
    assert_eq!(
        model.requests().iter().map(|request| request.body.contains("\"max_tokens\"")).collect::<Vec<_>>(),
        [true, true, false]
    );
    assert_eq!(spent(&desk).await, json!([1, 100, 7]));
}

#[tokio::test(flavor = "multi_thread")]
async fn when_the_model_fails_a_sure_passage_is_quoted_and_an_unsure_one_is_an_error() {
    let (desk, model) = desk_and_model().await;
    let cut = json!({"choices": [{"message": {"content": "Yes, but only"}, "finish_reason": "length"}]});
    for (failure, attempts, words) in [
        (answers(500, json!({})), 3, "answered 500"),
        (answers(401, json!({"error": "Incorrect key sesame"})), 1, "answered 401"),
        (answers(200, json!("<html>")), 1, "no chat completion"),
        (answers(200, cut), 1, "did not finish"),
        (answers(SILENCE, json!({})), 1, "in time"),
    ] {
        let before = model.requests().len();
        model.script(COMPLETIONS, [failure]);
        let (quoted, refusal) =
            tokio::join!(desk.ask(SURE), desk.refusal("a2a_knowledge_agent", json!({"question": UNSURE})));
        assert_eq!((&quoted["answered"], &quoted["is_written_by_model"]), (&json!(true), &json!(false)));
        assert_eq!(quoted["notice"], refusal["message"]);
        assert!(
            text(&refusal["message"]).contains(words) && !refusal.to_string().contains("sesame"),
            "{refusal}"
        );
        assert_eq!(model.requests().len() - before, 2 * attempts, "{words}");
    }
    assert_eq!(desk.call("list_knowledge_gaps", json!({})).await["gaps"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_budget_holds_for_one_workspace_and_one_month() {
    let (desk, model) = desk_and_model().await;
    desk.set_clock("2036-03-31T21:00:00Z").await;
    model.script(COMPLETIONS, [says("Yes.")]);
    desk.browser(OWNER)
        .await
        .post("/settings/workspace", &[("operation", "set_ai_budget"), ("monthly_tokens", "2000")])
        .await;
    let ask = async |desk: &Desk| {
        desk.try_as(&desk.owner, "a2a_knowledge_agent", json!({"question": UNSURE})).await
    };
    let outcomes = futures_util::future::join_all((0..20).map(|_| ask(&desk))).await;
    for _ in 0..10 {
        ask(&desk).await.ok();
    }
    assert!(
        outcomes
            .iter()
            .any(|outcome| outcome.as_ref().is_err_and(|error| error["code"] == "budget_exhausted"))
    );
    assert!((1..=4).contains(&model.requests().len()), "{}", model.requests().len());

    let neighbour = desk.neighbour("Other", "other@example.com").await;
    neighbour.stock().await;
    assert!(ask(&neighbour).await.is_ok());
    desk.set_clock("2036-03-31T22:00:00Z").await;
    assert!(ask(&desk).await.is_ok());
    assert_eq!(spent(&desk).await, json!([1, 100, 7]));
}

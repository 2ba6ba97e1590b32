//! Getting and using an embedding model, with one that knows a few synonyms. `tests/e2e` has the real one.

use helpdesk::platform::secret::sha256;

use super::*;

const WEIGHTS: &str = "/tiny/model/resolve/main/onnx/model_quantized.onnx";
const SYNONYMS: [[&str; 2]; 3] = [["refund", "reimbursement"], ["parcel", "package"], ["kayak", "canoe"]];

/// In ONNX: each word is looked up in a table, where synonyms have the same row.
fn weights() -> Vec<u8> {
    fn field(number: u8, content: &[u8]) -> Vec<u8> {
        let length = [content.len() as u8 | 0x80, (content.len() >> 7) as u8];
        [&[number << 3 | 2], &length[..], content].concat()
    }
    let (rows, width) = (1 + 2 * SYNONYMS.len(), SYNONYMS.len());
    let cell =
        |index: usize| f32::from(index >= width && (index / width - 1) / 2 == index % width).to_le_bytes();
    let table = [
        vec![8, rows as u8, 8, width as u8, 16, 1],
        field(8, b"table"),
        field(9, &(0..rows * width).flat_map(cell).collect::<Vec<_>>()),
    ];
    let node = [field(1, b"table"), field(1, b"input_ids"), field(2, b"tokens"), field(4, b"Gather")];
    let graph = [
        field(1, &node.concat()),
        field(5, &table.concat()),
        field(11, &field(1, b"input_ids")),
        field(12, &field(1, b"tokens")),
    ];
    [vec![8, 8], field(7, &graph.concat()), field(8, &[16, 13])].concat()
}

fn tokenizer() -> String {
    let vocabulary: serde_json::Map<_, _> = ["?"]
        .iter()
        .chain(SYNONYMS.as_flattened())
        .zip(0..)
        .map(|(word, id)| (word.to_string(), json!(id)))
        .collect();
    let model = json!({"type": "WordLevel", "unk_token": "?", "vocab": vocabulary});
    json!({"version": "1.0", "normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "Whitespace"}, "model": model}).to_string()
}

async fn desk_and_hub() -> (Desk, Site) {
    let hub = Site::start().await;
    hub.redirect(WEIGHTS, &hub.serve("/store", "application/octet-stream", weights()));
    hub.serve("/tiny/model/resolve/main/tokenizer.json", "application/json", tokenizer());
    let settings = format!(
        "[ai]\nembedding_model = 'tiny/model'\nmodel_hub = '{}'\nembedding_sha256 = '{}'",
        hub.url,
        hex::encode(sha256(&weights()))
    );
    (Desk::with_config(&settings).await, hub)
}

#[tokio::test(flavor = "multi_thread")]
async fn the_model_is_fetched_once_when_first_needed_and_finds_what_words_cannot() {
    let (desk, hub) = desk_and_hub().await;
    desk.wait(NOW).await;
    assert_eq!((desk.finds("reimbursement").await, hub.requests().len()), (json!([]), 0));
    let added =
        desk.call("add_knowledge_text", json!({"name": "Damage", "body": "We refund it."})).await["source"]
            .take();
    assert_eq!([&added["status"], &desk.source(&added["id"]).await["status"]], ["processing", "completed"]);
    desk.write("Tracking", "Follow your parcel online.", "team").await;
    desk.wait(NOW).await;
    assert_eq!(
        [desk.finds("reimbursement").await, desk.finds("package").await],
        [json!(["Damage"]), json!(["Tracking"])]
    );
    assert_eq!(hub.visits(WEIGHTS), 1);

    for question in ["Do you sell a kayak?", "canoe for hire", "Is there a sale?"] {
        desk.ask(question).await;
    }
    assert_eq!(
        each(&desk.call("list_knowledge_gaps", json!({})).await["gaps"], "/times_asked"),
        json!([2, 1])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn while_the_model_cannot_be_had_words_carry_on_and_the_page_says_so() {
    let (desk, hub) = desk_and_hub().await;
    hub.serve(WEIGHTS, "application/octet-stream", "something else");
    let (id, browser) = (desk.write("Damage", "We refund it.", "team").await, desk.browser(OWNER).await);
    assert_eq!(desk.source(&id).await["status"], "completed");
    assert_eq!(
        [desk.finds("refund").await, desk.finds("reimbursement").await],
        [json!(["Damage"]), json!([])]
    );
    assert_has(browser.get("/knowledge").await.body, "does not have the expected SHA-256");
    assert_eq!(
        desk.source(&desk.write("Tracking", "Follow your parcel.", "team").await).await["status"],
        "completed"
    );
    assert_eq!(hub.visits(WEIGHTS), 1);

    hub.serve(WEIGHTS, "application/octet-stream", weights());
    desk.wait(SignedDuration::from_mins(10)).await;
    assert_eq!(
        [desk.finds("reimbursement").await, desk.finds("package").await],
        [json!(["Damage"]), json!(["Tracking"])]
    );
    assert!(!browser.get("/knowledge").await.body.contains("words alone"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_model_is_read_from_a_folder_and_another_models_vectors_are_made_anew() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("onnx")).unwrap();
    std::fs::write(folder.path().join("onnx/model_quantized.onnx"), weights()).unwrap();
    std::fs::write(folder.path().join("tokenizer.json"), tokenizer()).unwrap();
    let desk = Desk::with_config(&format!("ai.embedding_model = {:?}", folder.path())).await;
    desk.source(&desk.write("Damage", "We refund it.", "team").await).await;
    assert_eq!(desk.finds("reimbursement").await, json!(["Damage"]));

    for sql in
        ["UPDATE embedding_model SET fingerprint = x'00'", "UPDATE knowledge_passages SET vector = x'00007f'"]
    {
        desk.platform.store.write(|tx| tx.execute(sql, [])).await.unwrap();
    }
    assert_eq!(desk.finds("reimbursement").await, json!([]));
    desk.source(&desk.write("Tracking", "Follow your parcel.", "team").await).await;
    assert_eq!(
        [desk.finds("reimbursement").await, desk.finds("canoe").await],
        [json!(["Damage"]), json!([])]
    );
}

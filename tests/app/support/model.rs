//! A scripted language model.

use super::*;

pub const COMPLETIONS: &str = "/v1/chat/completions";

pub type Answer = (u16, (&'static str, String), Vec<u8>);

pub fn says(content: &str) -> Answer {
    turn(json!({"role": "assistant", "content": content}), "stop")
}

/// Each is a tool's name and its arguments. A string stands as it is, which need not be JSON.
pub fn calls(tools: &[(&str, Value)]) -> Answer {
    let calls = tools.iter().enumerate().map(|(index, (name, arguments))| {
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        json!({"id": format!("call_{index}"), "type": "function", "function": {"name": name, "arguments": arguments}})
    });
    turn(json!({"role": "assistant", "content": null, "tool_calls": calls.collect::<Vec<_>>()}), "tool_calls")
}

fn turn(message: Value, finish_reason: &str) -> Answer {
    let choice = json!({"message": message, "finish_reason": finish_reason});
    answers(200, json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7}}))
}

pub fn answers(status: u16, body: Value) -> Answer {
    (status, ("retry-after", "0".to_owned()), body.to_string().into())
}

pub async fn desk_and_model() -> (Desk, Site) {
    let (desk, model) = Desk::with_model("").await;
    desk.stock().await;
    (desk, model)
}

impl Desk {
    pub async fn with_model(config: &str) -> (Self, Site) {
        let model = Site::start().await;
        model.script(COMPLETIONS, [says("Done.")]);
        let ai = format!(
            "[ai]\nbase_url = '{}/v1/'\nmodel = 'small'\napi_key = 'sesame'\ntimeout_seconds = 2",
            model.url
        );
        (Self::with_config(&format!("{config}\n{ai}")).await, model)
    }
}

impl Site {
    /// What the model was last sent.
    pub fn prompt(&self) -> Value {
        serde_json::from_str(&self.requests().pop().expect("the model was not asked").body).unwrap()
    }
}

//! The client for the OpenAI-compatible endpoint that `[ai]` names.

use std::time::Duration;

use anyhow::anyhow;
use reqwest::{Method, StatusCode, header};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use url::Url;

use super::config::ai::{Ai, ApiKey};
use super::error::{Code, Error, Result};
use super::outbound::{self, Answer, Outbound};
use super::secret::random_hex;
use super::text::{filled, one_line};

const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const MAX_ANSWER_BYTES: usize = 1024 * 1024;

pub struct LanguageModel {
    pub name: String,
    endpoint: Url,
    key: Option<ApiKey>,
    /// For all attempts together.
    time_limit: Duration,
}

pub struct Prompt {
    /// As chat completions take them.
    messages: Vec<Value>,
    tools: Vec<Value>,
    pub max_tokens: i64,
}

pub struct ToolCall {
    id: String,
    pub name: String,
    /// Meant to be a JSON object.
    pub arguments: String,
}

pub struct Completion {
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    /// It reached the limit on tokens before it had finished.
    pub is_cut: bool,
    /// Not every endpoint says.
    pub input_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
}

impl Prompt {
    pub fn new(instructions: &str, task: &str, max_tokens: i64) -> Self {
        let messages = vec![
            json!({"role": "system", "content": instructions}),
            json!({"role": "user", "content": task}),
        ];
        Self { messages, tools: Vec::new(), max_tokens }
    }

    pub fn offer(&mut self, name: &str, description: &str, input_schema: &Value) {
        self.tools.push(json!({"type": "function", "function": {"name": name, "description": description, "parameters": input_schema}}));
    }

    /// Adds the model's turn, and the result of each call in it.
    pub fn go_on(&mut self, turn: &Completion, results: Vec<String>) {
        let calls = turn.tool_calls.iter().map(|ToolCall { id, name, arguments }| {
            // Some endpoints refuse a history with arguments that they cannot parse, even their own.
            let is_sound = serde_json::from_str::<Value>(arguments).is_ok_and(|value| value.is_object());
            json!({"id": id, "type": "function", "function": {"name": name, "arguments": if is_sound { arguments } else { "{}" }}})
        });
        self.messages.push(
            json!({"role": "assistant", "content": turn.text, "tool_calls": calls.collect::<Vec<_>>()}),
        );
        let results = turn.tool_calls.iter().zip(results);
        self.messages.extend(
            results.map(|(call, result)| json!({"role": "tool", "tool_call_id": call.id, "content": result})),
        );
    }

    pub fn bytes(&self) -> usize {
        self.messages.iter().chain(&self.tools).map(|part| part.to_string().len()).sum()
    }
}

impl ToolCall {
    /// Some endpoints give no id, or the arguments as an object.
    fn read(call: &Value) -> Self {
        let (id, arguments) = (filled(call["id"].as_str()), &call["function"]["arguments"]);
        Self {
            id: id.map_or_else(|| format!("call_{}", random_hex::<6>()), str::to_owned),
            name: call["function"]["name"].as_str().unwrap_or_default().to_owned(),
            arguments: arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned),
        }
    }
}

impl LanguageModel {
    pub(super) fn new(settings: &Ai) -> Option<Self> {
        let mut endpoint = settings.base_url.clone()?;
        endpoint.set_path(&format!("{}/chat/completions", endpoint.path().trim_end_matches('/')));
        let time_limit = Duration::from_secs(settings.timeout_seconds.get().into());
        Some(Self { name: settings.model.clone()?, endpoint, key: settings.api_key.clone(), time_limit })
    }

    pub async fn complete(&self, outbound: &Outbound, prompt: &Prompt) -> Result<Completion> {
        let too_slow = |_| {
            Error::new(Code::Timeout, "The language model did not answer in time.", "Try again in a moment.")
        };
        let answer = timeout(self.time_limit, self.persist(outbound, prompt)).await.map_err(too_slow)??;
        let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        let choice = &body["choices"][0];
        if !choice["message"].is_object() {
            return Err(failure("gave an answer that is no chat completion", &answer));
        }
        Ok(Completion {
            text: choice["message"]["content"].as_str().unwrap_or_default().trim().to_owned(),
            tool_calls: choice["message"]["tool_calls"]
                .as_array()
                .into_iter()
                .flatten()
                .map(ToolCall::read)
                .collect(),
            is_cut: choice["finish_reason"] == "length",
            input_tokens: body["usage"]["prompt_tokens"].as_i64(),
            output_tokens: body["usage"]["completion_tokens"].as_i64(),
        })
    }

    async fn persist(&self, outbound: &Outbound, prompt: &Prompt) -> Result<Answer> {
        let (mut limit_name, mut attempt) = ("max_tokens", 0);
        loop {
            attempt += 1;
            let usual_pause = FIRST_PAUSE * 4_u32.pow(attempt - 1);
            let mut body =
                json!({"model": self.name, "messages": prompt.messages, limit_name: prompt.max_tokens});
            if !prompt.tools.is_empty() {
                body["tools"] = json!(prompt.tools);
            }
            let (error, pause) = match self.send(outbound, body).await {
                Ok(answer) if answer.status.is_success() => return Ok(answer),
                Ok(answer) => {
                    let pause = match answer.status {
                        // OpenAI's newer models take only this name for the limit, and some other endpoints only the old one.
                        StatusCode::BAD_REQUEST
                            if String::from_utf8_lossy(&answer.body).contains("max_completion_tokens") =>
                        {
                            (std::mem::replace(&mut limit_name, "max_completion_tokens") != limit_name)
                                .then_some(Duration::ZERO)
                        }
                        status if status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error() => {
                            Some(asked_pause(&answer).unwrap_or(usual_pause))
                        }
                        _ => None,
                    };
                    (failure(&format!("answered {}", answer.status), &answer), pause)
                }
                Err(cause) => (unavailable("cannot be reached").caused_by(cause), Some(usual_pause)),
            };
            sleep(pause.filter(|pause| attempt < ATTEMPTS && *pause < self.time_limit).ok_or(error)?).await;
        }
    }

    async fn send(&self, outbound: &Outbound, body: Value) -> anyhow::Result<Answer> {
        let request = outbound.request(Method::POST, &self.endpoint, self.time_limit)?.json(&body);
        outbound::fetch(
            self.key.iter().fold(request, |request, key| request.bearer_auth(&key.0)),
            MAX_ANSWER_BYTES,
        )
        .await
    }
}

fn asked_pause(answer: &Answer) -> Option<Duration> {
    answer.header(header::RETRY_AFTER)?.parse().ok().map(Duration::from_secs)
}

/// What the endpoint said goes only to the log, since it may repeat the key.
fn failure(what: &str, answer: &Answer) -> Error {
    unavailable(what).caused_by(anyhow!(
        "the language model {what}: {}",
        one_line(&String::from_utf8_lossy(&answer.body), 300)
    ))
}

fn unavailable(what: &str) -> Error {
    let next_step = "Try again; if it repeats, ask whoever runs the desk to check its [ai] settings.";
    Error::new(Code::Unavailable, format!("The language model {what}."), next_step)
}

//! The face for programs: every tool as a REST endpoint under `/api/v1`.

pub mod openapi;
pub mod reference;

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, RawPathParamsRejection};
use axum::extract::{DefaultBodyLimit, RawPathParams, RawQuery, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, get, on};
use axum::{Json, Router};
use serde_json::{Map, Value, json};

use crate::access::last_seen::LastSeen;
use crate::oauth::bearer;
use crate::operation::{Class, Dispatcher, MAX_INPUT_BYTES, Operation, parse_input, too_large};
use crate::platform::error::{Code, Error, Failure, Result};
use crate::web::cors;

const BASE: &str = "/api/v1";
const KEY_HEADER: &str = "Idempotency-Key";

struct Api {
    dispatcher: Arc<Dispatcher>,
    last_seen: LastSeen,
}

/// The parts of a request that become an operation's input.
struct Request {
    headers: HeaderMap,
    path: Result<RawPathParams, RawPathParamsRejection>,
    query: Option<String>,
    body: Result<Bytes, BytesRejection>,
}

pub fn routes(dispatcher: Arc<Dispatcher>) -> anyhow::Result<Router> {
    let document = async |State(api): State<Arc<Api>>| Json(openapi::document(&api.dispatcher));
    let mut router = Router::new().route("/openapi.json", get(document));
    for (position, operation) in dispatcher.operations().iter().enumerate() {
        let Some(route) = &operation.route else { continue };
        let handler = move |State(api): State<Arc<Api>>, headers, path, RawQuery(query), body| async move {
            api.answer(&api.dispatcher.operations()[position], Request { headers, path, query, body }).await
        };
        router = router.route(route.path, on(MethodFilter::try_from(route.method.clone())?, handler));
    }
    let unknown = |code, message| {
        refusal(Error::new(code, message, format!("{BASE}/openapi.json lists them all.")).into())
    };
    let router = router
        .method_not_allowed_fallback(async move || {
            unknown(Code::MethodNotAllowed, "This path has no such method.")
        })
        .fallback(async move || unknown(Code::NotFound, "There is no such path."))
        .layer(DefaultBodyLimit::max(MAX_INPUT_BYTES))
        .layer(cors::without_cookies())
        .with_state(Arc::new(Api { dispatcher, last_seen: LastSeen::default() }));
    Ok(Router::new().nest(BASE, router))
}

impl Api {
    async fn answer(&self, operation: &Operation, request: Request) -> Response {
        let platform = &self.dispatcher.platform;
        let actor = match bearer::authenticate(platform, &request.headers).await {
            Ok(actor) => actor,
            Err(refusal) => return refusal,
        };
        self.last_seen.note(platform, &actor);
        let result = match operation.permit(&actor).and_then(|()| request.input(operation)) {
            Ok(input) => self.dispatcher.call(&actor, operation.name, input).await,
            Err(error) => Err(error.into()),
        };
        let status = operation.route.as_ref().map_or(StatusCode::OK, |route| route.status);
        let headers = [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")];
        result.map_or_else(refusal, |json| (status, headers, json.into_string()).into_response())
    }
}

impl Request {
    /// The body, the query, the path and the key header make one object. They may not disagree.
    fn input(self, operation: &Operation) -> Result<Value> {
        let unreadable = |part: &str| Error::invalid(part, format!("The request's {part} cannot be read."));
        let body = self.body.map_err(|fault| {
            if fault.status() == StatusCode::PAYLOAD_TOO_LARGE { too_large() } else { unreadable("body") }
        })?;
        let mut input = match parse_input(&body)? {
            Value::Null if body.is_empty() => Map::new(),
            Value::Object(fields) => fields,
            _ => return Err(Error::invalid("body", "The body must be a JSON object.")),
        };
        let mut given = from_query(self.query.as_deref().unwrap_or_default());
        given.extend(
            self.path
                .map_err(|_| unreadable("path"))?
                .iter()
                .map(|(name, value)| (name.to_owned(), json!(value))),
        );
        if let Some(key) = self.headers.get(KEY_HEADER).filter(|_| operation.class != Class::Read) {
            given.push((
                "idempotency_key".to_owned(),
                json!(key.as_bytes().iter().copied().map(char::from).collect::<String>()),
            ));
        }
        for (name, value) in given {
            let spelling = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            if input.get(&name).is_some_and(|other| spelling(other) != spelling(&value)) {
                return Err(Error::invalid(
                    &name,
                    format!("`{name}` is given twice, with different values."),
                ));
            }
            input.insert(name, value);
        }
        Ok(input.into())
    }
}

/// A repeated name is a list.
fn from_query(query: &str) -> Vec<(String, Value)> {
    let mut grouped = std::collections::BTreeMap::<String, Vec<Value>>::new();
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        grouped.entry(name.into_owned()).or_default().push(value.into());
    }
    grouped
        .into_iter()
        .map(|(name, mut values)| (name, if values.len() == 1 { values.remove(0) } else { values.into() }))
        .collect()
}

pub fn refusal(failure: Failure) -> Response {
    let envelope = failure.envelope();
    let retry_after = envelope["error"]["details"]["retry_after_seconds"]
        .as_u64()
        .map(|seconds| [(header::RETRY_AFTER, seconds)]);
    let status =
        StatusCode::from_u16(failure.error.code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, retry_after, Json(envelope)).into_response()
}

//! Forms whose fields are an operation's inputs, so that a page needs no code for each.
//!
//! The field `operation` names it. Afterwards the browser goes to `next` or back to the page, unless the form has
//! `stay`, needs confirming or was refused: then the page is drawn at once, with the result or the reason.

use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::Method;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::page::{Form, local_path};
use super::session::SignedIn;
use super::{Site, display};
use crate::access::Actor;
use crate::platform::error::{Error, Failure};
use crate::platform::secret::Secret;
use crate::platform::text::filled;

/// More than any form has.
const MAX_ROWS: usize = 50;

/// A signed-in person on a page, after whatever they posted to it has been done.
pub struct Acting {
    pub actor: Actor,
    pub token: Secret,
    pub form: Posted,
}

#[derive(Default)]
pub struct Posted {
    fields: Fields,
    pub result: Value,
    pub error: Option<Error>,
}

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Fields(pub Vec<(String, String)>);

impl FromRequest<Arc<Site>> for Acting {
    type Rejection = Response;

    async fn from_request(request: Request, site: &Arc<Site>) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let SignedIn { actor, token } = SignedIn::from_request_parts(&mut parts, site).await?;
        if parts.method != Method::POST {
            return Ok(Self { actor, token, form: Posted::default() });
        }
        let here = parts.uri.to_string();
        let Form(fields) = Form::<Fields>::from_request(Request::from_parts(parts, body), site)
            .await
            .map_err(IntoResponse::into_response)?;
        let form = match fields.submit(site, &actor).await {
            Ok(result) if fields.get("stay").is_none() && result.get("confirm_token").is_none() => {
                return Err(Redirect::to(local_path(fields.get("next").or(Some(&here)))).into_response());
            }
            Ok(result) => Posted { fields, result, error: None },
            Err(failure) => Posted { fields, result: Value::Null, error: Some(failure.error) },
        };
        Ok(Self { actor, token, form })
    }
}

impl Posted {
    pub fn refused(error: Error) -> Self {
        Self { error: Some(error), ..Self::default() }
    }

    pub fn was(&self, operation: &str) -> bool {
        self.fields.get("operation") == Some(operation)
    }

    /// What was typed into a refused form, so that it need not be typed again.
    pub fn typed<'a>(&'a self, operation: &str, field: &str, otherwise: &'a str) -> &'a str {
        self.fields.get(field).filter(|_| self.error.is_some() && self.was(operation)).unwrap_or(otherwise)
    }

    /// The same for a box that was ticked.
    pub fn ticked(&self, field: &str, value: &impl ToString) -> bool {
        self.error.is_some() && self.fields.all(field).any(|ticked| ticked == value.to_string())
    }

    /// What was posted, for a form that is drawn again with its result.
    pub fn chosen(&self, field: &str) -> Option<&str> {
        self.fields.get(field)
    }

    /// A text or a number in the result.
    pub fn shows(&self, pointer: &str) -> Option<String> {
        self.result.pointer(pointer).filter(|value| !value.is_null()).map(display::attribute)
    }
}

impl Fields {
    /// The last of that name, which lets a button overrule a hidden field.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).last()
    }

    pub async fn submit(&self, site: &Site, actor: &Actor) -> Result<Value, Failure> {
        self.submit_to(site, actor, self.get("operation").unwrap_or_default()).await
    }

    /// A list takes every field of its name, and an empty field stands for an empty list. A field that still equals
    /// its `was_` is left out, so that it does not undo a colleague's change.
    pub async fn submit_to(&self, site: &Site, actor: &Actor, name: &str) -> Result<Value, Failure> {
        let operation = site.dispatcher.find(name).ok_or_else(|| site.dispatcher.unknown(actor, name))?;
        site.call(actor, name, self.as_input(operation.input_schema(), "").into()).await
    }

    /// The fields of an object within it are named `object.field`.
    fn as_input(&self, schema: &Value, prefix: &str) -> Map<String, Value> {
        let mut input = Map::new();
        for (name, schema) in schema["properties"].as_object().into_iter().flatten() {
            let field = &format!("{prefix}{name}");
            let value = match (self.get(field), schema["type"].as_str()) {
                (None, Some("object")) => match self.as_input(schema, &format!("{field}.")) {
                    inner if inner.is_empty() => continue,
                    inner => inner.into(),
                },
                (None, Some("array"))
                    if let Some(items) =
                        self.typed_list(field).or_else(|| self.rows(&schema["items"], field)) =>
                {
                    items
                }
                (None, _) | (Some(""), Some("integer")) => continue,
                (text, _) if text == self.get(&format!("was_{field}")) => continue,
                (_, Some("array")) => self.all(field).filter(|item| !item.is_empty()).collect(),
                (Some(text), _) => text.replace("\r\n", "\n").into(),
            };
            input.insert(name.clone(), value);
        }
        input
    }

    /// A list of objects, whose fields are named `list.0.field`. A row whose first field is empty is left out.
    fn rows(&self, schema: &Value, name: &str) -> Option<Value> {
        let first = schema["properties"].as_object()?.keys().next()?;
        let keys: Vec<_> =
            (0..MAX_ROWS).map_while(|place| self.get(&format!("{name}.{place}.{first}"))).collect();
        let rows = keys.iter().enumerate().filter(|(_, key)| !key.trim().is_empty()).map(|(place, _)| {
            self.as_input(schema, &format!("{name}.{place}."))
                .into_iter()
                .filter(|(_, value)| value != "")
                .collect::<Value>()
        });
        (!keys.is_empty()).then(|| rows.collect())
    }

    /// A list that is typed into one field: `lines_of_NAME`, or `list_of_NAME` with commas.
    fn typed_list(&self, name: &str) -> Option<Value> {
        let (text, separator) = [("lines_of", '\n'), ("list_of", ',')]
            .into_iter()
            .find_map(|(how, separator)| Some((self.get(&format!("{how}_{name}"))?, separator)))?;
        Some(text.split(separator).filter_map(|item| filled(Some(item))).collect())
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(other, _)| other == name).map(|(_, value)| &**value)
    }

    pub fn add(&mut self, name: &str, value: impl ToString) {
        self.0.push((name.to_owned(), value.to_string()));
    }

    /// A menu's field to type in counts only if its own button is pressed, whose value names the input that it fills.
    pub fn completed(mut self) -> Self {
        if let Some(input) = self.get("use_typed").map(str::to_owned) {
            let typed = self.get(&format!("typed_{input}")).unwrap_or_default().to_owned();
            self.add(&input, typed);
        }
        self
    }
}

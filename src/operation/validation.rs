//! Holds an input to its published schema, so that each limit is declared once and each refusal reads alike.
//!
//! Clients often send a number or a list as a string. What has only one possible meaning is accepted.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::MAX_INPUT_BYTES;
use crate::platform::error::{Code, Error, Result};
use crate::platform::text::{nearest, one_line, without_bom};

/// Reads an input as a caller sent it. Nothing at all is an input with no fields.
pub fn parse_input(bytes: &[u8]) -> Result<Value> {
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(too_large());
    }
    match without_bom(bytes).trim_ascii_end() {
        [] => Ok(Value::Null),
        json => {
            serde_json::from_slice(json).map_err(|error| refusal("", &format!("is not valid JSON: {error}")))
        }
    }
}

/// For an input in which null differs from leaving it out.
pub fn nullable<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

pub fn too_large() -> Error {
    Error::new(
        Code::TooLarge,
        format!("The input is larger than {MAX_INPUT_BYTES} bytes."),
        "Send less at a time.",
    )
}

pub fn conform(schema: &Value, value: &mut Value, field: &str) -> Result<()> {
    // Whether null means anything is for the input's type to say.
    let Some(kind) = schema["type"].as_str().filter(|_| !value.is_null()) else { return Ok(()) };
    if let Some(meant) = coerce(kind, value) {
        *value = meant;
    }
    match (kind, value) {
        ("object", Value::Object(fields)) => conform_object(schema, fields, field),
        ("array", Value::Array(items)) => {
            within(schema, ["minItems", "maxItems"], items.len() as i64, field, ("have", " items"))?;
            let mut items = items.iter_mut().enumerate();
            items.try_for_each(|(index, item)| conform(&schema["items"], item, &format!("{field}[{index}]")))
        }
        ("string", Value::String(text)) => conform_string(schema, text, field),
        ("integer", Value::Number(number)) if let Some(number) = number.as_i64() => {
            within(schema, ["minimum", "maximum"], number, field, ("be", ""))
        }
        ("number", Value::Number(_)) | ("boolean", Value::Bool(_)) => Ok(()),
        ("integer" | "object" | "array", _) => Err(refusal(field, &format!("must be an {kind}"))),
        _ => Err(refusal(field, &format!("must be a {kind}"))),
    }
}

pub fn parse<I: DeserializeOwned>(input: &Value) -> Result<I> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        refusal(
            &error.path().to_string(),
            &format!("is not valid: {}", one_line(&error.inner().to_string(), 200)),
        )
    })
}

fn coerce(kind: &str, value: &Value) -> Option<Value> {
    match (kind, value) {
        ("string", Value::Number(number)) => Some(number.to_string().into()),
        ("integer", Value::Number(number)) if number.is_f64() => number
            .as_f64()
            .filter(|float| float.fract() == 0.0 && float.abs() < 1e15)
            .map(|float| (float as i64).into()),
        ("string", _) => None,
        ("array", Value::String(text)) => Some(
            serde_json::from_str(text)
                .ok()
                .filter(Value::is_array)
                .unwrap_or_else(|| vec![value.clone()].into()),
        ),
        (_, Value::String(text)) => serde_json::from_str::<Value>(text).ok().filter(|meant| !meant.is_null()),
        _ => None,
    }
}

fn conform_object(schema: &Value, fields: &mut Map<String, Value>, field: &str) -> Result<()> {
    let Some(properties) = schema["properties"].as_object() else { return Ok(()) };
    let path = |name: &str| if field.is_empty() { name.to_owned() } else { format!("{field}.{name}") };
    for (name, value) in fields.iter_mut() {
        let property =
            properties.get(name).ok_or_else(|| unknown(&path(&one_line(name, 64)), name, properties))?;
        conform(property, value, &path(name))?;
    }
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    required
        .find(|name| !fields.contains_key(*name))
        .map_or(Ok(()), |name| Err(refusal(&path(name), "is required")))
}

fn conform_string(schema: &Value, text: &mut String, field: &str) -> Result<()> {
    if let Some(words) = schema["enum"].as_array() {
        let words: Vec<_> = words.iter().filter_map(Value::as_str).collect();
        let word = words.iter().find(|word| word.eq_ignore_ascii_case(text.trim()));
        *text =
            word.ok_or_else(|| refusal(field, &format!("must be one of: {}", words.join(", "))))?.to_string();
    }
    if schema.get("minLength").is_some() && text.chars().all(|c| c.is_whitespace() || c.is_control()) {
        return Err(refusal(field, "must not be empty"));
    }
    within(schema, ["minLength", "maxLength"], text.chars().count() as i64, field, ("have", " characters"))
}

fn within(
    schema: &Value,
    bounds: [&str; 2],
    actual: i64,
    field: &str,
    (verb, unit): (&str, &str),
) -> Result<()> {
    let broken = match bounds.map(|keyword| schema[keyword].as_i64()) {
        [Some(least), _] if actual < least => format!("at least {least}"),
        [_, Some(most)] if actual > most => format!("at most {most}"),
        _ => return Ok(()),
    };
    Err(refusal(field, &format!("must {verb} {broken}{unit}, not {actual}")))
}

fn unknown(path: &str, name: &str, properties: &Map<String, Value>) -> Error {
    let names: Vec<_> = properties.keys().map(String::as_str).collect();
    let next_step = match nearest(name, names.iter().copied()) {
        Some(meant) => format!("Did you mean `{meant}`? The inputs are: {}.", names.join(", ")),
        None => "This takes no inputs.".to_owned(),
    };
    refusal(path, "is not a known input").with_next_step(next_step)
}

pub fn refusal(field: &str, fault: &str) -> Error {
    let subject = if field.is_empty() { "The input".to_owned() } else { format!("`{field}`") };
    Error::invalid(field, format!("{subject} {fault}."))
}

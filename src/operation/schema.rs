//! Input schemas in the small part of JSON Schema that every client and model accepts:
//! no references, no alternatives, one type to a field.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::access::profiles::Profile;

pub fn of_input<T: JsonSchema>() -> Value {
    let mut schema = generate::<T>(
        SchemaSettings::draft2020_12().for_deserialize().with_transform(RecursiveTransform(simplify)),
    );
    schema.remove("description");
    schema.ensure_object().entry("properties").or_insert(json!({}));
    schema.insert("additionalProperties".into(), false.into());
    schema.to_value()
}

pub fn narrow(schema: &mut Value, tool: &str, profile: &Profile) {
    let of_tool = |inputs: &'static [(&str, &str)]| {
        inputs.iter().filter(|(name, _)| *name == tool).map(|(_, input)| *input)
    };
    if let Some(properties) = schema["properties"].as_object_mut() {
        properties.retain(|name, _| of_tool(profile.hidden_inputs).all(|hidden| hidden != name));
    }
    of_tool(profile.required_inputs).for_each(|input| require(schema, input));
}

pub fn require(schema: &mut Value, name: &str) {
    schema["required"] =
        schema["required"].as_array().into_iter().flatten().cloned().chain([name.into()]).collect();
}

/// Results are described only in OpenAPI, where all of JSON Schema may be used.
pub fn of_output<T: JsonSchema>() -> Value {
    generate::<T>(SchemaSettings::draft2020_12().for_serialize()).to_value()
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Schema {
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    settings.into_generator().into_root_schema_for::<T>()
}

fn simplify(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, value| !matches!(keyword.as_str(), "title" | "format") && !value.is_null());
    // An optional input is left out of `required`, which says all that a null alternative would.
    if let Some(kind) = keywords.get_mut("type")
        && let Some(first) = kind.get(0)
    {
        *kind = first.clone();
    }
    if let Some(Value::Array(words)) = keywords.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if keywords.contains_key("properties") {
        keywords.insert("additionalProperties".into(), false.into());
    }
}

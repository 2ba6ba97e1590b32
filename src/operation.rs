//! An operation is declared once, and every interface is generated from the declaration.

mod confirmation;
mod declaration;
mod dispatcher;
pub mod fit;
mod following;
mod idempotency;
pub mod permission;
mod rate_limit;
mod schema;
mod untrusted;
mod validation;

use std::borrow::Cow;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use hyper::{Method, StatusCode};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::dispatcher::{Call, Dispatcher, Json};
use self::following::Following;
pub use self::following::Run;
pub use self::rate_limit::Bucket;
pub use self::untrusted::Untrusted;
pub use self::validation::{nullable, parse_input, too_large};
use crate::access::Actor;
use crate::access::permissions::{Role, Scope, Tier};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::text::capitalized;

/// The largest input, as JSON, that any interface takes.
pub const MAX_INPUT_BYTES: usize = 1024 * 1024;
/// No result is larger. Clients cut longer ones or move them to a file.
pub const MAX_RESULT_BYTES: usize = 45_000;

pub trait Input: DeserializeOwned + JsonSchema + Send + 'static {}
impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for T {}

pub trait Output: Serialize + JsonSchema + 'static {}
impl<T: Serialize + JsonSchema + 'static> Output for T {}

/// The input of an operation that takes none.
#[derive(serde::Deserialize, JsonSchema)]
pub struct Nothing {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Changes nothing.
    Read,
    Write,
    /// Sends, deletes, changes what customers are told, or acts in bulk.
    Sensitive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// People, and credentials of at least this tier that hold the scope.
    Tool { scope: Option<Scope>, tier: Tier },
    /// People with at least this role, and never a credential.
    People(Role),
}

/// Its place in the REST API. A `{name}` in the path is one of its inputs.
pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub status: StatusCode,
}

pub struct Operation {
    pub name: &'static str,
    pub description: &'static str,
    pub class: Class,
    pub audience: Audience,
    pub route: Option<Route>,
    /// Calling it twice with the same input has the effect of calling it once.
    pub is_idempotent: bool,
    /// It reaches beyond the desk, such as to a customer.
    pub is_open_world: bool,
    /// An MCP client may run it as a task.
    pub is_task: bool,
    /// Finds an image in a result, as base64 and its type, for clients that can show one to a model.
    pub image: Option<FindImage>,
    bucket: Option<Bucket>,
    /// A tool that only an owner's credential may call, and never a routine's.
    is_for_owners: bool,
    requires_key: bool,
    /// Fields of the result, at any depth, that a replay gives as null.
    not_replayed: &'static [&'static str],
    /// Completes the result once the change is committed.
    afterwards: Option<Afterwards>,
    following: Option<Following>,
    handler: Handler,
    /// What a delete answers until it is confirmed.
    preview: Option<Handler>,
    derive_input_schema: fn() -> Value,
    input_schema: OnceLock<Value>,
}

/// An operation's types end here, so the dispatcher compiles once.
struct Handler {
    /// Parses the input, and returns the work to do with it.
    prepare: Box<Prepare>,
    derive_output_schema: fn() -> Value,
}

enum Work {
    InTransaction(Transactional),
    /// A read that has to wait for something, and opens its own transactions.
    Waiting(Box<Waiting<Json>>),
    /// A change that has to wait for something before its transaction.
    Prepared(Box<Waiting<Transactional>>),
}

type Prepare = dyn Fn(&Value) -> Result<Work> + Send + Sync;
type Transactional = Box<dyn FnOnce(&Call) -> Result<Json> + Send>;
type Waiting<T> = dyn for<'a> FnOnce(&'a Arc<Platform>, &'a Actor) -> Pending<'a, T> + Send;
type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;
type Afterwards = for<'a> fn(&'a Platform, &'a Actor, &'a mut Value) -> Pending<'a, ()>;
type FindImage = fn(&Value) -> Option<(&str, &str)>;

impl Operation {
    pub fn is_tool(&self) -> bool {
        matches!(self.audience, Audience::Tool { .. })
    }

    /// The name as a person would write it: "Set priority".
    pub fn title(&self) -> String {
        capitalized(&self.name.replace('_', " "))
    }

    /// The input schema as `actor` sees it, and is held to.
    pub fn input_schema_for(&self, actor: &Actor) -> Cow<'_, Value> {
        let mut schema = Cow::Borrowed(self.input_schema());
        if let Some(profile) = actor.profile() {
            schema::narrow(schema.to_mut(), self.name, profile);
        }
        schema
    }

    /// The operation's own inputs, and those that the dispatcher takes on its behalf.
    pub fn input_schema(&self) -> &Value {
        self.input_schema.get_or_init(|| {
            let mut schema = (self.derive_input_schema)();
            if self.preview.is_some() {
                schema["properties"][confirmation::INPUT] = confirmation::input_schema();
            }
            if self.class != Class::Read {
                schema["properties"][idempotency::INPUT] = idempotency::input_schema();
            }
            if self.following.is_some() {
                schema["properties"][following::INPUT] = following::input_schema();
            }
            if self.requires_key {
                schema::require(&mut schema, idempotency::INPUT);
            }
            schema
        })
    }

    /// The operation's own result, and what the dispatcher adds to it.
    pub fn output_schema(&self) -> Value {
        let with_timezone = |mut schema: Value| {
            schema["properties"]["timezone"] =
                json!({"type": "string", "description": "The workspace's. Times are in UTC."});
            schema::require(&mut schema, "timezone");
            schema
        };
        let mut schema = with_timezone((self.handler.derive_output_schema)());
        if self.class != Class::Read {
            schema["properties"]["success"] = json!({"const": true});
            schema["properties"]["replayed"] =
                json!({"const": true, "description": "This is the result of an earlier call."});
        }
        match &self.preview {
            Some(preview) => {
                json!({"anyOf": [schema, with_timezone(confirmation::output_schema((preview.derive_output_schema)()))]})
            }
            None => schema,
        }
    }
}

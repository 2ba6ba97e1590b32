//! An operation is declared once, and every interface is generated from the declaration.

mod confirmation;
mod dispatcher;
mod idempotency;
mod permission;
mod rate_limit;
mod schema;
mod untrusted;
mod validation;

use std::borrow::Cow;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::dispatcher::{Call, Dispatcher, Json};
pub use self::rate_limit::Bucket;
pub use self::untrusted::Untrusted;
pub use self::validation::parse_input;
use crate::access::Actor;
use crate::access::permissions::{Role, Scope, Tier};
use crate::platform::error::Result;
use crate::platform::store::Tx;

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

pub struct Operation {
    pub name: &'static str,
    pub description: &'static str,
    pub class: Class,
    pub audience: Audience,
    /// Calling it twice with the same input has the effect of calling it once.
    pub is_idempotent: bool,
    /// It reaches beyond the desk, such as to a customer.
    pub is_open_world: bool,
    bucket: Option<Bucket>,
    /// Fields of the result that a replay gives as null.
    not_replayed: &'static [&'static str],
    handler: Handler,
    /// What a delete answers until it is confirmed.
    preview: Option<Handler>,
    derive_input_schema: fn() -> Value,
    input_schema: OnceLock<Value>,
}

/// Parses the input and returns the work to do with it. The types end here, so the dispatcher compiles once.
type Handler = Box<dyn Fn(&Value) -> Result<Work> + Send + Sync>;
type Work = Box<dyn FnOnce(&Call) -> Result<Json> + Send>;

impl Operation {
    /// Until `tool` or `for_people` says otherwise, only owners in person may call it.
    pub fn new<I: Input, O: Output>(
        name: &'static str,
        class: Class,
        run: fn(&Tx, &Actor, I) -> Result<O>,
    ) -> Self {
        Self::with_call(name, class, move |call, input| run(call.tx, call.actor, input))
    }

    /// For the few operations that need more than the database.
    pub fn with_call<I: Input, O: Output>(
        name: &'static str,
        class: Class,
        run: impl Fn(&Call, I) -> Result<O> + Copy + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            description: "",
            class,
            audience: Audience::People(Role::Owner),
            is_idempotent: class == Class::Read,
            is_open_world: false,
            bucket: None,
            not_replayed: &[],
            handler: erase(run),
            preview: None,
            derive_input_schema: schema::of_input::<I>,
            input_schema: OnceLock::new(),
        }
    }

    pub fn describe(self, description: &'static str) -> Self {
        Self { description, ..self }
    }

    pub fn tool(self, scope: impl Into<Option<Scope>>, tier: Tier) -> Self {
        Self { audience: Audience::Tool { scope: scope.into(), tier }, ..self }
    }

    pub fn for_people(self, lowest_role: Role) -> Self {
        Self { audience: Audience::People(lowest_role), ..self }
    }

    pub fn idempotent(self) -> Self {
        Self { is_idempotent: true, ..self }
    }

    pub fn open_world(self) -> Self {
        Self { is_open_world: true, ..self }
    }

    pub fn rate_limited(self, bucket: Bucket) -> Self {
        Self { bucket: Some(bucket), ..self }
    }

    pub fn never_replaying(self, fields: &'static [&'static str]) -> Self {
        Self { not_replayed: fields, ..self }
    }

    /// Makes it a two-call operation: the first call gets `preview` and a token, which the second must bring.
    pub fn confirmed_after<I: Input, O: Output>(self, preview: fn(&Tx, &Actor, I) -> Result<O>) -> Self {
        Self { preview: Some(erase(move |call, input| preview(call.tx, call.actor, input))), ..self }
    }

    pub fn is_tool(&self) -> bool {
        matches!(self.audience, Audience::Tool { .. })
    }

    /// The name as a person would write it: "Set priority".
    pub fn title(&self) -> String {
        let (first, rest) = self.name.split_at(1);
        first.to_uppercase() + &rest.replace('_', " ")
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
            schema
        })
    }
}

fn erase<I: Input, O: Output>(run: impl Fn(&Call, I) -> Result<O> + Copy + Send + Sync + 'static) -> Handler {
    Box::new(move |input| {
        let input: I = validation::parse(input)?;
        Ok(Box::new(move |call| Json::of(&run(call, input)?)))
    })
}

//! The words in which an operation is declared.

use std::sync::{Arc, OnceLock};

use hyper::{Method, StatusCode};

use super::{
    Afterwards, Audience, Bucket, Call, Class, FindImage, Handler, Input, Json, Operation, Output, Pending,
    Route, Transactional, Work, schema, validation,
};
use crate::access::Actor;
use crate::access::permissions::{Role, Scope, Tier};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::store::Tx;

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
        Self::handled_by::<I>(name, class, in_transaction(run))
    }

    /// For a read that has to wait, such as for the search index or a file.
    pub fn waiting<I: Input, O: Output>(
        name: &'static str,
        run: for<'a> fn(&'a Arc<Platform>, &'a Actor, I) -> Pending<'a, O>,
    ) -> Self {
        let handler = erase::<I, O>(move |input| {
            Work::Waiting(Box::new(move |platform, actor| {
                Box::pin(async move { Json::of(&run(platform, actor, input).await?) })
            }))
        });
        Self::handled_by::<I>(name, Class::Read, handler)
    }

    /// For a change that first fetches or asks for something. `prepare` changes nothing that `run` could not do without.
    pub fn prepared<I: Input, P: Send + 'static, O: Output>(
        name: &'static str,
        prepare: for<'a> fn(&'a Arc<Platform>, &'a Actor, I) -> Pending<'a, P>,
        run: fn(&Call, P) -> Result<O>,
    ) -> Self {
        let handler = erase::<I, O>(move |input| {
            Work::Prepared(Box::new(move |platform, actor| {
                Box::pin(async move {
                    let ready = prepare(platform, actor, input).await?;
                    Ok(Box::new(move |call: &Call| Json::of(&run(call, ready)?)) as Transactional)
                })
            }))
        });
        Self::handled_by::<I>(name, Class::Write, handler)
    }

    fn handled_by<I: Input>(name: &'static str, class: Class, handler: Handler) -> Self {
        Self {
            name,
            description: "",
            class,
            audience: Audience::People(Role::Owner),
            route: None,
            is_idempotent: class == Class::Read,
            is_open_world: false,
            is_task: false,
            image: None,
            bucket: None,
            is_for_owners: false,
            requires_key: false,
            not_replayed: &[],
            afterwards: None,
            following: None,
            handler,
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

    pub fn for_owners(self) -> Self {
        Self { is_for_owners: true, ..self }
    }

    pub fn idempotent(self) -> Self {
        Self { is_idempotent: true, ..self }
    }

    pub fn open_world(self) -> Self {
        Self { is_open_world: true, ..self }
    }

    pub fn as_task(self) -> Self {
        Self { is_task: true, ..self }
    }

    pub fn showing_image(self, find: FindImage) -> Self {
        Self { image: Some(find), ..self }
    }

    pub fn rate_limited(self, bucket: Bucket) -> Self {
        Self { bucket: Some(bucket), ..self }
    }

    pub fn requiring_idempotency_key(self) -> Self {
        Self { requires_key: true, ..self }
    }

    pub fn never_replaying(self, fields: &'static [&'static str]) -> Self {
        Self { not_replayed: fields, ..self }
    }

    /// For a change whose result should tell how the work that it queued went, or is slow to work out.
    pub fn completed_by(self, afterwards: Afterwards) -> Self {
        Self { afterwards: Some(afterwards), ..self }
    }

    /// Makes it a two-call operation: the first call gets `preview` and a token, which the second must bring.
    pub fn confirmed_after<I: Input, O: Output>(self, preview: fn(&Tx, &Actor, I) -> Result<O>) -> Self {
        Self { preview: Some(in_transaction(move |call, input| preview(call.tx, call.actor, input))), ..self }
    }

    pub fn get(self, path: &'static str) -> Self {
        self.at(Method::GET, path, StatusCode::OK)
    }

    pub fn post(self, path: &'static str) -> Self {
        self.at(Method::POST, path, StatusCode::OK)
    }

    pub fn creates(self, path: &'static str) -> Self {
        self.at(Method::POST, path, StatusCode::CREATED)
    }

    pub fn put(self, path: &'static str) -> Self {
        self.at(Method::PUT, path, StatusCode::OK)
    }

    pub fn patch(self, path: &'static str) -> Self {
        self.at(Method::PATCH, path, StatusCode::OK)
    }

    pub fn delete(self, path: &'static str) -> Self {
        self.at(Method::DELETE, path, StatusCode::OK)
    }

    fn at(self, method: Method, path: &'static str, status: StatusCode) -> Self {
        Self { route: Some(Route { method, path, status }), ..self }
    }
}

fn in_transaction<I: Input, O: Output>(
    run: impl Fn(&Call, I) -> Result<O> + Copy + Send + Sync + 'static,
) -> Handler {
    erase::<I, O>(move |input| Work::InTransaction(Box::new(move |call| Json::of(&run(call, input)?))))
}

fn erase<I: Input, O: Output>(work: impl Fn(I) -> Work + Send + Sync + 'static) -> Handler {
    Handler {
        prepare: Box::new(move |input| validation::parse(input).map(&work)),
        derive_output_schema: schema::of_output::<O>,
    }
}

//! The form that reads like a sentence. Each of its rows is a choice of phrase, and the value that this takes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::access::Actor;
use crate::desk::tags::{self, Tag};
use crate::desk::workflows::Workflow;
use crate::desk::workflows::change::MAX_STEPS;
use crate::desk::workflows::lexicon::{Choice, Lexicon, Takes};
use crate::desk::workflows::steps::{Action, GivenStep};
use crate::desk::workflows::triggers::{Field, MAX_CONDITIONS, When};
use crate::platform::error::{Error, Result};
use crate::platform::store::Tx;
use crate::web::acting::Fields;

const MAX_OFFERED_TAGS: i64 = 200;

pub struct Editor {
    pub sketch: Sketch,
    pub actions: Vec<Phrase>,
    pub comparisons: Vec<Phrase>,
    /// `None` for what is typed.
    pub choices: BTreeMap<Takes, Option<Vec<Choice>>>,
    pub tags: Vec<Tag>,
}

/// A workflow as the form has it, which may not yet be a sound one.
pub struct Sketch {
    pub name: String,
    pub event: When,
    pub duration: String,
    pub conditions: Vec<Row>,
    pub steps: Vec<Row>,
}

#[derive(Default)]
pub struct Row {
    /// An action, or a field and its comparison with a space between.
    pub kind: String,
    pub value: String,
    pub has_focus: bool,
}

pub struct Phrase {
    pub kind: String,
    pub words: String,
    pub takes: Takes,
}

impl Editor {
    pub fn new(tx: &Tx, actor: &Actor, sketch: Sketch) -> Result<Self> {
        let action = |it: &Action| Phrase {
            kind: it.to_string(),
            words: it.grammar().0.to_owned(),
            takes: it.grammar().2,
        };
        let comparisons = Field::ALL.iter().flat_map(|field| {
            let (takes, ops) = field.grammar();
            ops.iter().map(move |op| Phrase {
                kind: format!("{field} {op}"),
                words: field.in_words(*op),
                takes,
            })
        });
        let (actions, comparisons): (Vec<_>, Vec<_>) =
            (Action::ALL.iter().map(action).collect(), comparisons.collect());
        let choices = actions
            .iter()
            .chain(&comparisons)
            .map(|it| Ok((it.takes, Lexicon::new(tx, actor).choices(it.takes)?)));
        let choices = choices.collect::<Result<_>>()?;
        Ok(Self { sketch, actions, comparisons, choices, tags: tags::first(tx, actor, MAX_OFFERED_TAGS)? })
    }

    pub fn takes(&self, row: &Row) -> Takes {
        self.actions
            .iter()
            .chain(&self.comparisons)
            .find(|it| it.kind == row.kind)
            .map_or(Takes::Nothing, |it| it.takes)
    }

    /// `None` for what is typed. A value that is gone stays chosen, so that saving cannot quietly put another in its place.
    pub fn options(&self, takes: &Takes, value: &str) -> Option<Vec<Choice>> {
        let mut options = self.choices.get(takes)?.clone()?;
        if options.iter().all(|(other, _)| other != value) {
            options.insert(0, (String::new(), "Choose…".to_owned()));
        }
        Some(options)
    }
}

impl Sketch {
    pub fn blank() -> Self {
        let steps = vec![Row::new(Action::AddTag.to_string(), String::new())];
        Self {
            name: String::new(),
            event: When::Manual,
            duration: String::new(),
            conditions: Vec::new(),
            steps,
        }
    }

    pub fn of(Workflow { name, trigger, steps, .. }: &Workflow, lexicon: &Lexicon) -> Result<Self> {
        let trigger = trigger.as_ref().map(|trigger| trigger.given(lexicon)).transpose()?;
        let (event, duration, conditions) =
            trigger.map_or((When::Manual, None, Vec::new()), |it| (it.event, it.duration, it.conditions));
        let steps = steps
            .iter()
            .map(|it| Ok(Row::new(it.action.to_string(), lexicon.given(it.action.grammar().2, &it.value)?)));
        Ok(Self {
            name: name.clone(),
            event,
            duration: duration.unwrap_or_default(),
            conditions: conditions
                .into_iter()
                .map(|it| Row::new(format!("{} {}", it.field, it.op), it.value))
                .collect(),
            steps: steps.collect::<Result<_>>()?,
        })
    }

    /// With the row that its `edit` button adds, raises or removes.
    pub fn posted(fields: &Fields) -> Self {
        let text = |name| fields.get(name).unwrap_or_default();
        let rows = |noun: &str, most, first_kind: &str| {
            let (kinds, values) = (format!("{noun}_kind"), format!("{noun}_value"));
            let posted = fields.all(&kinds).zip(fields.all(&values)).take(most);
            let mut rows: Vec<_> =
                posted.map(|(kind, value)| Row::new(kind.to_owned(), value.replace("\r\n", "\n"))).collect();
            let edit = text("edit").strip_prefix(noun).and_then(|rest| rest.trim().split_once(' '));
            match edit.and_then(|(verb, place)| Some((verb, place.parse::<usize>().ok()?))) {
                Some(("add", _)) if rows.len() < most => {
                    rows.push(Row { kind: first_kind.to_owned(), has_focus: true, ..Row::default() })
                }
                Some(("raise", place @ 1..)) if place < rows.len() => {
                    rows[place].has_focus = true;
                    rows.swap(place - 1, place);
                }
                Some(("remove", place)) if place < rows.len() => drop(rows.remove(place)),
                _ => {}
            }
            rows
        };
        Self {
            name: text("name").to_owned(),
            event: text("event").parse().unwrap_or(When::Manual),
            duration: text("duration").to_owned(),
            conditions: rows("condition", MAX_CONDITIONS, "tag is"),
            steps: rows("step", MAX_STEPS, "add_tag"),
        }
    }

    /// What the form hides for this event is left out.
    pub fn as_input(&self) -> Result<Value> {
        let conditions = self.conditions.iter().filter(|_| self.event != When::Manual).map(|row| {
            let (field, op) = row.kind.split_once(' ').unzip();
            json!({"field": field, "op": op, "value": row.value})
        });
        let step = |row: &Row| {
            GivenStep::new(
                row.kind.parse().map_err(|reason: String| Error::invalid("steps", reason))?,
                &row.value,
            )
        };
        let duration = self.event.is_timer().then_some(&self.duration);
        Ok(json!({
            "name": self.name,
            "trigger": {"event": self.event, "duration": duration, "conditions": conditions.collect::<Vec<_>>()},
            "steps": self.steps.iter().map(step).collect::<Result<Vec<_>>>()?,
        }))
    }
}

impl Row {
    fn new(kind: String, value: String) -> Self {
        Self { kind, value, has_focus: false }
    }
}

/// Calls an input by its place in the form.
pub fn in_its_words(mut error: Error) -> Error {
    static INPUT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"`(?:trigger\.)?(step|condition)s\[(\d+)\]\.\w+`").expect("the pattern is valid")
    });
    let place =
        |found: &Captures| format!("The value of {} {}", &found[1], found[2].parse::<u32>().unwrap_or(0) + 1);
    error.message = INPUT
        .replace(&error.message, place)
        .replace("`trigger.duration`", "How long")
        .replace("`steps`", "A workflow's steps");
    error
}

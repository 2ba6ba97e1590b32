//! Ready-made routines. One that keeps its recipe's prompt follows it from release to release.

use schemars::JsonSchema;
use serde::Serialize;

use super::Cue;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Class, Nothing, Operation};
use crate::platform::words::words;

pub fn list_routine_recipes() -> Operation {
    Operation::new("list_routine_recipes", Class::Read, |_, _, _: Nothing| Ok(Recipes { recipes: Recipe::ALL.iter().map(|it| it.card()).collect() }))
        .tool(Scope::RoutinesRead, Tier::Read)
        .get("/routine-recipes")
        .describe("Lists ready-made routines, each with a prompt and suggested scopes and schedule to pass to create_routine.")
}

words! {
    pub enum Recipe {
        MorningTriage = "morning_triage",
        DraftAnswers = "draft_answers",
        WeeklyReport = "weekly_report",
        FillKnowledgeGaps = "fill_knowledge_gaps",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Card {
    pub id: Recipe,
    pub name: &'static str,
    pub description: &'static str,
    pub prompt: &'static str,
    pub scopes: &'static [Scope],
    pub tier: Tier,
    pub schedule_cron: Option<&'static str>,
    pub events: &'static [Cue],
}

#[derive(Serialize, JsonSchema)]
struct Recipes {
    recipes: Vec<Card>,
}

impl Recipe {
    pub fn card(self) -> Card {
        use Scope::*;
        let card = |name, description, prompt: &'static str, scopes, tier, schedule_cron| Card {
            id: self,
            name,
            description,
            prompt: prompt.trim_end(),
            scopes,
            tier,
            schedule_cron,
            events: &[],
        };
        match self {
            Self::MorningTriage => card(
                "Morning triage",
                "Sets priorities and tags on what came in overnight, and says what is most pressing.",
                include_str!("recipes/morning_triage.md"),
                &[ConversationsWrite, KnowledgeRead],
                Tier::Draft,
                Some("0 8 * * 1-5"),
            ),
            Self::DraftAnswers => Card {
                events: &[Cue::MessageReceived],
                ..card(
                    "Draft answers",
                    "Drafts a reply for approval whenever the knowledge base answers a customer's message.",
                    include_str!("recipes/draft_answers.md"),
                    &[ConversationsWrite, KnowledgeRead],
                    Tier::Draft,
                    None,
                )
            },
            Self::WeeklyReport => card(
                "Weekly report",
                "Sums up last week against the one before. It changes nothing.",
                include_str!("recipes/weekly_report.md"),
                &[MetricsRead, ConversationsRead],
                Tier::Read,
                Some("0 8 * * 1"),
            ),
            Self::FillKnowledgeGaps => card(
                "Fill knowledge gaps",
                "Writes entries, for the team alone, from your own answers to what the knowledge base could not answer.",
                include_str!("recipes/fill_knowledge_gaps.md"),
                &[KnowledgeWrite, ConversationsRead],
                Tier::Send,
                Some("0 15 * * 5"),
            ),
        }
    }
}

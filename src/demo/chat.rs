//! The demo's visitors, who go through the same widget code as real ones.

use crate::access::Actor;
use crate::desk::chat::Visitor;
use crate::desk::chat::acts::Act;
use crate::desk::first_answers::answering::Answer;
use crate::desk::strangers::Sent;
use crate::desk::widgets;
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::id::ConversationId;
use crate::platform::jobs::Job;
use crate::platform::secret::Secret;
use crate::platform::store::Tx;

pub struct Browser<'a> {
    platform: &'a Platform,
    desk: &'a Actor,
    pass: Secret,
}

impl<'a> Browser<'a> {
    pub fn new(platform: &'a Platform, desk: &'a Actor) -> Self {
        Self { platform, desk, pass: Secret::generate("") }
    }

    /// No worker runs yet, so it also has the first answer given.
    pub async fn write(&self, name: &str, text: &str) -> anyhow::Result<Option<ConversationId>> {
        let write = |tx: &Tx| {
            let sent = Sent { source: None, name: Some(name), email: None, text, attachments: &[] };
            self.visitor(tx)?.write(tx, &sent, &[], None)?;
            self.visitor(tx)?.conversation(tx)
        };
        let Some(conversation) = self.platform.store.write(write).await? else { return Ok(None) };
        Answer(conversation.id).run(self.platform).await.map(|()| Some(conversation.id))
    }

    pub async fn act(&self, act: Act) -> Result<()> {
        self.platform.store.write(|tx| self.visitor(tx)?.act(tx, act, None)).await
    }

    fn visitor(&self, tx: &Tx) -> Result<Visitor> {
        Visitor::find(tx, &self.platform.vault, &widgets::choose(tx, self.desk, None)?.key, &self.pass)
    }
}

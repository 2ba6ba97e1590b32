//! Why an attempt to send did not work, and what follows from that.

use super::{Attempt, FATE_UNKNOWN};
use crate::desk::channels::health::Fault;

pub struct Setback {
    pub fault: Fault,
    /// Trying again would not help.
    pub is_final: bool,
    /// No other message would get through either.
    pub is_the_channels: bool,
}

impl Setback {
    /// Of this message alone, and for good.
    pub fn refusal(fault: Fault) -> Self {
        Self { fault, is_final: true, is_the_channels: false }
    }

    /// Nothing will go until someone mends the channel.
    pub fn breakdown(fault: Fault) -> Self {
        Self { fault, is_final: true, is_the_channels: true }
    }

    pub fn unknown(detail: impl ToString) -> Self {
        Self::breakdown(Fault::saying(FATE_UNKNOWN, detail))
    }

    pub fn is_unknown(&self) -> bool {
        self.fault.reason == FATE_UNKNOWN
    }
}

/// Trouble with the channel that may pass.
impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self { fault, is_final: false, is_the_channels: true }
    }
}

impl From<Setback> for Attempt {
    fn from(setback: Setback) -> Self {
        // The details of a channel's trouble may name its servers, which only owners are told.
        let detail = setback.fault.detail.filter(|_| !setback.is_the_channels);
        let fault = Fault { detail, ..setback.fault };
        if setback.is_final { Self::Refused(fault) } else { Self::Deferred(fault) }
    }
}

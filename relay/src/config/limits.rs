//! `[limits]`. Those that are left out follow from the ones that are set, so raising one is enough.

use std::num::NonZeroU32;

use serde::Deserialize;

#[derive(Clone, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub messages_per_minute: NonZeroU32,
    pub visitors_per_minute: NonZeroU32,
    pub sockets_per_address: NonZeroU32,
    pub concurrent_runs: NonZeroU32,
    pub model_tokens_per_visitor_per_day: u64,
    pub model_tokens_per_day: u64,
    pub attachment_megabytes_per_visitor: u32,
    concurrent_runs_per_visitor: Option<NonZeroU32>,
    model_tokens_per_address_per_day: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            messages_per_minute: at_least_one(20),
            visitors_per_minute: at_least_one(30),
            sockets_per_address: at_least_one(200),
            concurrent_runs: at_least_one(1000),
            model_tokens_per_visitor_per_day: 500_000,
            model_tokens_per_day: 20_000_000,
            attachment_megabytes_per_visitor: 100,
            concurrent_runs_per_visitor: None,
            model_tokens_per_address_per_day: None,
        }
    }
}

impl Limits {
    /// A message may bring many other requests with it: tool results, context, reconnects.
    pub fn requests_per_minute(&self) -> NonZeroU32 {
        at_least_one(self.messages_per_minute.get().saturating_mul(30).max(600))
    }

    /// Everything that is sent may be stored, and most of it costs no model tokens.
    pub fn kilobytes_per_minute(&self, senders: u32) -> NonZeroU32 {
        at_least_one(self.messages_per_minute.get().saturating_mul(128).max(8 * 1024).saturating_mul(senders))
    }

    /// Never all of them, so that one visitor cannot keep the others out.
    pub fn runs_per_visitor(&self) -> NonZeroU32 {
        let derived = (self.messages_per_minute.get() / 2).max(4).min(self.concurrent_runs.get() / 2);
        self.concurrent_runs_per_visitor.unwrap_or(at_least_one(derived))
    }

    /// Visitor tokens are free, so without this one address could spend the whole budget.
    pub fn tokens_per_address(&self) -> u64 {
        self.model_tokens_per_address_per_day
            .unwrap_or(self.model_tokens_per_visitor_per_day.saturating_mul(10))
    }
}

fn at_least_one(count: u32) -> NonZeroU32 {
    NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN)
}

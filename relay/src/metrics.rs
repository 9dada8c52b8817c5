//! Counts and timings for Prometheus. Labels come from the config or from fixed lists, never from a client.

use std::time::Duration;

use chat_proto::v1;
use chat_proto::v1::event::Fact;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::session::Commit;

const TOOL_OUTCOMES: [&str; 8] = [
    "UNKNOWN_TOOL",
    "INVALID_ARGS",
    "TIMEOUT",
    "CANCELLED",
    "DENIED",
    "CLIENT_UNAVAILABLE",
    "SERVER_UNAVAILABLE",
    "OUTCOME_UNKNOWN",
];

type Counters = Family<Vec<(&'static str, String)>, Counter>;

pub struct Metrics {
    registry: Registry,
    runs: Counters,
    tokens: Counters,
    tool_calls: Counters,
    refusals: Counters,
    commit_seconds: Histogram,
    pub first_output_seconds: Histogram,
    pub reply_seconds: Histogram,
    pub server_tool_seconds: Histogram,
    pub streams: Gauge,
    pub sessions: Gauge,
    pub resting_sessions: Gauge,
    pub busy_sessions: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("chat");
        macro_rules! register {
            ($name:literal, $help:literal, $metric:expr) => {{
                let metric = $metric;
                registry.register($name, $help, metric.clone());
                metric
            }};
        }
        let timings = |shortest| Histogram::new(exponential_buckets(shortest, 2.0, 14));
        Self {
            runs: register!("runs", "Runs that ended, by outcome", Counters::default()),
            tokens: register!("model_tokens", "Tokens that providers reported", Counters::default()),
            tool_calls: register!("tool_calls", "Calls that ended, by outcome", Counters::default()),
            refusals: register!(
                "refusals",
                "HTTP requests that were refused, by status",
                Counters::default()
            ),
            commit_seconds: register!("commit_seconds", "Time to store one commit", timings(0.0005)),
            first_output_seconds: register!(
                "model_first_output_seconds",
                "Time to a reply's first output",
                timings(0.01)
            ),
            reply_seconds: register!("model_reply_seconds", "Time to a reply's end", timings(0.05)),
            server_tool_seconds: register!(
                "server_tool_seconds",
                "Time that server tools took",
                timings(0.005)
            ),
            streams: register!("streams", "Open sockets and event streams", Gauge::default()),
            sessions: register!("sessions", "Sessions in use or followed, or lately so", Gauge::default()),
            resting_sessions: register!(
                "resting_sessions",
                "Idle sessions that are open, but not in memory",
                Gauge::default()
            ),
            busy_sessions: register!(
                "busy_sessions",
                "Sessions with a model request or a server tool under way",
                Gauge::default()
            ),
            registry,
        }
    }
}

impl Metrics {
    pub fn committed(&self, app: &str, commit: &Commit, elapsed: Duration) {
        let add = |counters: &Counters, label, value: &str, amount| {
            counters.get_or_create(&vec![("app", app.into()), (label, value.into())]).inc_by(amount);
        };
        if !commit.events.is_empty() {
            self.commit_seconds.observe(elapsed.as_secs_f64());
        }
        for fact in commit.events.iter().filter_map(|new| new.event.fact.as_ref()) {
            match fact {
                Fact::RunEnded(ended) => add(&self.runs, "outcome", ended.outcome().as_str_name(), 1),
                Fact::CallFinished(result) => add(&self.tool_calls, "outcome", tool_outcome(result), 1),
                Fact::ReplyFinished(reply) => {
                    add(&self.tokens, "direction", "input", reply.input_tokens);
                    add(&self.tokens, "direction", "output", reply.output_tokens);
                }
                _ => {}
            }
        }
    }

    pub fn refused(&self, status: u16) {
        self.refusals.get_or_create(&vec![("status", status.to_string())]).inc();
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any write");
        text
    }
}

fn tool_outcome(result: &v1::ToolResult) -> &'static str {
    let Some(error) = &result.error else { return "OK" };
    TOOL_OUTCOMES.into_iter().find(|code| *code == error.code).unwrap_or("TOOL_FAILED")
}

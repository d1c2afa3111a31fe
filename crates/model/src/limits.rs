//! The bounds on what one request can cost.

use std::num::{NonZeroU8, NonZeroUsize};
use std::time::Duration;

use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub call: Duration,
    /// For a call that keeps reporting progress, or waits for its caller's answers.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub conversation: Duration,
    /// For a command to answer for the first time, which may include its download.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub start: Duration,
    /// For a connection to send the head of a request, or to take more of a response.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub idle: Duration,
    pub connections: NonZeroUsize,
    /// Under way on one node: in one workspace, and at one upstream.
    pub calls: NonZeroUsize,
    pub upstream_calls: NonZeroUsize,
    /// Callers' own processes, and their own sessions at URLs, on one node.
    pub instances: NonZeroUsize,
    pub sessions: NonZeroUsize,
    /// After which one of those that is not used ends.
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub instance_idle: Duration,
    /// Of one command with its children, and of its home.
    #[serde(deserialize_with = "size")]
    #[schemars(with = "String")]
    pub instance_memory: ByteSize,
    #[serde(deserialize_with = "size")]
    #[schemars(with = "String")]
    pub instance_disk: ByteSize,
    /// Of all callers' processes together. The default is half of the machine's.
    #[serde(deserialize_with = "some_size")]
    #[schemars(with = "String")]
    pub instances_memory: Option<ByteSize>,
    /// Of all requests, replies, runs and compiled code together. The default is a third of the
    /// machine's.
    #[serde(deserialize_with = "some_size")]
    #[schemars(with = "String")]
    pub node_memory: Option<ByteSize>,
    /// As much of that as large requests may take.
    #[serde(deserialize_with = "size")]
    #[schemars(with = "String")]
    pub buffers: ByteSize,
    #[serde(deserialize_with = "size")]
    #[schemars(with = "String")]
    pub request: ByteSize,
    #[serde(deserialize_with = "size")]
    #[schemars(with = "String")]
    pub response: ByteSize,
    pub json_nesting: u8,
    /// Of one source file.
    #[schemars(with = "String")]
    pub component: ByteSize,
    pub contract_levels: usize,
    pub fuel: usize,
    #[schemars(with = "String")]
    pub memory: ByteSize,
    pub host_calls: usize,
    #[serde(deserialize_with = "duration")]
    #[schemars(with = "String")]
    pub query: Duration,
    pub query_rows: usize,
    pub query_connections: NonZeroU8,
}

impl Default for Limits {
    fn default() -> Self {
        let run = filtrera::Limits::default();
        let count = |n| NonZeroUsize::new(n).expect("it is not zero");
        Self {
            call: Duration::from_secs(30),
            conversation: Duration::from_mins(15),
            start: Duration::from_secs(120),
            // Longer than load balancers keep an idle connection.
            idle: Duration::from_secs(75),
            connections: count(2560),
            calls: count(1200),
            upstream_calls: count(300),
            instances: count(256),
            sessions: count(2048),
            instance_idle: Duration::from_mins(30),
            instance_memory: ByteSize::gib(2),
            instance_disk: ByteSize::gib(2),
            instances_memory: None,
            node_memory: None,
            buffers: ByteSize::mib(192),
            request: ByteSize::mib(4),
            response: ByteSize::mib(5),
            json_nesting: 128,
            component: ByteSize::mib(1),
            contract_levels: 32,
            fuel: run.steps,
            memory: ByteSize(run.memory_bytes as u64),
            host_calls: run.host_calls,
            query: Duration::from_secs(25),
            query_rows: 100_000,
            query_connections: NonZeroU8::new(4).expect("it is not zero"),
        }
    }
}

impl Limits {
    pub fn of_a_run(&self) -> filtrera::Limits {
        let memory_bytes = self.memory.0 as usize;
        filtrera::Limits { steps: self.fuel, memory_bytes, host_calls: self.host_calls }
    }
}

fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ByteSize, D::Error> {
    let size =
        Some(ByteSize::deserialize(deserializer)?).filter(|size| (1..=1 << 40).contains(&size.0));
    size.ok_or_else(|| D::Error::custom("write a size of more than nothing, such as `4 MiB`"))
}

fn some_size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<ByteSize>, D::Error> {
    size(deserializer).map(Some)
}

pub fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    const LONGEST: Duration = Duration::from_hours(24);
    let written = String::deserialize(deserializer)?.parse::<jiff::SignedDuration>().ok();
    let duration = written.and_then(|duration| duration.try_into().ok());
    let is_fit = |duration: &Duration| (Duration::from_millis(1)..=LONGEST).contains(duration);
    let advice = "write a duration with its unit, such as `30s` or `2m`, of at most a day";
    duration.filter(is_fit).ok_or_else(|| D::Error::custom(advice))
}

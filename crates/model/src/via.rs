//! The ways in which a call comes in, and what tools are called on each.

/// The addresses at which MCP is spoken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum McpEndpoint {
    Plain,
    /// It lists the tools that search, in place of all.
    Search,
    /// It has tools alone, under their aliases.
    Connect,
}

impl McpEndpoint {
    pub const ALL: [Self; 3] = [Self::Plain, Self::Search, Self::Connect];

    pub fn path(self) -> &'static str {
        match self {
            Self::Plain => "/mcp",
            Self::Search => "/mcp/search",
            Self::Connect => "/connect/mcp",
        }
    }

    /// The name in a path such as `/mcp/support`, which is a plain endpoint with fewer tools.
    pub fn team_at(path: &str) -> Option<&str> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let name = path.strip_prefix("/mcp/").filter(|_| path != Self::Search.path())?;
        ((1..=64).contains(&name.len()) && name.chars().all(is_plain)).then_some(name)
    }

    pub fn namespace(self) -> Namespace {
        match self {
            Self::Plain | Self::Search => Namespace::Listed,
            Self::Connect => Namespace::Aliases,
        }
    }
}

/// The names among which a tool is looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    /// As on `/mcp`.
    Listed,
    Aliases,
    /// `key/tool`, as a component names a connection's tool.
    References,
    /// The ids of HTTP ingresses.
    Endpoints,
    /// The ids of job definitions.
    Jobs,
    /// What stands for a connection's resources and prompts.
    Relays,
    /// It has none, so all that is asked for in it is refused.
    Empty,
}

/// How a call came in, as its receipt says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    Mcp(McpEndpoint),
    /// A connection's resource or prompt is asked for.
    Relay,
    /// The route that names one connection.
    ConnectCall,
    Ingress,
    /// The route that takes SQL.
    Sql,
    Console,
    Component,
    Job,
    /// An app's test.
    Test,
    /// Administration.
    Api,
}

impl Via {
    /// Of a receipt's `via`.
    pub fn named(name: &str) -> Self {
        let others = [
            Self::ConnectCall,
            Self::Ingress,
            Self::Sql,
            Self::Console,
            Self::Component,
            Self::Job,
            Self::Test,
            Self::Api,
        ];
        let mut all = McpEndpoint::ALL.map(Self::Mcp).into_iter().chain(others);
        all.find(|via| via.name() == name).unwrap_or(Self::Mcp(McpEndpoint::Plain))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Mcp(endpoint) => endpoint.path(),
            Self::Relay => McpEndpoint::Plain.path(),
            Self::ConnectCall => "/connect/call",
            Self::Ingress => "/ingress",
            Self::Sql => "/resources/sql",
            Self::Console => "/console",
            Self::Component => "component",
            Self::Job => "job",
            Self::Test => "test",
            Self::Api => "/api",
        }
    }

    pub fn namespace(self) -> Namespace {
        match self {
            Self::Mcp(endpoint) => endpoint.namespace(),
            Self::Sql | Self::Console | Self::Test => Namespace::Listed,
            Self::ConnectCall => Namespace::Aliases,
            Self::Component => Namespace::References,
            Self::Ingress => Namespace::Endpoints,
            Self::Job => Namespace::Jobs,
            Self::Relay => Namespace::Relays,
            Self::Api => Namespace::Empty,
        }
    }
}

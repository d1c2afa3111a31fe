//! Where a tool stands among permissions, receipts and rules, whatever it is listed as.

use authority::{Entry, escape_segment};

use crate::Kind;

const OF_CONNECTIONS: &str = "mcp/tools/connection/";
const OF_INGRESSES: &str = "mcp/tools/ingress";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
#[display("{text}")]
pub struct ToolPath {
    text: String,
    place: ToolPlace,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum ToolPlace {
    Connection { key: String },
    Resources { key: String },
    Prompts { key: String },
    Ingress { id: String },
    Endpoint { id: String },
    Job { id: String },
    System,
}

impl ToolPath {
    /// `tool` is the server's own name for it.
    pub fn of_connection(key: &str, tool: &str) -> Self {
        Self::of_reference(&format!("{key}/{}", escape_segment(tool)))
    }

    /// From `key/tool`, as a component names it.
    pub fn of_reference(reference: &str) -> Self {
        let key = reference.split('/').next().unwrap_or_default().into();
        Self { text: format!("{OF_CONNECTIONS}{reference}"), place: ToolPlace::Connection { key } }
    }

    pub fn of_resources(key: &str) -> Self {
        let text = format!("mcp/resources/connection/{key}");
        Self { text, place: ToolPlace::Resources { key: key.into() } }
    }

    pub fn of_prompts(key: &str) -> Self {
        let text = format!("mcp/prompts/connection/{key}");
        Self { text, place: ToolPlace::Prompts { key: key.into() } }
    }

    /// Of completing these resources or prompts. It takes the same permission as they do.
    pub fn completing(self) -> Self {
        Self { text: self.text + "/completion", ..self }
    }

    pub fn of_ingress(id: &str) -> Self {
        Self { text: format!("{OF_INGRESSES}/{id}"), place: ToolPlace::Ingress { id: id.into() } }
    }

    /// Of an HTTP ingress.
    pub fn of_endpoint(id: &str) -> Self {
        Self { text: format!("ingresses/{id}"), place: ToolPlace::Endpoint { id: id.into() } }
    }

    pub fn of_job(id: &str) -> Self {
        Self { text: format!("jobs/{id}"), place: ToolPlace::Job { id: id.into() } }
    }

    pub fn of_built_in(name: &str) -> Self {
        Self { text: format!("mcp/tools/system/{name}"), place: ToolPlace::System }
    }

    /// The permission to call all the tools of a connection.
    pub fn to_call_all_of(key: &str) -> Entry {
        Entry::of(&format!("{OF_CONNECTIONS}{key}:call"))
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The key of its connection.
    pub fn connection(&self) -> Option<&str> {
        match &self.place {
            ToolPlace::Connection { key }
            | ToolPlace::Resources { key }
            | ToolPlace::Prompts { key } => Some(key),
            ToolPlace::Ingress { .. }
            | ToolPlace::Endpoint { .. }
            | ToolPlace::Job { .. }
            | ToolPlace::System => None,
        }
    }

    /// `key/tool`, if it is a connection's tool.
    pub fn reference(&self) -> Option<&str> {
        self.text.strip_prefix(OF_CONNECTIONS)
    }

    /// The id of its ingress, if it is one that is listed as a tool.
    pub fn ingress(&self) -> Option<&str> {
        if let ToolPlace::Ingress { id } = &self.place { Some(id) } else { None }
    }

    /// What a rule or a quota may call it, given what it is listed as.
    pub fn names_in_rules<'a>(&'a self, listed: &'a str) -> [&'a str; 2] {
        match self.place {
            ToolPlace::Connection { .. } | ToolPlace::Ingress { .. } | ToolPlace::System => {
                [listed, self.reference().unwrap_or(listed)]
            }
            ToolPlace::Resources { .. }
            | ToolPlace::Prompts { .. }
            | ToolPlace::Endpoint { .. }
            | ToolPlace::Job { .. } => [&self.text; 2],
        }
    }

    /// The permission to use it at all.
    pub fn to_use(&self) -> Entry {
        Entry::of(&match &self.place {
            ToolPlace::Connection { .. } | ToolPlace::Ingress { .. } | ToolPlace::System => {
                format!("{self}:call")
            }
            ToolPlace::Resources { key } => format!("{}:read", Self::of_resources(key)),
            ToolPlace::Prompts { key } => format!("{}:get", Self::of_prompts(key)),
            ToolPlace::Endpoint { .. } => format!("{self}:http"),
            ToolPlace::Job { id } => return Kind::entry_below("jobs", id, "schedule"),
        })
    }

    /// The further permission that it takes if it writes.
    pub fn to_write(&self) -> Entry {
        match &self.place {
            // On its own path, that would be the permission to edit the ingress itself.
            ToolPlace::Endpoint { id } => Kind::entry_below(OF_INGRESSES, id, "write"),
            ToolPlace::Job { id } => Kind::entry_below("jobs", id, "write"),
            _ => Entry::of(&format!("{self}:write")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_tool_takes_the_permissions_that_the_manual_names() {
        for (path, to_use, to_write) in [
            (
                ToolPath::of_connection("docs", "a/b"),
                "mcp/tools/connection/docs/a%2Fb:call",
                "mcp/tools/connection/docs/a%2Fb:write",
            ),
            (
                ToolPath::of_endpoint("shop/pay"),
                "ingresses/shop/pay:http",
                "mcp/tools/ingress/shop/pay:write",
            ),
            (ToolPath::of_job("shop/pay"), "jobs/shop/pay:schedule", "jobs/shop/pay:write"),
        ] {
            assert_eq!([path.to_use(), path.to_write()], [to_use, to_write].map(Entry::of));
        }
        let prompts = ToolPath::of_prompts("completion");
        for path in [prompts.clone(), prompts.completing()] {
            assert_eq!(path.to_use(), Entry::of("mcp/prompts/connection/completion:get"));
        }
    }
}

//! The registry and the graph, as far as the caller may read them.

use api::NoContent;
use api::resources::{
    DescribeGraph, DescribeNode, DescribeTables, GraphNodes, ListRegistry, Navigate, Precondition,
    ReadRegistry, RegistryEntries, RunSql, SearchType, SetRegistry, Tables, UnsetRegistry,
};
use catalog::sources::{SQL, SQL_TABLES};
use documents::RegistryEntry;
use graph::Navigation;
use model::{Error, Kind, Permission, Via};
use runtime::{Call, CallError, Session};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::{Answered, Cleared, Handle};

const ROWS_MAX: usize = 1000;

/// Answers with a JSON object.
pub async fn navigate(session: &Session, navigations: Vec<Navigation>) -> Result<String, Error> {
    let principal = session.identity.principal.clone();
    Ok(session.workspace.navigate(&session.snapshot, navigations, ROWS_MAX, principal).await?)
}

impl Handle for Navigate {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let navigations = serde_json::from_str(self.navigations.get());
        let navigations = navigations.map_err(|why| Error::Invalid(why.to_string()))?;
        Ok(RawValue::from_string(navigate(&caller, navigations).await?)
            .expect("the graph writes JSON"))
    }
}

impl Cleared {
    /// As a call, so that it leaves a receipt and meets the rules. Gives the text of the result.
    async fn call_built_in(&self, tool: &str, arguments: Value) -> Result<String, Error> {
        let call = Call::new(Via::Sql, tool.into(), arguments.to_string());
        match self.claim().call(call).await {
            Ok(reply) if reply.is_error() => Err(Error::Invalid(reply.text())),
            Ok(reply) => Ok(reply.text()),
            Err(CallError::Hidden) => Err(Error::Forbidden(format!(
                "you cannot use `{tool}`; `counterfoil explain {tool}` says why"
            ))),
            Err(refusal) => Err(refusal.into()),
        }
    }
}

impl Handle for DescribeTables {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        Ok(Tables { ddl: caller.call_built_in(SQL_TABLES, json!(self.search)).await? })
    }
}

impl Handle for RunSql {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let answer = caller.call_built_in(SQL, json!(self.select)).await?;
        serde_json::from_str(&answer)
            .map_err(|_| Error::Forbidden(format!("a rule has replaced the rows: {answer}")))
    }
}

impl Handle for DescribeGraph {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        Ok(GraphNodes { nodes: caller.catalog().graph_nodes(caller.authority()) })
    }
}

impl Handle for DescribeNode {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let node = caller.catalog().graph_node(&self.name, caller.authority());
        node.ok_or_else(|| Error::NotFound("there is no such node that you may read".into()))
    }
}

impl Cleared {
    /// Each readable key that begins with `prefix`, signals among them.
    async fn registry(&self, prefix: &str, is_index: bool) -> Vec<RegistryEntry> {
        let stored = self.catalog().applications.registry.readable(prefix, self.authority());
        let mut entries = Vec::from_iter(stored.map(|(key, stored)| stored.shown(key)));
        if self.may(Permission::ReadSignals)
            && (prefix.starts_with("signals") || "signals".starts_with(prefix))
        {
            let signals = self.workspace.signals(self.may(Permission::SeeArguments)).await;
            let below = signals.iter().filter(|signal| signal.key.starts_with(prefix));
            entries.extend(below.map(|signal| RegistryEntry {
                key: signal.key.clone(),
                value: Some(json!(signal)),
                secret: false,
            }));
        }
        let bare =
            |entry: RegistryEntry| RegistryEntry { key: entry.key, value: None, secret: false };
        if is_index { entries.into_iter().map(bare).collect() } else { entries }
    }
}

impl Handle for ListRegistry {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        Ok(caller.registry("", self.search.index).await)
    }
}

impl Handle for ReadRegistry {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let Self { key, search } = self;
        if search.search_type == SearchType::Prefix {
            return Ok(RegistryEntries::Many(caller.registry(&key, search.index).await));
        }
        let found = caller.registry(&key, false).await.into_iter().find(|entry| entry.key == key);
        found.map(RegistryEntries::One).ok_or_else(|| {
            let lacking = caller.require(&Kind::Registry.entry(&key, "read")).err();
            lacking.unwrap_or_else(|| caller.not_found(Kind::Registry, &key))
        })
    }
}

impl Handle for SetRegistry {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        let entry = (Kind::Registry, self.key, json!({ "value": self.value }));
        caller.put_documents(vec![entry], Precondition::Anything).await.map(|_| NoContent)
    }
}

impl Handle for UnsetRegistry {
    async fn handle(self, caller: Cleared) -> Answered<Self> {
        caller.delete_document(Kind::Registry, self.key, Precondition::Anything).await
    }
}

//! A connection as answers show it.

use api::connections::{
    Allowlist, Capability, ConnectionDetails, ConnectionSummary, CredentialStatus, RepositoryMode,
    RepositoryPolicy, ToolAccess, ToolSwitch,
};
use catalog::{Connection, Reason};
use connectors::github::Repository;
use documents::{Allow, Backend};
use jiff::Timestamp;
use mcp::tool::Definition;
use model::{DEFAULT_ORGANIZATION, Error, WorkspaceId};
use receipts::Digest;
use serde_json::json;

pub fn status_of(connection: &Connection) -> CredentialStatus {
    match connection.spec.expires_at {
        _ if connection.upstream.is_dead => CredentialStatus::Invalid,
        Some(expiry) if expiry <= Timestamp::now() => CredentialStatus::Expired,
        _ => CredentialStatus::Valid,
    }
}

pub fn is_valid(connection: &Connection) -> bool {
    status_of(connection) == CredentialStatus::Valid
}

pub fn require_valid(connection: &Connection) -> Result<(), Error> {
    if is_valid(connection) { Ok(()) } else { Err(reconnect(connection)) }
}

pub fn reconnect(connection: &Connection) -> Error {
    let (provider, name) = (connection.provider(), connection.name());
    Error::Reconnect(match connection.spec.imported {
        Some(_) => format!(
            "The credential has expired. Run `counterfoil connect import {provider} --name \
             {name}`, then retry"
        ),
        None => connection.upstream.reconnect_advice(),
    })
}

pub fn has_repositories(connection: &Connection) -> bool {
    let manifest = connection.upstream.manifest.as_ref();
    !connection.is_imported() && manifest.is_some_and(|one| one.repository_policy)
}

fn kind_of(connection: &Connection) -> String {
    let is_nango = matches!(connection.upstream.destination.backend, Backend::Nango(_));
    let holder = if is_nango { "nango-reference" } else { "vault" };
    connection.spec.imported.as_deref().unwrap_or(holder).into()
}

pub fn summary_of(connection: &Connection) -> ConnectionSummary {
    ConnectionSummary {
        id: connection.resource.uid.clone(),
        provider: connection.provider().into(),
        name: connection.name().into(),
        status: status_of(connection),
    }
}

pub fn details_of(connection: &Connection, workspace: &WorkspaceId) -> ConnectionDetails {
    let Connection { resource, spec, .. } = connection;
    ConnectionDetails {
        summary: summary_of(connection),
        key: connection.key().into(),
        organization_id: DEFAULT_ORGANIZATION.into(),
        workspace_id: workspace.clone(),
        kind: kind_of(connection),
        from_file: resource.from_file,
        personal: spec.personal.is_some(),
        has_repositories: has_repositories(connection),
        expires_at: spec.expires_at,
        last_validated_at: resource.validity.as_ref().map(|validity| validity.at),
        created_at: resource.created_at,
        updated_at: resource.updated_at,
    }
}

/// With what it is listed under.
pub fn capability_of(connection: &Connection) -> (String, Capability) {
    let ConnectionSummary { id, provider, name, status } = summary_of(connection);
    let key = if name == "default" { provider.clone() } else { format!("{provider}.{name}") };
    let is_bundle = matches!(connection.upstream.destination.backend, Backend::Bundle(_));
    let capability = Capability {
        command: if provider == "github" { "gh".into() } else { provider.clone() },
        provider,
        source: kind_of(connection),
        transport: if is_bundle { "credential" } else { "gateway" }.into(),
        status,
        connection_id: id,
        name,
        metadata: Default::default(),
        discovered_at: Timestamp::now(),
        expires_at: connection.spec.expires_at,
    };
    (key, capability)
}

pub fn description_of(definition: &Definition) -> String {
    definition.json()["description"].as_str().unwrap_or_default().into()
}

pub fn allowlist_of(connection: &Connection) -> Allowlist {
    let allow = &connection.spec.allow;
    let actions = connection.listed().filter_map(|(stored, found)| {
        let offered = stored.offered.as_ref()?;
        let withheld = found.reason().filter(|reason| **reason != Reason::NotAllowed);
        Some(ToolSwitch {
            name: stored.name.clone(),
            description: description_of(offered),
            access: ToolAccess::of(
                connection.spec.is_write(stored.pinned.as_ref().unwrap_or(offered)),
            ),
            enabled: allow.admits(stored) && stored.pinned.is_some(),
            withheld: withheld.map(Reason::to_string),
            reviewable: matches!(withheld, Some(Reason::Unreviewed | Reason::Changed)),
        })
    });
    let version = if matches!(allow, Allow::Named(_)) { 2 } else { 1 };
    Allowlist { version, digest: allowlist_digest(connection), actions: actions.collect() }
}

/// Of all that saving an allowlist acts on: what is allowed, and what would be pinned.
pub fn allowlist_digest(connection: &Connection) -> String {
    let all = json!([connection.resource.uid, connection.spec.allow, connection.stored()]);
    Digest::of(all.to_string()).short(16)
}

pub fn policy_of(
    connection: &Connection,
    (repositories, truncated): (Vec<Repository>, bool),
) -> RepositoryPolicy {
    let selected = connection.spec.repositories.as_ref();
    let id_of = |one: &Repository| {
        let is_same = |other: &&Repository| other.full_name.eq_ignore_ascii_case(&one.full_name);
        one.id.clone().or_else(|| repositories.iter().find(is_same)?.id.clone())
    };
    RepositoryPolicy {
        mode: if selected.is_some() { RepositoryMode::Selected } else { RepositoryMode::All },
        repository_ids: selected.into_iter().flatten().filter_map(id_of).collect(),
        repositories,
        truncated,
    }
}

//! Workspaces and their members. A token acts in each with the rank of its holder there.

use jiff::Timestamp;
use model::{KeptAccount, PrincipalId, Rank, WorkspaceId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Affirmed;
use crate::people::Removal;

operations! {
    /// List the caller's workspaces
    ListWorkspaces -> Affirmed<OwnWorkspaces>,
        GET "/connect/workspaces", AllOf(Inspect);
    /// Create a workspace, as an admin of the organization
    CreateWorkspace(body naming: Naming) -> Affirmed<OneWorkspace>,
        POST "/connect/workspaces", AllOf(Manage);
    /// Rename a workspace, as its admin
    RenameWorkspace(path id: WorkspaceId, body naming: Naming) -> Affirmed<OneWorkspace>,
        PATCH "/connect/workspaces/{id}", AllOf(Manage);
    /// Delete a workspace, as its admin
    DeleteWorkspace(path id: WorkspaceId) -> Affirmed<DeletedWorkspace>,
        DELETE "/connect/workspaces/{id}", AllOf(Manage);
    /// Make a token for a workspace, as its member, within the caller's own
    CreateWorkspaceToken(path id: WorkspaceId) -> Affirmed<WorkspaceToken>,
        POST "/connect/workspaces/{id}/token", AllOf(Inspect);
    /// List a workspace's members, as its admin
    ListMembers(path id: WorkspaceId) -> Affirmed<Roster>,
        GET "/connect/workspaces/{id}/members", AllOf(Inspect);
    /// Set the rank and roles of a member, by id or e-mail address, as an admin there
    SetMember(path id: WorkspaceId, path user: PrincipalId, body membership: Membership)
        -> Affirmed<ChangedMember>,
        PUT "/connect/workspaces/{id}/members/{userId}", AllOf(Manage);
    /// Remove a member and their service accounts, as an admin there
    RemoveMember(path id: WorkspaceId, path user: PrincipalId, query removal: Removal)
        -> Affirmed<RemovedMember>,
        DELETE "/connect/workspaces/{id}/members/{userId}", AllOf(Manage);
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Naming {
    pub name: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Membership {
    pub role: Rank,
    /// What they hold in this workspace. Left out, it stays as it is.
    pub roles: Option<Vec<String>>,
    /// That the account is known to be its person's. One that the admin of another workspace has
    /// invited takes this, as that admin could have used the link.
    #[serde(default)]
    pub vouch: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceInfo {
    pub id: WorkspaceId,
    pub organization_id: String,
    pub name: String,
    pub slug: String,
    pub is_default: bool,
    pub role: Rank,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "String")]
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OwnWorkspaces {
    pub current_workspace_id: WorkspaceId,
    pub workspaces: Vec<WorkspaceInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneWorkspace {
    pub workspace: WorkspaceInfo,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeletedWorkspace {
    pub deleted: bool,
    pub workspace_id: WorkspaceId,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceToken {
    pub token: String,
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
    pub workspace: WorkspaceInfo,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Roster {
    pub members: Vec<MemberInfo>,
    pub invitations: Vec<InvitationInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberInfo {
    pub user_id: PrincipalId,
    pub email: Option<String>,
    pub name: String,
    pub role: Rank,
    pub roles: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InvitationInfo {
    pub id: String,
    pub email: String,
    pub role: Rank,
    #[serde(default)]
    pub roles: Vec<String>,
    #[schemars(with = "String")]
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangedMember {
    pub member: MemberInfo,
    pub revoked: Vec<KeptAccount>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RemovedMember {
    pub removed: bool,
    pub revoked: Vec<KeptAccount>,
}

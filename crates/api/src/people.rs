//! How a person joins the organization, and leaves it.

use jiff::Timestamp;
use model::{KeptAccount, Rank};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use url::Url;

use crate::NoContent;

operations! {
    /// Invite a person to this workspace, and to no other
    Invite(body new: NewInvitation) -> InvitationLink,
        POST "/api/people", AdminWith(Everything);
    /// Withdraw an invitation that has not been accepted
    WithdrawInvitation(path email: String) -> NoContent,
        DELETE "/api/invitations/{email}", AdminWith(Everything);
    /// Make a link with which a person sets a new password
    OfferReset(path email: String) -> InvitationLink,
        POST "/api/people/{email}/reset", AdminWith(Everything);
    /// Remove a person or their invitation, and list the service accounts that end with them
    RemovePerson(path email: String, query removal: Removal) -> Vec<KeptAccount>,
        DELETE "/api/people/{email}", AdminWith(Everything);
    /// Say what else would end if a person were removed from here
    GetDeparture(path email: String) -> Departure,
        GET "/api/people/{email}/departure", AdminWith(Everything);
    /// List the service accounts that would end with a person
    ListKeptAccounts(path email: String) -> Vec<KeptAccount>,
        GET "/api/people/{email}/tokens", AllOf(CreateTokens);
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvitation {
    pub email: String,
    pub rank: Rank,
    /// `system:user` if there are none.
    #[serde(default)]
    pub roles: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InvitationLink {
    pub link: Url,
    #[schemars(with = "String")]
    pub expires_at: Timestamp,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Removal {
    /// Those of their service accounts that the caller keeps: names or ids, with commas between.
    #[serde(serialize_with = "join", deserialize_with = "split")]
    #[schemars(with = "String")]
    pub take_over: Vec<String>,
}

/// Who leaves the default workspace leaves them all.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Departure {
    /// By their names.
    pub workspaces: Vec<String>,
    /// With browsers and terminals.
    pub clients: usize,
    /// By the keys of their connections.
    pub linked_accounts: Vec<String>,
    /// Those that they have made, by address.
    pub invitations: Vec<String>,
}

fn join<S: Serializer>(names: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    names.join(",").serialize(serializer)
}

fn split<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(String::deserialize(deserializer)?.split_terminator(',').map(String::from).collect())
}

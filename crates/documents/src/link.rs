//! A member's own account at a personal connection.

use model::PrincipalId;
use receipts::Digest;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct LinkSpec {
    pub connection: String,
    pub principal: PrincipalId,
    /// Of where the connection led when this was made. The account is good for no other place.
    pub place: Digest,
    /// The address at which the member links it.
    pub page: String,
}

impl LinkSpec {
    pub fn id_of(connection: &str, principal: &PrincipalId) -> String {
        format!("{connection}/{principal}")
    }

    pub fn id(&self) -> String {
        Self::id_of(&self.connection, &self.principal)
    }
}

//! What wants an operator's attention in a workspace.

use std::collections::BTreeSet;

use model::signals::Severity::{Error as Failure, Warning};
use model::{Permission, Signal};

use crate::{Snapshot, Workspace};

impl Workspace {
    /// Notes how each rule on results has just fared.
    pub(crate) fn note_rules(&self, outcomes: Vec<(String, Option<String>)>) {
        for (id, fault) in outcomes {
            self.rule_faults.lock().insert(id, fault);
        }
    }

    /// A provider refuses a lapsed sign-in as it does someone who has left, so a person must judge.
    async fn keepers_shut_out(&self, snapshot: &Snapshot) -> Vec<Signal> {
        let keepers = snapshot.access.live().filter_map(|one| one.token.keeper.as_ref());
        let mut signals = Vec::new();
        for keeper in BTreeSet::from_iter(keepers) {
            if let Ok(Some(account)) = self.node.store.account(keeper).await
                && account.subject.is_some()
                && account.grant.is_none()
            {
                signals.push(Signal::new(
                    &format!("people/{keeper}"),
                    (Warning, "KEEPER_SHUT_OUT"),
                    "The provider no longer vouches for {email}, whose service accounts still \
                    work. If they have left, run `counterfoil people remove {email}`.",
                    [("email", account.email.into())],
                ));
            }
        }
        signals
    }

    /// The gravest first. A rule's error may quote a call's arguments.
    pub async fn signals(&self, with_arguments: bool) -> Vec<Signal> {
        let snapshot = self.snapshot();
        let catalog = &snapshot.catalog;
        let mut signals = snapshot.policy.signals();
        // Thousands of tokens may have been given the same.
        let mut seen = std::collections::HashSet::new();
        for member in snapshot.access.live().map(|one| &one.member) {
            if seen.insert(&member.grants) {
                signals.extend(catalog.stray_entries("tokens", &member.name, &member.grants));
            }
        }
        signals.extend(self.keepers_shut_out(&snapshot).await);
        let mut raise = |subject: &str, class, template: &str, cause: Option<String>| {
            signals.extend(
                cause.map(|cause| Signal::new(subject, class, template, [("cause", cause.into())])),
            );
        };
        for (key, connection) in &catalog.connections {
            let upstream = snapshot.upstream(&connection.upstream);
            let outage = upstream.outage().map(|cause| cause.to_string());
            let template = "The connection is down, and its tools are not listed: {cause}";
            raise(
                &format!("connections/{key}/health"),
                (Failure, "CONNECTION_DOWN"),
                template,
                outage,
            );
            let rebuff = upstream.recent_rebuff();
            raise(
                &format!("connections/{key}/credential"),
                (Warning, "CREDENTIAL_REFUSED"),
                "The provider refused the credential {cause}. It may lack a scope; if other calls \
                fail too, give the connection a new one.",
                rebuff.map(|(tool, at)| format!("for {tool} at {at:.0}")),
            );
            let faults = Some(upstream.faults().join("; ")).filter(|faults| !faults.is_empty());
            raise(
                &format!("connections/{key}/listing"),
                (Warning, "LISTING_FAULTY"),
                "{cause}.",
                faults,
            );
        }
        for id in catalog.applications.programs.rules.keys() {
            let fault = self.rule_faults.lock().get(id).cloned().flatten();
            let fault = fault.map(|cause| match with_arguments {
                true => catalog.secrets.mask(&cause).into(),
                false => format!("its error takes `{}` to see", Permission::SeeArguments),
            });
            raise(
                &format!("rules/{id}/result"),
                (Failure, "RULE_FAILED"),
                "The rule failed after a call: {cause}",
                fault,
            );
        }
        let mismatch = self.graph_fault().await;
        raise("graph", (Failure, "GRAPH_UNUSABLE"), "The graph cannot be read: {cause}.", mismatch);
        let template =
            "The configuration file is not applied, and the last good one is serving: {cause}";
        raise(
            "configuration",
            (Failure, "CONFIGURATION_INVALID"),
            template,
            self.node.file_fault.lock().clone().filter(|_| self.is_default()),
        );
        let damage = self.notary.fault().await.map(|fault| fault.to_string());
        let template = "The receipt chain is damaged, and is no longer signed: {cause}";
        raise("receipts", (Failure, "CHAIN_DAMAGED"), template, damage);
        signals.sort_by(|a, b| b.severity.cmp(&a.severity).then_with(|| a.key.cmp(&b.key)));
        signals
    }
}

//! What wants an operator's attention in a workspace.

use std::collections::{BTreeMap, BTreeSet};

use model::signals::Severity::{Error as Failure, Warning};
use model::{Permission, Signal};

use crate::{Snapshot, Workspace};

/// Why the configuration file is not, or not wholly, in effect.
#[derive(Clone)]
pub enum FileFault {
    Invalid(String),
    AwaitsRestart,
}

impl FileFault {
    fn signal(self) -> Signal {
        match self {
            Self::Invalid(cause) => Signal::new(
                "configuration",
                (Failure, "CONFIGURATION_INVALID"),
                "The configuration file is not applied, and the last good one is serving: {cause}",
                [("cause", cause.into())],
            ),
            Self::AwaitsRestart => Signal::new(
                "configuration",
                (Warning, "RESTART_NEEDED"),
                "The configuration file changes a setting of the node itself, such as an address \
                or a limit. The old value holds until the gateway is restarted.",
                [],
            ),
        }
    }
}

impl Workspace {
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

    async fn signals_of_the_store(&self) -> Vec<Signal> {
        let (store, mut signals) = (&self.node.store, Vec::new());
        let fault = self.node.store_fault.lock().clone().or(self.writer.failure());
        let template = "The store takes no writes, so no call goes out: {cause}. If its disk is \
                        full, make room; service resumes by itself.";
        signals.extend(caused("store/writes", (Failure, "STORE_UNWRITABLE"), template, fault));

        let template = "Some receipts cannot be trusted or read: {cause}. `counterfoil receipts \
                        export` gives all that can be read.";
        signals.extend(caused(
            "store/receipts",
            (Failure, "STORE_DAMAGED"),
            template,
            self.ledger.damage(),
        ));

        let unsent = self
            .ledger
            .cursor_fault()
            .await
            .unwrap_or_default()
            .filter(|_| self.node.siem.is_some());
        let template = "Receipts do not reach the SIEM, as {cause}. They are kept, and sent once \
            they can be.";
        signals.extend(caused("receipts/siem", (Failure, "SIEM_UNREACHABLE"), template, unsent));

        let damage = self.notary.fault().await.map(|fault| fault.to_string());
        let template = "The receipt chain is damaged, and is no longer signed: {cause}";
        signals.extend(caused("receipts", (Failure, "CHAIN_DAMAGED"), template, damage));

        let setbacks = store.setbacks().await.unwrap_or_default();
        let setback = setbacks
            .iter()
            .filter(|one| one.is_open())
            .max_by_key(|one| (one.workspace == *self.id(), one.loss.lost.seq));
        let cause = setback.map(|one| match one.workspace == *self.id() {
            true => format!("it no longer has record {} as it was written", one.loss.lost.seq),
            false => "it has lost records of another workspace".into(),
        });
        let template = "The store has gone back in time, so no call goes out: {cause}. Look at \
                        `counterfoil receipts list --changes`, and run `counterfoil recover`.";
        signals.extend(caused("store/setback", (Failure, "STORE_WENT_BACK"), template, cause));

        let replicas = store.asynchronous_replicas().await.unwrap_or_default();
        let cause = (replicas > 0 && self.is_default()).then(|| replicas.to_string());
        let template = "PostgreSQL commits without waiting for {cause} of its replicas. A failover \
                        to one can lose receipts and revocations; name them in \
                        `synchronous_standby_names`.";
        signals.extend(caused(
            "store/replicas",
            (Warning, "REPLICA_ASYNCHRONOUS"),
            template,
            cause,
        ));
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
        signals.extend(self.floods.signals());
        // Members' own processes of one command have the same to say.
        let of_instances = snapshot.upstreams.values().flat_map(|upstream| upstream.signals());
        signals.extend(
            BTreeMap::from_iter(of_instances.map(|one| (one.key.clone(), one))).into_values(),
        );
        signals.extend(self.signals_of_the_store().await);
        for (key, connection) in &catalog.connections {
            let upstream = snapshot.upstream(&connection.upstream);
            let part = |name| format!("connections/{key}/{name}");

            let outage = upstream.outage().map(|cause| cause.to_string());
            let template = "The connection is down, and its tools are not listed: {cause}";
            signals.extend(caused(&part("health"), (Failure, "CONNECTION_DOWN"), template, outage));

            let rebuff =
                upstream.recent_rebuff().map(|(tool, at)| format!("for {tool} at {at:.0}"));
            let template = "The provider refused the credential {cause}. It may lack a scope; if \
                            other calls fail too, give the connection a new one.";
            signals.extend(caused(
                &part("credential"),
                (Warning, "CREDENTIAL_REFUSED"),
                template,
                rebuff,
            ));

            let faults = Some(upstream.faults().join("; ")).filter(|faults| !faults.is_empty());
            signals.extend(caused(
                &part("listing"),
                (Warning, "LISTING_FAULTY"),
                "{cause}.",
                faults,
            ));
        }
        for id in catalog.applications.programs.rules.keys() {
            let fault = self.rule_faults.lock().get(id).cloned().flatten();
            let fault = fault.map(|cause| match with_arguments {
                true => catalog.secrets.mask(&cause).into(),
                false => format!("its error takes `{}` to see", Permission::SeeArguments),
            });
            let template = "The rule failed after a call: {cause}";
            signals.extend(caused(
                &format!("rules/{id}/result"),
                (Failure, "RULE_FAILED"),
                template,
                fault,
            ));
        }
        let mismatch = self.graph_fault().await;
        signals.extend(caused(
            "graph",
            (Failure, "GRAPH_UNUSABLE"),
            "The graph cannot be read: {cause}.",
            mismatch,
        ));

        let fault = self.node.file_fault.lock().clone().filter(|_| self.is_default());
        signals.extend(fault.map(FileFault::signal));

        signals.sort_by(|a, b| b.severity.cmp(&a.severity).then_with(|| a.key.cmp(&b.key)));
        signals
    }
}

/// The signal, if there is a cause for it.
fn caused(
    subject: &str,
    class: (model::signals::Severity, &'static str),
    template: &str,
    cause: Option<String>,
) -> Option<Signal> {
    cause.map(|cause| Signal::new(subject, class, template, [("cause", cause.into())]))
}

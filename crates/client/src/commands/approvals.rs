//! `approvals`.

use api::approvals::{DecideApproval, GetApproval, ListApprovals, Skip, Verdict};
use clap::{Args, Subcommand};
use model::flow::{NewDestination, Reach, Reading};
use model::{ApprovalId, BATCH, Case};

use crate::output::{Format, brief, local_time, name, table};
use crate::remote::Remote;

#[derive(Subcommand)]
pub enum Approvals {
    /// List the newest, with those that wait first
    List {
        /// Leave out so many at the start
        #[arg(long, default_value_t)]
        skip: u32,
        #[command(flatten)]
        format: Format,
    },
    /// Show one, with its exact arguments
    Show {
        id: ApprovalId,
        #[command(flatten)]
        format: Format,
    },
    /// Let its caller make that call, once. This needs `counterfoil login`
    Approve {
        #[command(flatten)]
        decision: Decision,
        /// And let that caller send to the call's destinations from now on
        #[arg(long, conflicts_with = "for_an_hour")]
        always: bool,
        /// And let that token use the connection for an hour
        #[arg(long)]
        for_an_hour: bool,
    },
    /// Refuse it
    Reject(Decision),
}

#[derive(Args)]
pub struct Decision {
    id: ApprovalId,
    /// For the caller to read
    #[arg(long)]
    note: Option<String>,
}

impl Approvals {
    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let (approve, reach) = match self {
            Self::Approve { always: true, .. } => (true, Reach::Destination),
            Self::Approve { for_an_hour: true, .. } => (true, Reach::Connection),
            _ => (matches!(self, Self::Approve { .. }), Reach::Once),
        };
        match self {
            Self::List { skip, format } => {
                let cases = remote.ask(ListApprovals { from: Skip { skip } }).await?;
                if cases.len() == BATCH as usize {
                    note!("There may be more: add --skip {}", skip.saturating_add(BATCH));
                }
                format.print(&*cases, print_list)
            }
            Self::Show { id, format } => {
                format.print(&remote.ask(GetApproval { id }).await?, print)
            }
            Self::Approve { decision: Decision { id, note }, .. }
            | Self::Reject(Decision { id, note }) => print(
                &remote
                    .ask(DecideApproval { id, verdict: Verdict { approve, reach, note } })
                    .await?,
            ),
        }
    }
}

fn print_list(cases: &[Case]) -> anyhow::Result<()> {
    let rows = cases.iter().map(|Case { id, state, request, created_at, .. }| {
        let (caller, tool) = (request.caller.clone(), request.tool.clone());
        let arguments = brief(&request.arguments, 60);
        [id.to_string(), local_time(*created_at), name(state), caller, tool, arguments]
    });
    let header = ["ID", "ASKED", "STATE", "CALLER", "TOOL", "ARGUMENTS"];
    table(header, rows, "No call has asked for approval.")
}

fn print(Case { state, request, decided_by, expires_at, .. }: &Case) -> anyhow::Result<()> {
    let by = decided_by.as_ref().map(|person| format!(" (decided by {person})"));
    say!("{} asks to call {} with\n  {}", request.caller, request.tool, request.arguments)?;
    say!("Why:    {}", request.reasons())?;
    if let Some(hazard) = &request.flow {
        for Reading { taint, tool, at } in &hazard.readings {
            say!("Read:   {} data from {tool}, last at {}", name(taint), local_time(*at))?;
        }
        for NewDestination { text, objection } in &hazard.destinations {
            say!("To:     {text}: {}", objection.as_deref().unwrap_or("this is new"))?;
        }
    }
    say!("State:  {}{}\nUntil:  {}", name(state), by.unwrap_or_default(), local_time(*expires_at))
}

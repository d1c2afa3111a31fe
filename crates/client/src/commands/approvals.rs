//! `approvals`.

use api::approvals::{DecideApproval, GetApproval, ListApprovals, Verdict};
use clap::{Args, Subcommand};
use model::{ApprovalId, Case};

use crate::output::{Format, brief, local_time, name, table};
use crate::remote::Remote;

#[derive(Subcommand)]
pub enum Approvals {
    /// List the newest, with those that wait first
    List(Format),
    /// Show one, with its exact arguments
    Show {
        id: ApprovalId,
        #[command(flatten)]
        format: Format,
    },
    /// Let its caller make that call, once. This needs `counterfoil login`
    Approve(Decision),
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
        let approve = matches!(self, Self::Approve(_));
        match self {
            Self::List(format) => format.print(&*remote.ask(ListApprovals {}).await?, print_list),
            Self::Show { id, format } => {
                format.print(&remote.ask(GetApproval { id }).await?, print)
            }
            Self::Approve(Decision { id, note }) | Self::Reject(Decision { id, note }) => {
                print(&remote.ask(DecideApproval { id, verdict: Verdict { approve, note } }).await?)
            }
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
    say!("State:  {}{}\nUntil:  {}", name(state), by.unwrap_or_default(), local_time(*expires_at))
}

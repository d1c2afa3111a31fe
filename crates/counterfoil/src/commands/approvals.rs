//! `approvals`.

use clap::{Args, Subcommand};
use gateway::approvals::{Case, Verdict};

use crate::config::Place;
use crate::output::{Format, brief, local_time, name, table};
use crate::remote::{Remote, segment};

#[derive(Subcommand)]
pub enum Approvals {
    /// List the newest, with those that wait first
    List(Format),
    /// Show one, with its exact arguments
    Show {
        id: String,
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
    id: String,
    /// For the caller to read
    #[arg(long)]
    note: Option<String>,
}

fn path(id: &str) -> String {
    format!("api/approvals/{}", segment(id))
}

impl Approvals {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let remote = Remote::find_in_person(place)?;
        let approve = matches!(self, Self::Approve(_));
        match self {
            Self::List(format) => {
                format.print(&remote.get("api/approvals").await?, |cases: &Vec<Case>| {
                    let header = ["ID", "ASKED", "STATE", "CALLER", "TOOL", "ARGUMENTS"];
                    table(header, cases.iter().map(row), "No call has asked for approval.")
                })
            }
            Self::Show { id, format } => format.print(&remote.get(&path(&id)).await?, print),
            Self::Approve(Decision { id, note }) | Self::Reject(Decision { id, note }) => {
                print(&remote.post(&path(&id), &Verdict { approve, note }).await?)
            }
        }
    }
}

fn row(Case { id, state, request, created_at, .. }: &Case) -> [String; 6] {
    let (caller, tool) = (request.caller.clone(), request.tool.clone());
    [id.clone(), local_time(*created_at), name(state), caller, tool, brief(&request.arguments, 60)]
}

fn print(Case { state, request, decided_by, expires_at, .. }: &Case) -> anyhow::Result<()> {
    let by = decided_by.as_ref().map(|person| format!(" (decided by {person})"));
    say!("{} asks to call {} with\n  {}", request.caller, request.tool, request.arguments)?;
    say!("Why:    {}", request.reasons())?;
    say!("State:  {}{}\nUntil:  {}", name(state), by.unwrap_or_default(), local_time(*expires_at))
}

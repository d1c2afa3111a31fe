//! What must hold, and what else must happen, in the very transaction of a decision's receipt.

use clock::Moment;
use model::{ApprovalId, ApprovalState, Charge, JobId};

use crate::meters::Meters;
use crate::{AppendError, Approval, Error, Mark, Transaction};

#[derive(Default)]
pub struct Conditions {
    pub charges: Vec<Charge>,
    /// It is used up.
    pub approval: Option<ApprovalId>,
    /// A request for approval, which is stored.
    pub request: Option<Approval>,
    /// The id and attempt of the job that is about to write.
    pub job: Option<(JobId, i64)>,
    pub marks: Vec<Mark>,
}

impl Conditions {
    pub fn is_empty(&self) -> bool {
        let Self { charges, approval, request, job, marks } = self;
        charges.is_empty()
            && marks.is_empty()
            && approval.is_none()
            && request.is_none()
            && job.is_none()
    }

    pub(crate) async fn meet(
        &self,
        tx: &mut Transaction<'_>,
        meters: &mut Meters,
    ) -> Result<Result<(), AppendError>, Error> {
        let now = Moment::now();
        for (index, charge) in self.charges.iter().enumerate() {
            if let Err(until) = meters.of(charge, tx).await?.has_room(charge, now) {
                return Ok(Err(AppendError::Exceeded { charge: index, until }));
            }
        }
        if let Some(request) = &self.request
            && let unmet @ Err(_) = tx.request_approval(request, self.approval.as_deref()).await?
        {
            return Ok(unmet);
        }
        if let Some(id) = self.approval.as_ref().filter(|_| self.request.is_none())
            && !tx.move_approval(id, ApprovalState::Approved, ApprovalState::Used).await?
        {
            return Ok(Err(AppendError::Stale));
        }
        if let Some((id, attempt)) = &self.job
            && !tx.note_write(id, *attempt).await?
        {
            return Ok(Err(AppendError::Abandoned));
        }
        for mark in &self.marks {
            tx.mark(mark).await?;
        }
        for charge in &self.charges {
            meters.of(charge, tx).await?.add(charge, now);
        }
        Ok(Ok(()))
    }
}

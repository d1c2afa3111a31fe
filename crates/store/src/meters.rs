//! What has been spent of quotas.
//!
//! A meter keeps sums for sixtieths of its period, and forgets each a whole period after its end.
//! So no stretch of that length, wherever it begins, ever holds more than the limit.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use clock::Moment;
use jiff::SignedDuration;
use model::{Charge, Usage};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use sqlx::Row as _;
use sqlx::any::AnyRow;

use crate::column::{Columns as _, Json};
use crate::statement::{query, query_as, scalar};
use crate::{Error, Ledger, Transaction};

const SLOTS: i32 = 60;

/// Each sum with the time at which it stops counting, the earliest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Meter(Vec<(Moment, Decimal)>);

impl Meter {
    fn counted(&self, now: Moment) -> impl Iterator<Item = &(Moment, Decimal)> {
        self.0.iter().filter(move |(until, _)| *until > now)
    }

    fn used(&self, now: Moment) -> Decimal {
        self.counted(now).fold(Decimal::ZERO, |sum, (_, amount)| sum.saturating_add(*amount))
    }

    /// Fails with the time from which there will be room, if there ever will.
    pub fn has_room(&self, charge: &Charge, now: Moment) -> Result<(), Option<Moment>> {
        let Some(limit) = charge.limit else { return Ok(()) };
        let mut wanted = self.used(now).saturating_add(charge.amount);
        if wanted <= limit {
            return Ok(());
        }
        let mut lapses = self.counted(now).filter(|_| charge.amount <= limit);
        Err(lapses.find_map(|(until, amount)| {
            wanted = wanted.saturating_sub(*amount);
            (wanted <= limit).then_some(*until)
        }))
    }

    pub fn add(&mut self, charge: &Charge, now: Moment) {
        self.0.retain(|(until, _)| *until > now);
        match self.0.last_mut() {
            Some((until, sum)) if *until >= now + charge.period => {
                *sum = sum.saturating_add(charge.amount)
            }
            _ => self.0.push((now + charge.period + charge.period / SLOTS, charge.amount)),
        }
    }
}

/// Those that one batch of receipts touches, each read once and written once.
#[derive(Default)]
pub(crate) struct Meters(HashMap<(String, String), Meter>);

impl Meters {
    pub async fn of(
        &mut self,
        charge: &Charge,
        tx: &mut Transaction<'_>,
    ) -> Result<&mut Meter, Error> {
        Ok(match self.0.entry((charge.quota.clone(), charge.subject.clone())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let sql =
                    "SELECT slots FROM meters WHERE workspace = $1 AND quota = $2 AND subject = $3";
                let slots = scalar(sql, &[&tx.workspace, &charge.quota, &charge.subject]);
                let stored: Option<Json<Meter>> = slots.fetch_optional(&mut *tx.sql).await?;
                slot.insert(stored.map(|json| json.0).unwrap_or_default())
            }
        })
    }

    pub async fn save(self, tx: &mut Transaction<'_>) -> Result<(), Error> {
        let sql = "INSERT INTO meters VALUES ($1, $2, $3, $4, $5)
            ON CONFLICT (workspace, quota, subject) DO UPDATE SET slots = $4, until = $5";
        for ((quota, subject), meter) in self.0 {
            let until = meter.0.last().map_or(Moment::default(), |(until, _)| *until);
            tx.sql.run(sql, &[&tx.workspace, &quota, &subject, &Json(meter), &until]).await?;
        }
        Ok(())
    }
}

/// When a quota, or the name of a tool, changes.
impl Transaction<'_> {
    pub async fn reset_meters(&mut self, quota: &str) -> Result<(), Error> {
        self.take_meters(quota).await.map(drop)
    }

    /// What has been used counts for the new period from when it was used.
    pub async fn retime_meters(
        &mut self,
        quota: &str,
        old: SignedDuration,
        new: SignedDuration,
    ) -> Result<(), Error> {
        let (mut meters, now) = (self.take_meters(quota).await?, Moment::now());
        for Meter(slots) in meters.0.values_mut() {
            slots.retain(|(until, _)| *until > now);
            slots.iter_mut().for_each(|(until, _)| *until = (*until - old).min(now) + new);
        }
        meters.save(self).await
    }

    pub async fn rename_meters(
        &mut self,
        quota: &str,
        rename: impl Fn(&str) -> String,
    ) -> Result<(), Error> {
        let mut renamed = Meters::default();
        for ((quota, subject), Meter(slots)) in self.take_meters(quota).await?.0 {
            let Meter(merged) = renamed.0.entry((quota, rename(&subject))).or_default();
            merged.extend(slots);
            merged.sort();
        }
        renamed.save(self).await
    }

    async fn take_meters(&mut self, quota: &str) -> Result<Meters, Error> {
        let sql = "DELETE FROM meters WHERE workspace = $1 AND quota = $2 RETURNING subject, slots";
        let query = query_as(sql, &[&self.workspace, &quota]);
        let rows: Vec<(String, Json<Meter>)> = query.fetch_all(&mut *self.sql).await?;
        let meters = rows.into_iter().map(|(subject, meter)| ((quota.into(), subject), meter.0));
        Ok(Meters(meters.collect()))
    }
}

impl Ledger {
    pub async fn usage(&self) -> Result<Vec<Usage>, Error> {
        let now = Moment::now();
        let sql = "SELECT * FROM meters WHERE workspace = $1 AND until > $2";
        let usage = |row: AnyRow| {
            let used = row.json::<Meter>("slots")?.used(now);
            let subject: String = row.try_get("subject")?;
            Ok(Usage { quota: row.try_get("quota")?, name: subject.clone(), subject, used })
        };
        Ok(query(sql, &[&self.workspace, &now])
            .try_map(usage)
            .fetch_all(&self.store.reads())
            .await?)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt as _, SeedableRng as _};

    use super::*;

    #[test]
    fn no_period_holds_more_than_the_limit_and_the_time_to_retry_is_true() {
        let mut random = rand::rngs::StdRng::seed_from_u64(7);
        let (period, limit) = (SignedDuration::from_mins(1), Decimal::from(10));
        let mut meter = Meter::default();
        let mut now = Moment::default();
        let mut allowed = Vec::new();
        for _ in 0..3000 {
            now = now + SignedDuration::from_millis(random.random_range(0..9000));
            let amount = Decimal::new(random.random_range(0..40), 1);
            let (quota, subject) = Default::default();
            let charge = Charge { quota, subject, amount, limit: Some(limit), period };
            match meter.has_room(&charge, now) {
                Ok(()) => {
                    meter.add(&charge, now);
                    allowed.push((now, amount));
                    let recent = allowed.iter().rev().take_while(|(at, _)| *at + period >= now);
                    assert!(recent.map(|(_, amount)| amount).sum::<Decimal>() <= limit);
                }
                Err(until) => {
                    let (until, tick) = (until.unwrap(), SignedDuration::from_nanos(1));
                    assert!(meter.has_room(&charge, until).is_ok());
                    assert!(meter.has_room(&charge, until - tick).is_err());
                }
            }
        }
        assert!(allowed.len() > 1000);
    }
}

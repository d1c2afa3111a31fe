//! Seeded sequences of changes and calls against a real gateway in this process, with the laws
//! checked after each step. `SEQUENCES=1000` runs more of them.
#![allow(clippy::unwrap_used)]

mod reference;
mod steps;
mod world;

use futures_util::{StreamExt as _, stream};
use model::Rank;
use rand::SeedableRng as _;
use rand::rngs::StdRng;
use reference::{Descent, Holder, Model, Right, Rights, everything};
use steps::Step;
use world::World;

const STEPS: usize = 80;

#[tokio::test(flavor = "multi_thread")]
async fn the_laws_hold_after_every_step_of_any_sequence() {
    let count = std::env::var("SEQUENCES").map_or(24, |count| count.parse().unwrap());
    stream::iter(0..count).for_each_concurrent(4, run).await;
}

async fn run(seed: u64) {
    let mut random = StdRng::seed_from_u64(seed);
    let mut sequence = Sequence::begin().await;
    let mut history = Vec::new();
    for _ in 0..STEPS {
        let (author, step) = Step::random(&sequence.model, &mut random);
        let checked = sequence.take(author, &step).await;
        if !matches!(checked, Ok(false)) {
            history.push(format!("{author}: {step:?}"));
        }
        if let Err(broken) = checked {
            panic!("seed {seed}: {broken:?}, after\n{}", history.join("\n"));
        }
    }
    let Sequence { world, attempts, .. } = sequence;
    assert_eq!(world.finish().await, attempts, "seed {seed}: each attempt has one receipt");
}

/// A law that a step has broken. Only its `Debug` is ever read.
#[derive(Debug)]
#[expect(dead_code)]
enum Broken {
    GainedWhatTheAuthorLacks { who: usize, gained: Rights },
    HoldsOtherwise { who: usize, expected: Rights, found: Rights },
    ActedWithoutAccess,
    Payments { expected: usize, sent: usize },
}

struct Sequence {
    model: Model,
    world: World,
    /// Who scheduled each job that waits.
    scheduled: Vec<usize>,
    payments: usize,
    attempts: u64,
}

impl Sequence {
    async fn begin() -> Self {
        let operator = Holder {
            rank: Rank::Owner,
            role: None,
            grants: Rights::new(),
            ceiling: everything(),
            descent: Descent::Operator,
            has_ended: false,
        };
        let model = Model { holders: vec![operator], ..Model::default() };
        Self { model, world: World::start().await, scheduled: Vec::new(), payments: 0, attempts: 0 }
    }

    /// The gateway decides whether the step is taken, and the laws judge what comes of that.
    async fn take(&mut self, author: usize, step: &Step) -> Result<bool, Broken> {
        let before = self.model.clone();
        let is_taken = self.world.take(author, step).await.is_ok();
        if is_taken {
            step.apply(author, &mut self.model);
        }
        match step {
            Step::Pay { amount } => {
                self.attempts += 1;
                self.payments += usize::from(before.may_pay(author, *amount));
            }
            _ if is_taken && !before.is_live(author) => return Err(Broken::ActedWithoutAccess),
            Step::Schedule if is_taken => self.scheduled.push(author),
            Step::RunJobs => {
                let stands = |who: &usize| before.holds(*who).contains(&Right::Schedule);
                self.payments += self.scheduled.drain(..).filter(stands).count();
            }
            _ => {}
        }
        if self.world.payments() != self.payments {
            return Err(Broken::Payments { expected: self.payments, sent: self.world.payments() });
        }
        for who in 0..self.model.holders.len() {
            let expected = self.model.holds(who);
            let found = self.world.holds(who).await;
            let had = if who < before.holders.len() { before.holds(who) } else { Rights::new() };
            let gained = &(&found - &had) - &before.holds(author);
            if !gained.is_empty() {
                return Err(Broken::GainedWhatTheAuthorLacks { who, gained });
            }
            if found != expected {
                return Err(Broken::HoldsOtherwise { who, expected, found });
            }
        }
        Ok(is_taken)
    }
}

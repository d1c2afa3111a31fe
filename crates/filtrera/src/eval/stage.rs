//! `select`, `where`, `reduce`, `order by` and `join`.

use std::cmp::Ordering;

use super::{Classes, Evaluated, Locals, Run};
use crate::syntax::tree::*;
use crate::value::{Items, List, Scalar, Value};

impl List {
    /// Lazily, what `step` gives for each element, where it gives something.
    pub fn filter_map(
        &self,
        mut step: impl FnMut(&Run, Value) -> Evaluated<Option<Value>> + 'static,
    ) -> Value {
        let mut cursor = self.cursor();
        Value::lazy(move |run| {
            while let Some(element) = cursor.next(run)? {
                if let Some(result) = step(run, element)? {
                    return Ok(Some(result));
                }
            }
            Ok(None)
        })
    }

    pub fn to_vec(&self, run: &Run) -> Evaluated<Items> {
        let mut items = Items::default();
        self.iter(run).try_for_each(|item| items.push(item?, run))?;
        Ok(items)
    }
}

impl Run<'_> {
    pub(super) fn stage(&self, input: &List, stage: &Stage, locals: &Locals) -> Evaluated<Value> {
        match stage {
            Stage::Select(function) => {
                let function = self.eval(function, locals)?;
                Ok(input.filter_map(move |run, element| run.call(&function, element).map(Some)))
            }
            Stage::Where(function) => {
                let function = self.eval(function, locals)?;
                Ok(input.filter_map(move |run, element| {
                    Ok(run.call(&function, element.clone())?.as_boolean()?.then_some(element))
                }))
            }
            Stage::WhereIs(tested) => {
                let tested = tested.meaning.clone();
                Ok(input.filter_map(move |run, element| {
                    Ok(run.is(&element, &tested)?.then_some(element))
                }))
            }
            Stage::Reduce { start, step } => {
                let mut elements = input.iter(self);
                let start = match start {
                    Some(start) => self.eval(start, locals)?,
                    None => elements.next().unwrap_or(Ok(Value::NOTHING))?,
                };
                let step = self.eval(step, locals)?;
                elements.try_fold(start, |total, element| {
                    self.call(&step, Value::tuple([total, element?]))
                })
            }
            Stage::OrderBy(keys) => self.sort(&input.to_vec(self)?, keys),
            Stage::Join(join) => {
                let right = self.eval(&join.right, locals)?.as_list()?.to_vec(self)?;
                self.join(&input.to_vec(self)?, &right, join)
            }
        }
    }

    fn sort(&self, elements: &[Value], keys: &[SortKey]) -> Evaluated<Value> {
        self.allocate(elements.len() * (keys.len() + 2) * size_of::<Scalar>())?;
        let comparisons_each = elements.len().max(2).ilog2();
        let mut rows = Vec::with_capacity(elements.len());
        for element in elements {
            let values = keys.iter().map(|key| {
                let read = |value, member: &Member| member.read(&value, self);
                let value = key.path.iter().try_fold(element.clone(), read)?.as_scalar()?.clone();
                (0..comparisons_each).try_for_each(|_| self.spend_on(&value)).map(|()| value)
            });
            rows.push((values.collect::<Evaluated<Vec<_>>>()?, element));
        }
        rows.sort_by(|(a, _), (b, _)| {
            let mut orders = a.iter().zip(b).zip(keys).map(|((a, b), key)| {
                // Sorting needs a total order, even of values that have none.
                let order = a.compare(b).unwrap_or_else(|| a.type_name().cmp(b.type_name()));
                if key.is_descending { order.reverse() } else { order }
            });
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        Ok(Value::list(rows.into_iter().map(|(_, element)| element.clone())))
    }

    fn join(&self, left: &[Value], right: &[Value], join: &Join) -> Evaluated<Value> {
        // Pairs come in the order of the leading side.
        let right_leads = join.keeps_right && !join.keeps_left;
        let (leading, other) = if right_leads { (right, left) } else { (left, right) };
        let pair = |lead: &Value, other: &Value| {
            Value::tuple(if right_leads { [other, lead] } else { [lead, other] }.map(Value::clone))
        };
        let mut classes = Classes::default();
        let mut partners = Vec::<Vec<usize>>::new();
        for (index, element) in other.iter().enumerate() {
            let class = classes.number(&join.on.read(element, self)?, self)?;
            partners.resize_with(classes.len(), Vec::new);
            partners[class].push(index);
        }
        let (mut pairs, mut is_matched) = (Items::default(), vec![false; other.len()]);
        for lead in leading {
            let found = partners.get(classes.number(&join.on.read(lead, self)?, self)?);
            for &index in found.into_iter().flatten() {
                self.spend(1)?;
                is_matched[index] = true;
                pairs.push(pair(lead, &other[index]), self)?;
            }
            if found.is_none() && (join.keeps_left || join.keeps_right) {
                pairs.push(pair(lead, &Value::NOTHING), self)?;
            }
        }
        let unmatched = other.iter().zip(is_matched).filter(|(_, is_matched)| !is_matched);
        let unmatched = unmatched.filter(|_| join.keeps_left && join.keeps_right);
        let unmatched = unmatched.map(|(element, _)| pair(&Value::NOTHING, element));
        Ok(Value::list(pairs.iter().cloned().chain(unmatched)))
    }
}

//! `iterators` and `maps`.

use std::cmp::Ordering;

use super::{Export, filter};
use crate::eval::{Classes, Evaluated, Run};
use crate::syntax::tree::Operator;
use crate::value::{Cursor, Items, Scalar, Value};

pub const ITERATORS: &[Export] = &[
    filter("count", "[T]", "number", |run, list, _| {
        let count = list.as_list()?.iter(run).try_fold(0_usize, |n, item| item.map(|_| n + 1));
        count.map(Value::from)
    }),
    filter("first", "[T]", "T | nothing", |run, list, _| {
        Ok(list.as_list()?.get(0, run)?.unwrap_or(Value::NOTHING))
    }),
    filter("last", "[T]", "T | nothing", |run, list, _| {
        list.as_list()?.iter(run).try_fold(Value::NOTHING, |_, item| item)
    }),
    filter("sum", "[number]", "number", |run, list, _| {
        let add = |sum, item: Evaluated<_>| run.arithmetic(Operator::Add, &sum, &item?);
        list.as_list()?.iter(run).try_fold(0_i64.into(), add)
    }),
    filter("min", "[O]", "O | nothing", |run, list, _| extreme(run, list, Ordering::Less)),
    filter("max", "[O]", "O | nothing", |run, list, _| extreme(run, list, Ordering::Greater)),
    filter("flatten", "[[T]]", "[T]", flatten),
    filter("buffer", "[T]", "[T]", |run, list, _| {
        list.as_list()?.iter(run).try_fold(list.clone(), |list, item| item.map(|_| list))
    }),
    filter("reverse", "[T]", "[T]", |run, list, _| {
        Ok(Value::list(list.as_list()?.to_vec(run)?.iter().rev().cloned()))
    }),
    filter("take", "[T]", "number => [T]", |_, list, count| {
        let (mut cursor, mut left) = (list.as_list()?.cursor(), 0..count.as_count()?);
        Ok(Value::lazy(move |run| left.next().map_or(Ok(None), |_| cursor.next(run))))
    }),
    filter("skip", "[T]", "number => [T]", |_, list, count| {
        let mut cursor = list.as_list()?.cursor().skip(count.as_count()?);
        Ok(Value::lazy(move |run| cursor.next(run)))
    }),
    filter("repeat", "T", "number => [T]", |_, value, count| {
        let mut copies = std::iter::repeat_n(value.clone(), count.as_count()?);
        Ok(Value::lazy(move |_| Ok(copies.next())))
    }),
    filter("distinct", "[T]", "[T]", |_, list, _| {
        let mut classes = Classes::default();
        Ok(list.as_list()?.filter_map(move |run, item| {
            let seen = classes.len();
            Ok((classes.number(&item, run)? == seen).then_some(item))
        }))
    }),
    filter("any", "[T]", "(T => boolean) => boolean", |run, list, test| {
        finds(run, list, test, true).map(Value::from)
    }),
    filter("all", "[T]", "(T => boolean) => boolean", |run, list, test| {
        Ok((!finds(run, list, test, false)?).into())
    }),
    filter("groupBy", "[T]", "(T => K) => [{ key: K, items: [T] }]", group_by),
];

pub const MAPS: &[Export] = &[
    filter("keys", "{ K -> V }", "[K]", |run, map, _| {
        each_entry(run, map, |key, _| key.clone().into())
    }),
    filter("values", "{ K -> V }", "[V]", |run, map, _| {
        each_entry(run, map, |_, value| value.clone())
    }),
    filter("entries", "{ K -> V }", "[(key: K, value: V)]", |run, map, _| {
        each_entry(run, map, |key, value| Value::tuple([key.clone().into(), value.clone()]))
    }),
    filter("asMap", "[(:K, :V)]", "{ K -> V }", |run, list, _| {
        Value::try_record(list.as_list()?.iter(run).map(|entry| {
            let entry = entry?;
            let [key, value] = entry.as_tuple()?;
            Ok((run.key(key)?, value.clone()))
        }))
    }),
];

fn extreme(run: &Run, list: &Value, wanted: Ordering) -> Evaluated<Value> {
    list.as_list()?.iter(run).try_fold(Value::NOTHING, |best, item| {
        let item = item?;
        Ok(if best.is_nothing() || run.order(&item, &best)? == wanted { item } else { best })
    })
}

fn flatten(_: &Run, lists: &Value, _: &Value) -> Evaluated<Value> {
    let (mut outer, mut inner) = (lists.as_list()?.cursor(), None::<Cursor>);
    Ok(Value::lazy(move |run| {
        loop {
            if let Some(item) = inner.as_mut().map_or(Ok(None), |inner| inner.next(run))? {
                return Ok(Some(item));
            }
            let Some(list) = outer.next(run)? else { return Ok(None) };
            inner = Some(list.as_list()?.cursor());
        }
    }))
}

/// Whether `test` gives `verdict` for some element.
fn finds(run: &Run, list: &Value, test: &Value, verdict: bool) -> Evaluated<bool> {
    for item in list.as_list()?.iter(run) {
        if run.call(test, item?)?.as_boolean()? == verdict {
            return Ok(true);
        }
    }
    Ok(false)
}

fn group_by(run: &Run, list: &Value, key_of: &Value) -> Evaluated<Value> {
    let (mut classes, mut groups) = (Classes::default(), Vec::<(Value, Items)>::new());
    for item in list.as_list()?.iter(run) {
        let item = item?;
        let key = run.call(key_of, item.clone())?;
        let class = classes.number(&key, run)?;
        groups.extend((class == groups.len()).then(|| (key, Items::default())));
        groups[class].1.push(item, run)?;
    }
    let labels = ["key", "items"].map(Scalar::from);
    Ok(Value::list(
        groups
            .into_iter()
            .map(|(key, items)| Value::record(labels.clone().into_iter().zip([key, items.into()]))),
    ))
}

fn each_entry(run: &Run, map: &Value, item: fn(&Scalar, &Value) -> Value) -> Evaluated<Value> {
    let fields = &map.as_record()?.fields;
    run.allocate(fields.len() * size_of::<Value>())?;
    Ok(Value::list(fields.iter().map(|(key, value)| item(key, value))))
}

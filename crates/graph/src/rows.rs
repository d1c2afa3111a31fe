//! What was fetched, and its two forms: a component's value, and JSON.

use filtrera::graph::{Field, QueryError};
use filtrera::{Scalar, ScalarType, Value};

use crate::Result;
use crate::cell::Cell;
use crate::plan::{Plan, Position};

/// The rows of one navigation.
#[derive(Clone)]
pub struct Level {
    /// One for each distinct parent key, or just one at the root.
    pub groups: Vec<Group>,
    pub children: Vec<Level>,
    /// Of the root's last row.
    pub position: Option<Position>,
}

#[derive(Clone, Default)]
pub struct Group {
    pub rows: Vec<Row>,
    pub has_more: bool,
    pub total: usize,
}

#[derive(Clone)]
pub struct Row {
    pub data: Vec<Datum>,
    /// For each edge, the group that it leads to.
    pub links: Vec<Option<usize>>,
}

#[derive(Clone)]
pub enum Datum {
    One(Scalar),
    Many(Vec<Scalar>),
}

pub fn unreadable(field: &str, kind: ScalarType) -> String {
    format!("`{field}` holds a value that cannot be read as {}", kind.name())
}

impl Datum {
    pub fn read(cell: &Cell, field: Field, label: &str) -> Result<Self> {
        let datum = match field.is_list {
            true if cell.is_absent() => Some(Self::One(Scalar::Nothing)),
            true => cell.list(field.kind).map(Self::Many),
            false => cell.scalar(field.kind).map(Self::One),
        };
        match datum {
            None => Err(bad_data(unreadable(label, field.kind))),
            Some(Self::One(Scalar::Nothing)) if !field.is_nullable => Err(bad_data(format!(
                "`{label}` is empty in some row; map it with `nullable: true`"
            ))),
            Some(datum) => Ok(datum),
        }
    }
}

pub fn bad_data(message: impl Into<String>) -> QueryError {
    QueryError::new("BAD_DATA", message)
}

fn ambiguous(plan: &Plan) -> QueryError {
    bad_data(format!("the edge `{}` leads to several rows; map it as `many`", plan.name))
}

impl Level {
    pub fn into_value(self, plan: &Plan) -> Result<Value> {
        Ok(self.into_values(plan)?.pop().flatten().unwrap_or(Value::NOTHING))
    }

    /// One value for each group, which all its parents share. `None` is a single edge's miss.
    fn into_values(self, plan: &Plan) -> Result<Vec<Option<Value>>> {
        let levels = self.children.into_iter().zip(&plan.children);
        let children = levels.map(|(level, child)| level.into_values(child));
        let children = children.collect::<Result<Vec<_>>>()?;
        let summed = plan.summary.iter().flatten().map(|column| &column.name);
        let names =
            plan.fields.iter().chain(summed).chain(plan.children.iter().map(|child| &child.name));
        let names = Vec::from_iter(names.map(|name| Scalar::from(&**name)));

        let record = |Row { data, links }| {
            let mut values = Vec::from_iter(data.into_iter().map(|datum| match datum {
                Datum::One(scalar) => scalar.into(),
                Datum::Many(scalars) => Value::list(scalars.into_iter().map(Value::from)),
            }));
            for ((link, found), child) in links.into_iter().zip(&children).zip(&plan.children) {
                values.push(match (link.and_then(|group| found[group].clone()), child.edge) {
                    (Some(value), _) => value,
                    _ if !child.is_single() => Value::list([]),
                    (_, Some((_, true))) => Value::NOTHING,
                    _ => {
                        let fault =
                            format!("the edge `{}` leads nowhere from some row", child.name);
                        return Err(bad_data(format!("{fault}; map it with `nullable: true`")));
                    }
                });
            }
            Ok(Value::record(names.iter().cloned().zip(values)))
        };
        let group = |group: Group| {
            let mut records = group.rows.into_iter().map(record).collect::<Result<Vec<_>>>()?;
            match records.len() {
                _ if !plan.is_single() => Ok(Some(Value::list(records))),
                0 | 1 => Ok(records.pop()),
                _ => Err(ambiguous(plan)),
            }
        };
        self.groups.into_iter().map(group).collect()
    }
}

/// JSON that gives up once it is too long, as rows that are shared are written out for each parent.
pub struct JsonWriter {
    pub json: Vec<u8>,
    pub bytes_max: usize,
}

impl JsonWriter {
    pub fn raw(&mut self, text: &str) {
        self.json.extend(text.bytes());
    }

    /// Begins a member, after a comma if it needs one.
    pub fn key(&mut self, name: &str) {
        self.separate();
        Scalar::from(name).write_json(&mut self.json);
        self.raw(":");
    }

    fn separate(&mut self) {
        if !matches!(self.json.last(), Some(b'{' | b'[')) {
            self.raw(",");
        }
    }

    /// Leaves the object of a `many` navigation open, for the root to add its cursor.
    pub fn group(&mut self, plan: &Plan, level: &Level, group: Option<usize>) -> Result<()> {
        let empty = Group::default();
        let Group { rows, has_more, total } = group.map_or(&empty, |index| &level.groups[index]);
        if plan.is_single() {
            return match &rows[..] {
                _ if *total > 1 => Err(ambiguous(plan)),
                [row, ..] => self.row(plan, level, row),
                [] => {
                    self.raw("null");
                    Ok(())
                }
            };
        }
        self.raw(r#"{"nodes":["#);
        for row in rows {
            self.separate();
            self.row(plan, level, row)?;
        }
        self.raw(&format!(r#"],"hasMore":{has_more}"#));
        if plan.options.counts {
            self.raw(&format!(r#","totalCount":{total}"#));
        }
        Ok(())
    }

    fn row(&mut self, plan: &Plan, level: &Level, row: &Row) -> Result<()> {
        if self.json.len() > self.bytes_max {
            let message = "the result is too large (limits.response); ask for fewer rows";
            return Err(QueryError::new("TOO_LARGE", message));
        }
        self.raw("{");
        for (name, datum) in plan.fields.iter().zip(&row.data) {
            self.key(name);
            match datum {
                Datum::One(scalar) => scalar.write_json(&mut self.json),
                Datum::Many(scalars) => {
                    self.raw("[");
                    for scalar in scalars {
                        self.separate();
                        scalar.write_json(&mut self.json);
                    }
                    self.raw("]");
                }
            }
        }
        for ((child, level), link) in plan.children.iter().zip(&level.children).zip(&row.links) {
            self.key(&child.name);
            self.group(child, level, *link)?;
            self.raw(if child.is_single() { "" } else { "}" });
        }
        self.raw("}");
        Ok(())
    }
}

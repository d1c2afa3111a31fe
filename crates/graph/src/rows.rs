//! What was fetched, and its two forms: a component's value, and JSON.

use filtrera::graph::{Field, QueryError};
use filtrera::{Scalar, ScalarType, Value};
use serde_json::json;
use serde_json::value::RawValue;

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
    /// It may hold nulls, and further lists.
    Many(Vec<Datum>),
    /// What its type has no value for: its JSON, and what a component gets for it or why it cannot.
    Odd(String, Result<Scalar>),
}

pub fn unreadable(field: &str, kind: ScalarType) -> String {
    format!("`{field}` holds a value that cannot be read as {}", kind.name())
}

impl Datum {
    pub fn read(cell: &Cell, field: Field, label: &str) -> Result<Self> {
        let is_null = |scalar: &Scalar| *scalar == Scalar::Nothing;
        let unreadable = || bad_data(unreadable(label, field.kind));
        let datum = match field.is_list {
            true if cell.is_absent() => Self::One(Scalar::Nothing),
            true => Self::list(cell.text(), field.kind, label, 0).ok_or_else(unreadable)?,
            false => Self::one(cell, field.kind, label).ok_or_else(unreadable)?,
        };
        let empty =
            || bad_data(format!("`{label}` is empty in some row; map it with `nullable: true`"));
        match datum {
            _ if field.is_nullable => Ok(datum),
            Self::One(scalar) if is_null(&scalar) => Err(empty()),
            Self::Odd(json, Ok(scalar)) if is_null(&scalar) => Ok(Self::Odd(json, Err(empty()))),
            _ => Ok(datum),
        }
    }

    pub fn one(cell: &Cell, kind: ScalarType, label: &str) -> Option<Self> {
        if let Some(scalar) = cell.scalar(kind) {
            return Some(Self::One(scalar));
        }
        let too_large = || bad_data(format!("`{label}` holds a number of more than 28 digits"));
        let nearest = cell.nearest(kind)?.ok_or_else(too_large);
        let json = match (cell, cell.clock()) {
            _ if kind == ScalarType::Number => number_json(cell),
            (_, Some(clock)) => format!("\"{clock}Z\""),
            _ => json!(cell.text()).to_string(),
        };
        Some(Self::Odd(json, nearest))
    }

    pub fn list(json: &str, kind: ScalarType, label: &str, depth: usize) -> Option<Self> {
        const DIMENSIONS_MAX: usize = 6;
        let elements: Vec<&RawValue> = serde_json::from_str(json).ok()?;
        let elements = elements.into_iter().map(RawValue::get).map(|json| {
            if json.starts_with('[') && depth < DIMENSIONS_MAX {
                return Self::list(json, kind, label, depth + 1);
            }
            let text = serde_json::from_str::<Option<String>>(json).unwrap_or(Some(json.into()));
            Self::one(&text.map_or(Cell::Null, Cell::from), kind, label)
        });
        elements.collect::<Option<_>>().map(Self::Many)
    }

    /// A component's lists are flat, and hold no `nothing`.
    fn flatten(self, scalars: &mut Vec<Scalar>) -> Result<()> {
        match self {
            Self::One(Scalar::Nothing) | Self::Odd(_, Ok(Scalar::Nothing)) => {}
            Self::One(scalar) => scalars.push(scalar),
            Self::Odd(_, nearest) => scalars.push(nearest?),
            Self::Many(all) => all.into_iter().try_for_each(|one| one.flatten(scalars))?,
        }
        Ok(())
    }

    fn into_value(self) -> Result<Value> {
        match self {
            Self::One(scalar) => Ok(scalar.into()),
            Self::Odd(_, nearest) => nearest.map(Value::from),
            Self::Many(_) => {
                let mut scalars = Vec::new();
                self.flatten(&mut scalars)?;
                Ok(Value::list(scalars.into_iter().map(Value::from)))
            }
        }
    }

    pub fn to_json(&self) -> String {
        let mut writer = JsonWriter { json: Vec::new(), bytes_max: usize::MAX };
        writer.datum(self);
        String::from_utf8(writer.json).expect("JSON is written from text")
    }
}

/// With all its digits. JSON has no infinities and no NaN, so those are text.
pub fn number_json(cell: &Cell) -> String {
    match *cell {
        Cell::Integer(integer) => integer.to_string(),
        Cell::Real(real) if real.is_infinite() => {
            json!(if real > 0.0 { "Infinity" } else { "-Infinity" }).to_string()
        }
        Cell::Real(real) if real == 0.0 || (1e-7..1e21).contains(&real.abs()) => real.to_string(),
        Cell::Real(real) => format!("{real:e}"),
        _ if serde_json::from_str::<&RawValue>(cell.text()).is_ok() => cell.text().trim().into(),
        _ => json!(cell.text()).to_string(),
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

        let record = |row| {
            let Row { data, links } = row;
            let mut values = data.into_iter().map(Datum::into_value).collect::<Result<Vec<_>>>()?;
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

    fn datum(&mut self, datum: &Datum) {
        match datum {
            Datum::One(scalar) => scalar.write_json(&mut self.json),
            Datum::Odd(json, _) => self.raw(json),
            Datum::Many(elements) => {
                self.raw("[");
                for element in elements {
                    self.separate();
                    self.datum(element);
                }
                self.raw("]");
            }
        }
    }

    fn row(&mut self, plan: &Plan, level: &Level, row: &Row) -> Result<()> {
        if self.json.len() > self.bytes_max {
            let message = "the result is too large (limits.response); ask for fewer rows";
            return Err(QueryError::new("TOO_LARGE", message));
        }
        self.raw("{");
        for (name, datum) in plan.fields.iter().zip(&row.data) {
            self.key(name);
            self.datum(datum);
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

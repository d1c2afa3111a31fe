//! From JSON arguments to the values of parameters.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::diagnostic::did_you_mean;
use crate::eval::{Evaluated, Fault, FaultCode, Run};
use crate::program::{Failure, Program};
use crate::resolve::Global;
use crate::types::{Kind as Is, Type};
use crate::value::{Kind, Reading, Scalar, ScalarType, Unreadable, Value};

#[derive(derive_more::From)]
enum Refusal {
    /// The path, innermost step first, and what belongs there.
    Misfit { path: Vec<String>, wanted: Type, is_missing: bool },
    #[from]
    Fault(Fault),
}

impl Refusal {
    fn misfit(wanted: &Type, is_missing: bool) -> Self {
        Self::Misfit { path: Vec::new(), wanted: wanted.clone(), is_missing }
    }

    fn within(mut self, step: impl FnOnce() -> String) -> Self {
        if let Self::Misfit { path, .. } = &mut self {
            path.push(step());
        }
        self
    }

    fn depth(&self) -> usize {
        if let Self::Misfit { path, .. } = self { path.len() } else { 0 }
    }

    fn explain(self) -> String {
        let (path, wanted, is_missing) = match self {
            Self::Misfit { path, wanted, is_missing } => (path, wanted, is_missing),
            Self::Fault(fault) => return fault.0.1,
        };
        let path = String::from_iter(path.into_iter().rev());
        let example = wanted.members().iter().find_map(|member| match member.kind() {
            Is::Scalar(ScalarType::Date) => Some(", such as \"2031-04-09\""),
            Is::Scalar(ScalarType::DateTime) => Some(", such as \"2031-04-09T08:30:00\""),
            Is::Scalar(ScalarType::Instant) => Some(", such as \"2031-04-09T08:30:00Z\""),
            _ => None,
        });
        let verb = if is_missing { "is required, and is" } else { "must be" };
        format!("`{path}` {verb} {wanted}{}", example.unwrap_or_default())
    }
}

impl Program {
    pub(crate) fn parameters(&self) -> impl Iterator<Item = (usize, &Global, &Type)> {
        let globals = self.globals.iter().zip(&self.types).enumerate();
        globals
            .filter(|(_, (global, _))| global.is_parameter)
            .map(|(i, (global, t))| (i, global, t))
    }

    fn parameter(&self, name: &str) -> Option<&Type> {
        self.parameters().find(|(_, global, _)| &*global.name.text == name).map(|(.., holds)| holds)
    }

    /// The one text that a field of a parameter can be.
    pub fn tag(&self, parameter: &str, field: &str) -> Option<&str> {
        let Is::Record(record) = self.parameter(parameter)?.kind() else { return None };
        <[_; 1]>::try_from(record.field(field)?.holds.text_literals()?).ok().map(|[only]| &**only)
    }

    /// The texts that `field` can hold in its result, or in the items of that. `None` if its type
    /// does not list them.
    pub fn result_tags(&self, field: &str) -> Option<Vec<&str>> {
        let (mut pending, mut tags) = (Vec::from_iter(self.result.members()), Vec::new());
        while let Some(one) = pending.pop() {
            match one.base() {
                Is::List(items) => pending.extend(items.members()),
                Is::Record(record) => tags.extend(record.field(field)?.holds.text_literals()?),
                other if other == Type::nothing().kind() => {}
                _ => return None,
            }
        }
        Some(tags.into_iter().map(|tag| &**tag).collect())
    }

    pub fn has_parameter(&self, name: &str) -> bool {
        self.parameter(name).is_some()
    }

    pub fn takes_bytes(&self, name: &str) -> bool {
        self.parameter(name).and_then(Type::element).is_some_and(|e| *e.kind() == Is::Byte)
    }

    /// The JSON for an argument that arrived as text: a number or boolean if it is declared as one.
    pub fn text_as_json(&self, name: &str, text: &str) -> String {
        let holds = self.parameter(name).filter(|holds| !holds.admits(&text.into()));
        let mut readings =
            [ScalarType::Number, ScalarType::Boolean].into_iter().flat_map(|k| k.parse(text));
        let scalar = readings.find(|scalar| holds.is_some_and(|holds| holds.admits(scalar)));
        scalar
            .map_or_else(|| serde_json::Value::from(text).to_string(), |scalar| scalar.to_string())
    }
}

/// Where a value comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Json,
    /// The author's default, which the checker has proved to fit.
    Default,
    /// A call that is being judged. It keeps its undeclared fields, as its server will get them,
    /// and a part that does not fit becomes unreadable.
    Call,
    /// The same, while one of several records or lists is being picked for it by its fit.
    CallToPlace,
}

impl Run<'_> {
    fn is_judged(&self, parameter: &str) -> bool {
        self.program.judged.as_deref() == Some(parameter)
    }

    fn read_arguments(&self, json: &str) -> Result<Value, String> {
        if !self.is_judging() {
            return Value::from_json(json, Reading::Refusing, self);
        }
        let members: BTreeMap<String, &RawValue> =
            serde_json::from_str(json).map_err(|cause| cause.to_string())?;
        let members = members.into_iter().map(|(name, json)| {
            let reading = if self.is_judged(&name) { Reading::Judging } else { Reading::Refusing };
            Ok((name, Value::from_json(json.get(), reading, self)?))
        });
        members.collect::<Result<Vec<_>, _>>().map(Value::record)
    }

    pub(crate) fn take_arguments(&self, json: &str) -> Result<(), Failure> {
        let given = self.read_arguments(json).map_err(|cause| {
            Failure::Arguments(format!("the arguments cannot be read: {cause}"))
        })?;
        let no_object = |_| Failure::Arguments("the arguments must be a JSON object".into());
        let given = &given.as_record().map_err(no_object)?.fields;
        let mut refusals = Vec::new();
        let mut unread = given.len();
        for (index, Global { name, value: default, .. }, holds) in self.program.parameters() {
            let origin = if self.is_judged(&name.text) { Origin::Call } else { Origin::Json };
            let value = given.get(&Scalar::Text(name.text.clone()));
            unread -= usize::from(value.is_some());
            let taken = match value {
                Some(value) => self.conform(value, holds, origin),
                None if default.is_some() => continue,
                None => Err(Refusal::misfit(holds, true)),
            };
            match taken {
                Ok(value) => drop(self.globals[index].set(value)),
                // A host tries again with more fuel, if it is told that fuel is what ran out.
                Err(Refusal::Fault(fault)) => return Err(self.program.failure(fault)),
                Err(refusal) => refusals.push(refusal.within(|| name.text.to_string()).explain()),
            }
        }
        let names = || self.program.parameters().map(|(_, global, _)| &*global.name.text);
        let undeclared =
            given.keys().map(Scalar::to_string).filter(|key| !self.program.has_parameter(key));
        refusals.extend(undeclared.take(unread.min(5)).map(|key| {
            let hint = did_you_mean(&key, names()).map(|hint| format!(" ({hint})"));
            format!("there is no argument `{key:.64}`{}", hint.unwrap_or_default())
        }));
        if refusals.is_empty() { Ok(()) } else { Err(Failure::Arguments(refusals.join("; "))) }
    }

    /// Drops the undeclared fields of a default, as those of an argument are dropped.
    pub(crate) fn as_argument(&self, default: &Value, holds: &Type) -> Evaluated<Value> {
        self.conform(default, holds, Origin::Default).map_err(|refusal| match refusal {
            Refusal::Fault(fault) => fault,
            misfit => {
                Fault::new(FaultCode::BadArgument, misfit.within(|| "the default".into()).explain())
            }
        })
    }

    /// Holds what a tool gave to its type. The message names places, and no values.
    pub(crate) fn as_result(&self, value: &Value, holds: &Type) -> Result<Value, String> {
        self.conform(value, holds, Origin::Json)
            .map_err(|misfit| misfit.within(|| "result".into()).explain())
    }

    fn conform(&self, value: &Value, wanted: &Type, origin: Origin) -> Result<Value, Refusal> {
        self.spend(1)?;
        let misfit = || Refusal::misfit(wanted, false);
        let inner =
            |value: &Value, wanted: &Type| crate::deep(|| self.conform(value, wanted, origin));
        let part = |value: &Value, wanted: &Type| match inner(value, wanted) {
            Err(Refusal::Misfit { .. }) if origin == Origin::Call => {
                Ok(Unreadable::Misfit(wanted.clone()).into())
            }
            conformed => conformed,
        };
        match (&value.0, wanted.kind()) {
            (Kind::Unreadable(_), _) => Ok(value.clone()),
            (_, Is::Union(members)) => {
                let holders = members
                    .iter()
                    .filter(|one| matches!(one.base(), Is::Record(_) | Is::Map(..) | Is::List(_)));
                let is_to_place = origin == Origin::Call && holders.count() > 1;
                let origin = if is_to_place { Origin::CallToPlace } else { origin };
                let mut closest = misfit();
                for member in members {
                    match crate::deep(|| self.conform(value, member, origin)) {
                        Err(Refusal::Fault(fault)) => return Err(fault.into()),
                        Err(misfit) if misfit.depth() > closest.depth() => closest = misfit,
                        Err(_) => {}
                        Ok(value) => return Ok(value),
                    }
                }
                Err(closest)
            }
            (_, Is::Refined(base, condition)) => {
                let value = inner(value, base)?;
                if self.is(&value, condition)? { Ok(value) } else { Err(misfit()) }
            }
            // The author's own literal, so that it counts as authored.
            (Kind::Scalar(scalar), Is::Literal(literal)) if scalar == literal => {
                Ok(literal.clone().into())
            }
            (Kind::Scalar(Scalar::Text(text)), _)
                if origin != Origin::Default && !wanted.admits(&text.clone().into()) =>
            {
                let kind = wanted.widened();
                let spelt = match kind.kind() {
                    Is::Scalar(kind) if *kind != ScalarType::Number => kind.parse(text),
                    _ => None,
                };
                spelt.filter(|scalar| wanted.admits(scalar)).map(Value::from).ok_or_else(misfit)
            }
            (Kind::List(list), Is::List(element)) => {
                let items = list.iter(self).enumerate();
                let items = items.map(|(i, item)| {
                    part(&item?, element).map_err(|r| r.within(|| format!("[{i}]")))
                });
                items.collect::<Result<Vec<_>, _>>().map(Value::list)
            }
            (Kind::Record(record), Is::Map(keys, values)) => {
                let entries = record.fields.iter().map(|(key, value)| {
                    let step =
                        |refusal: Refusal| refusal.within(|| format!(".{:.64}", key.to_string()));
                    let key = inner(&key.clone().into(), keys).map_err(step)?.as_scalar()?.clone();
                    Ok((key, part(value, values).map_err(step)?))
                });
                entries.collect::<Result<Vec<_>, _>>().map(Value::record)
            }
            (Kind::Record(record), Is::Record(declared)) if !declared.fields.is_empty() => {
                let mut fields = Vec::new();
                for field in &declared.fields {
                    let (key, step) =
                        (Scalar::Text(field.name.clone()), || format!(".{}", field.name));
                    let is_left_out = |value: &&Value| {
                        origin == Origin::Default && field.is_optional && value.is_nothing()
                    };
                    match record.fields.get(&key).filter(|value| !is_left_out(value)) {
                        Some(value) => fields
                            .push((key, part(value, &field.holds).map_err(|r| r.within(step))?)),
                        None if field.is_optional => {}
                        None => return Err(Refusal::misfit(&field.holds, true).within(step)),
                    }
                }
                if matches!(origin, Origin::Call | Origin::CallToPlace) {
                    let mut undeclared = record.fields.clone();
                    fields.iter().for_each(|(key, _)| drop(undeclared.swap_remove(key)));
                    self.spend(undeclared.len())?;
                    fields.extend(undeclared);
                }
                Ok(Value::record(fields))
            }
            (Kind::Function(_), Is::Generic { .. }) => Ok(value.clone()),
            _ if self.is(value, wanted)? => Ok(value.clone()),
            _ => Err(misfit()),
        }
    }
}

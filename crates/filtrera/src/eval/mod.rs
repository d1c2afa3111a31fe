//! Runs a checked program.
//!
//! The checker has proved the types, but a value of the wrong type is still a fault here, never a
//! panic: a gap in the checker must not take the process down.

mod act;
mod call;
mod matching;
mod operators;
mod query;
mod run;
mod spelling;
mod stage;
mod take;
mod text;

use std::cell::OnceCell;
use std::sync::Arc;

pub(crate) use call::Function;
pub(crate) use operators::Classes;
pub use run::{Caller, Fault, FaultCode, Host, Isolated, Limits};
pub(crate) use run::{Evaluated, Run};
pub(crate) use spelling::FoldedKeys;
pub use spelling::{Lookalike, fold_case};

use crate::check::any_error;
use crate::library::Meaning;
use crate::scope::Scope;
use crate::syntax::tree::*;
use crate::value::{Instant, Kind, Scalar, Value};

type Locals = Scope<Local>;

pub(crate) enum Local {
    Given(Value),
    /// A `let`, evaluated when first needed.
    Lazy(Arc<Expr>, OnceCell<Value>),
}

/// Fills `cell` on first use. No value depends on itself, so nobody else fills it meanwhile.
fn once(cell: &OnceCell<Value>, compute: impl FnOnce() -> Evaluated<Value>) -> Evaluated<Value> {
    if let Some(value) = cell.get() {
        return Ok(value.clone());
    }
    let value = compute()?;
    Ok(cell.get_or_init(|| value).clone())
}

fn one_or_tuple(values: Vec<Value>) -> Value {
    <[_; 1]>::try_from(values).map_or_else(Value::tuple, |[only]| only)
}

impl Run<'_> {
    pub fn result(&self) -> Evaluated<Value> {
        self.all(&self.program.results, &Locals::default()).map(one_or_tuple)
    }

    fn eval(&self, expr: &Expr, locals: &Locals) -> Evaluated<Value> {
        self.nested(|| self.form(expr, locals)).map_err(|fault| fault.at(expr.span))
    }

    fn all(&self, exprs: &[Expr], locals: &Locals) -> Evaluated<Vec<Value>> {
        exprs.iter().map(|expr| self.eval(expr, locals)).collect()
    }

    fn test(&self, condition: &Expr, locals: &Locals) -> Evaluated<bool> {
        self.eval(condition, locals)?.as_boolean()
    }

    fn form(&self, expr: &Expr, locals: &Locals) -> Evaluated<Value> {
        let eval = |expr| self.eval(expr, locals);
        match &*expr.kind {
            Form::Invalid => Err(Fault::mistyped("code that compiled", &Value::NOTHING)),
            Form::Literal(literal) => Ok(literal.clone().into()),
            Form::Regex(regex) => Ok(Value(Kind::Regex(regex.clone()))),
            Form::Template(pieces) => self.template(pieces, locals),
            Form::Name(_, place) => self.name(*place, locals),
            Form::Tuple(items) => self.all(items, locals).map(Value::tuple),
            Form::List(items) => self.all(items, locals).map(Value::list),
            Form::Record(fields) => Value::try_record(
                fields.iter().map(|(label, value)| Ok((label.text.clone().into(), eval(value)?))),
            ),
            Form::Map(entries) => Value::try_record(
                entries.iter().map(|(key, value)| Ok((self.key(&eval(key)?)?, eval(value)?))),
            ),
            Form::Block(statements) => self.block(statements, locals),
            Form::Lambda(lambda) => {
                Ok(Function::Closure(lambda.clone(), locals.clone()).into_value())
            }
            Form::Field(subject, member) => member.read(&eval(subject)?, self),
            Form::Index(subject, key) => self.index(&eval(subject)?, &eval(key)?),
            Form::With(base, additions) => self.with(&eval(base)?, &eval(additions)?),
            Form::Convert(value, target) => self.convert(eval(value)?, &target.meaning),
            Form::Call(function, argument) => self.call(&eval(function)?, eval(argument)?),
            Form::Beside(left, right) => self.beside(eval(left)?, right, locals),
            Form::Named(value, _) => eval(value),
            Form::Negate(operand) => {
                self.arithmetic(Operator::Multiply, &eval(operand)?, &(-1_i64).into())
            }
            Form::PassOn(operand) => self.pass_on(eval(operand)?),
            Form::Not(operand) => Ok((!self.test(operand, locals)?).into()),
            Form::Arithmetic(operator, a, b) => self.arithmetic(*operator, &eval(a)?, &eval(b)?),
            Form::Compare(comparison, a, b) => {
                self.compare(*comparison, &eval(a)?, &eval(b)?).map(Value::from)
            }
            Form::And(a, b) => Ok((self.test(a, locals)? && self.test(b, locals)?).into()),
            Form::Or(a, b) => Ok((self.test(a, locals)? || self.test(b, locals)?).into()),
            Form::Is(subject, tested) => self.is(&eval(subject)?, &tested.meaning).map(Value::from),
            Form::Match(subject, arms) => {
                self.matching(&subject.as_ref().map_or(Ok(Value::NOTHING), eval)?, arms, locals)
            }
            Form::Stage(input, stage) => self.stage(eval(input)?.as_list()?, stage, locals),
            Form::Act(act) => self.act(act, locals),
            Form::Query(root, _) => self.query(root, locals),
            Form::Registry(key, _) => self.registry(eval(key)?.as_text()?),
        }
    }

    /// The run is left as it is after a fault, and the error is kept for its result.
    fn pass_on(&self, value: Value) -> Evaluated<Value> {
        if !self.is(&value, &any_error())? {
            return Ok(value);
        }
        let has_code = value.field("error").is_some_and(|error| error.field("code").is_some());
        let error = if has_code { value } else { Value::record([("error", value)]) };
        // A rule has no result that could stand for an error, so it fails.
        self.passed_on.replace(Some(error).filter(|_| !self.is_judging()));
        Err(Fault::new(FaultCode::BadArgument, "`?` met an error"))
    }

    fn name(&self, place: Place, locals: &Locals) -> Evaluated<Value> {
        let unbound = || Fault::mistyped("a name that has a value", &Value::NOTHING);
        match place {
            Place::Unresolved => Err(unbound()),
            Place::Global(index) => once(&self.globals[index], || {
                let global = &self.program.globals[index];
                let value =
                    self.eval(global.value.as_ref().ok_or_else(unbound)?, &Locals::default())?;
                if global.is_parameter {
                    self.as_argument(&value, &self.program.types[index])
                } else {
                    Ok(value)
                }
            }),
            Place::Local(level) => match locals.get(level).ok_or_else(unbound)? {
                (Local::Given(value), _) => Ok(value.clone()),
                (Local::Lazy(expr, cell), below) => once(cell, || self.eval(expr, below)),
            },
            Place::Library(export) => match export.meaning {
                Meaning::Filter { output, run, .. } => {
                    Ok(Function::Library { run, takes_argument: output.contains("=>") }
                        .into_value())
                }
                Meaning::Encoding(encoding) => Ok(Value(Kind::Encoding(encoding))),
                Meaning::Unavailable(_) => Err(unbound()),
            },
            Place::Now => Ok(Instant::from(self.host.now()).into()),
            Place::NewId => Ok(self.host.new_id().into()),
            Place::Caller => Ok(self.host.caller().to_value()),
        }
    }

    fn block(&self, statements: &[Statement], locals: &Locals) -> Evaluated<Value> {
        self.spend(statements.len())?;
        let (mut locals, mut results) = (locals.clone(), Vec::new());
        for statement in statements {
            match statement {
                Statement::From(result) => results.push(self.eval(result, &locals)?),
                Statement::Let(Definition { value: Some(value), .. }) => {
                    locals = locals.push(Local::Lazy(value.clone(), OnceCell::new()));
                }
                Statement::Let(_) => {}
            }
        }
        Ok(one_or_tuple(results))
    }

    /// A value that is about to be hashed as a key.
    pub fn key(&self, key: &Value) -> Evaluated<Scalar> {
        let key = key.as_scalar()?;
        self.spend_on(key)?;
        Ok(key.clone())
    }

    fn index(&self, subject: &Value, key: &Value) -> Evaluated<Value> {
        let key = self.key(key)?;
        let position = || {
            let Scalar::Number(number) = key else { return None };
            let number = Some(number).filter(|number| number.is_integer())?;
            usize::try_from(number).ok()?.checked_sub(1)
        };
        let found = match &subject.0 {
            Kind::List(list) => {
                position().map(|index| list.get(index, self)).transpose()?.flatten()
            }
            Kind::Tuple(items) => position().and_then(|index| items.get(index)).cloned(),
            _ => self.entry(subject.as_record()?, &key)?.cloned(),
        };
        Ok(found.unwrap_or(Value::NOTHING))
    }

    fn with(&self, base: &Value, additions: &Value) -> Evaluated<Value> {
        let fields = base.as_record()?.fields.iter().chain(&additions.as_record()?.fields);
        Value::try_record(
            fields.map(|(key, value)| self.spend_on(key).map(|()| (key.clone(), value.clone()))),
        )
    }
}

impl Member {
    fn read(&self, subject: &Value, run: &Run) -> Evaluated<Value> {
        let found = match (&subject.0, self.slot.get()) {
            (Kind::Tuple(items), Some(&slot)) => items.get(slot),
            _ => run.field(subject.as_record()?, &self.label.text)?,
        };
        Ok(found.cloned().unwrap_or(Value::NOTHING))
    }
}

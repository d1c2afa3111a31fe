//! Calling functions and applying filters.

use std::rc::Rc;
use std::sync::Arc;

use super::{Evaluated, Fault, Local, Locals, Run};
use crate::library::Implementation;
use crate::syntax::tree::*;
use crate::value::{Held, Kind, Value};

pub(crate) enum Function {
    Closure(Arc<Lambda>, Locals),
    Library {
        run: Implementation,
        takes_argument: bool,
    },
    /// A library filter that has its input and waits for its argument.
    Applied(Implementation, Value),
}

impl Function {
    pub fn into_value(self) -> Value {
        Value(Kind::Function(Rc::new((self, Held::new(size_of::<Self>())))))
    }
}

fn side(value: &Value) -> Option<Side> {
    let Kind::Function(function) = &value.0 else { return None };
    Some(match &function.0 {
        Function::Closure(lambda, _) => lambda.side,
        Function::Library { .. } => Side::Left,
        Function::Applied(..) => Side::Right,
    })
}

/// Binds the named `slots` to `given`, which several slots take apart.
pub(super) fn unpack(slots: &[Slot], given: &Value, locals: &Locals) -> Locals {
    let values = match &given.0 {
        Kind::Tuple(values) if slots.len() > 1 => values,
        _ => std::slice::from_ref(given),
    };
    let named = slots.iter().enumerate().filter(|(_, slot)| slot.name.is_some());
    named.fold(locals.clone(), |locals, (index, _)| {
        locals.push(Local::Given(values.get(index).cloned().unwrap_or(Value::NOTHING)))
    })
}

impl Run<'_> {
    pub fn call(&self, function: &Value, given: Value) -> Evaluated<Value> {
        let Kind::Function(function) = &function.0 else {
            return Err(Fault::mistyped("a function", function));
        };
        match &function.0 {
            Function::Library { run, takes_argument: true } => {
                Ok(Function::Applied(*run, given).into_value())
            }
            Function::Library { run, .. } => run(self, &given, &Value::NOTHING),
            Function::Applied(run, input) => run(self, input, &given),
            Function::Closure(lambda, locals) => {
                self.spend(lambda.slots.len())?;
                let locals = unpack(&lambda.slots, &given, locals);
                match &lambda.guard {
                    Some(guard) if !self.test(guard, &locals)? => Ok(Value::NOTHING),
                    _ => self.eval(&lambda.body, &locals),
                }
            }
        }
    }

    pub(super) fn beside(&self, value: Value, next: &Expr, locals: &Locals) -> Evaluated<Value> {
        match &*next.kind {
            _ if side(&value) == Some(Side::Right) => self.call(&value, self.eval(next, locals)?),
            Form::Call(callee, argument) => {
                let callee = self.eval(callee, locals)?;
                if side(&callee) == Some(Side::Left) {
                    self.call(&self.call(&callee, value)?, self.eval(argument, locals)?)
                } else {
                    self.call(&self.call(&callee, self.eval(argument, locals)?)?, value)
                }
            }
            _ => self.call(&self.eval(next, locals)?, value),
        }
    }
}

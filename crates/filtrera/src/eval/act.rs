//! Having the host call a tool or schedule a job.

use super::{Evaluated, Fault, FaultCode, Locals, Run};
use crate::acts::{Request, Setback};
use crate::syntax::tree::Act;
use crate::value::{Reading, Value};

impl Run<'_> {
    pub(super) fn act(&self, act: &Act, locals: &Locals) -> Evaluated<Value> {
        let known = act.signature.as_ref().and_then(|one| Some((&one.id, one.schemas.as_ref()?)));
        let unknown = || {
            Fault::new(FaultCode::BadArgument, format!("`{}` is not known here", act.written.text))
        };
        let (target, (input, _)) = known.ok_or_else(unknown)?;
        let given = self.eval(&act.arguments, locals)?;
        // An optional argument that is `nothing` is left out, unless null is one of its values.
        let has_null = |schema: &serde_json::Value| schema.to_string().contains("\"null\"");
        let sent = given.as_record()?.fields.iter().filter(|(name, value)| {
            let property = &input["properties"][name.to_string()];
            let takes_null = || has_null(&property["type"]) || has_null(&property["anyOf"]);
            !value.is_nothing() || property.is_null() || takes_null()
        });
        let arguments =
            Value::record(sent.map(|(name, value)| (name.clone(), value.clone()))).to_json(self)?;
        let at = act.at.as_ref().map(|at| self.eval(at, locals)).transpose()?;
        let at = at.and_then(|at| Some(at.scalar()?.as_instant()?.moment));
        self.note_host_call()?;
        let answer = self.host.act(Request { verb: act.verb, target, arguments, at })?;
        let value = answer.and_then(|json| {
            let value = Value::from_json(&json, Reading::Rounding, self);
            value.and_then(|value| self.as_result(&value, &act.output)).map_err(|why| Setback {
                code: "UNEXPECTED_RESULT",
                message: format!("the call succeeded, but {why}"),
            })
        });
        self.make_room(0)?;
        Ok(value.unwrap_or_else(|Setback { code, message }| {
            let error = Value::record([("code", code.into()), ("message", message.into())]);
            Value::record([("error", error)])
        }))
    }
}

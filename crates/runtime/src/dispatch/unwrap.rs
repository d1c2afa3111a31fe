//! Calls of the two built-in tools that only call others.

use catalog::sources::{CALL_READ, CALL_WRITE};
use mcp::Members;
use model::Via;
use receipts::DenialReason;

use crate::Call;

/// Turns a call of one of the two calling built-ins into the call that it asks for, so that it is
/// decided, approved and recorded as that. Gives whether it may write.
pub fn unwrap(call: Call) -> (Call, bool) {
    let may_write = match &*call.name {
        CALL_READ if matches!(call.via, Via::Mcp(_)) => false,
        CALL_WRITE if matches!(call.via, Via::Mcp(_)) => true,
        _ => return (call, true),
    };
    let asked = Members::of(&call.arguments).unwrap_or_default();
    let name = asked
        .get::<String>("name")
        .filter(|name| name.len() <= 128 && name.chars().all(mcp::tool::is_name_char));
    let arguments = asked.raw("arguments").map(|json| call.arguments.slice_ref(json.get()));
    let arguments = arguments.unwrap_or_else(|| "{}".into());
    // A misplaced argument must not be dropped, nor a repeated one be shown as the other.
    let is_plain = asked.iter().count() == 1 + usize::from(asked.raw("arguments").is_some());
    let Some(name) = name.filter(|_| is_plain) else {
        let unfit = "give a tool's `name`, and its `arguments` as an object";
        return (call.flawed(DenialReason::InvalidArguments, unfit), may_write);
    };
    // Headers that repeat arguments are for the tool that was named in them.
    (Call { name, arguments, modern_headers: None, ..call }, may_write)
}

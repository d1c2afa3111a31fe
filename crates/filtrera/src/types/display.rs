//! Types as the author would write them, cut short where they are long.

use std::fmt;

use super::{Kind, Type};
use crate::syntax::tree::Side;
use crate::value::Scalar;

const ITEMS_MAX: usize = 6;
const CHARACTERS_MAX: usize = 160;

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written = self.written();
        let ellipsis = if written.chars().count() > CHARACTERS_MAX { "…" } else { "" };
        write!(f, "{written:.CHARACTERS_MAX$}{ellipsis}")
    }
}

fn listed(items: impl Iterator<Item = String>, separator: &str) -> String {
    let shown = items.take(ITEMS_MAX + 1).enumerate();
    Vec::from_iter(shown.map(|(i, item)| if i < ITEMS_MAX { item } else { "…".into() }))
        .join(separator)
}

impl Type {
    fn written(&self) -> String {
        match self.kind() {
            Kind::Invalid => "?".into(),
            Kind::Any => "anything".into(),
            Kind::Value => "value".into(),
            Kind::Scalar(kind) => kind.name().into(),
            Kind::Byte => "byte".into(),
            Kind::Duration(unit) => unit.name().into(),
            Kind::Literal(Scalar::Nothing) => "nothing".into(),
            Kind::Literal(Scalar::Text(text)) => format!("'{}'", text.replace('\'', "''")),
            Kind::Literal(literal) => literal.to_string(),
            Kind::Matching(pattern) => format!("/{}/", pattern.0),
            Kind::Regex => "regex".into(),
            Kind::Encoding => "encoding".into(),
            Kind::Variable(name) => name.to_string(),
            Kind::List(element) if element.is_never() => "[]".into(),
            Kind::List(element) => format!("[{}]", element.written()),
            Kind::Map(key, value) => format!("{{ {} -> {} }}", key.written(), value.written()),
            Kind::Record(record) if record.fields.is_empty() => "{}".into(),
            Kind::Record(record) => {
                let fields = record.fields.iter().map(|field| {
                    let mark = if field.is_optional { "?" } else { "" };
                    format!("{}{mark}: {}", field.name, field.holds.written())
                });
                format!("{{ {} }}", listed(fields, ", "))
            }
            Kind::Tuple(slots) => {
                let slots = slots.iter().map(|(name, slot)| match name {
                    Some(name) => format!("{name}: {}", slot.written()),
                    None => format!(":{}", slot.written()),
                });
                format!("({})", listed(slots, ", "))
            }
            Kind::Function { side, input, output } => {
                let arrow = if *side == Side::Left { "|>" } else { "=>" };
                format!("{} {arrow} {}", input.written(), output.written())
            }
            Kind::Generic { side: Side::Left, .. } => "a filter".into(),
            Kind::Generic { side: Side::Right, .. } => "a function".into(),
            Kind::Refined(base, condition) => {
                format!("{} & {}", base.written(), condition.grouped())
            }
            Kind::Not(excluded) => format!("not {}", excluded.grouped()),
            Kind::Union(members) if members.is_empty() => "no value at all".into(),
            Kind::Union(members) => {
                let named = [("boolean", Self::boolean()), ("duration", Self::duration())];
                let is_whole = |union: &Self| union.members().iter().all(|m| members.contains(m));
                let named = Vec::from_iter(named.iter().filter(|(_, union)| is_whole(union)));
                let others =
                    members.iter().filter(|m| !named.iter().any(|n| n.1.members().contains(m)));
                listed(named.iter().map(|n| n.0.to_owned()).chain(others.map(Self::written)), " | ")
            }
        }
    }

    fn grouped(&self) -> String {
        if self.members().len() > 1 { format!("({})", self.written()) } else { self.written() }
    }
}

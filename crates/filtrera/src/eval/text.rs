//! The three ways of building text that keep track of who wrote what.

use super::{Evaluated, Locals, Run};
use crate::syntax::tree::Piece;
use crate::value::{Hole, Kind, Part, Scalar, Text, Value};

/// Only a query can tell authored text from data, so a program without one keeps no parts.
struct Builder<'r> {
    run: &'r Run<'r>,
    characters: String,
    parts: Option<Vec<Part>>,
}

impl<'r> Builder<'r> {
    fn new(run: &'r Run<'r>) -> Self {
        Self { run, characters: String::new(), parts: run.program.may_wait.then(Vec::new) }
    }

    fn push(&mut self, text: &str, part: impl FnOnce() -> Evaluated<Part>) -> Evaluated<()> {
        let parts_bytes = self.parts.as_deref().map_or(0, size_of_val);
        self.run.make_room(self.characters.len() + text.len() + parts_bytes)?;
        self.run.scan(text.len())?;
        self.characters.push_str(text);
        self.parts.as_mut().map_or(Ok(()), |parts| part().map(|part| parts.push(part)))
    }

    fn finish(self) -> Value {
        match self.parts {
            Some(parts) => Text::composed(self.characters, parts).into(),
            None => self.characters.into(),
        }
    }
}

impl Run<'_> {
    pub(super) fn template(&self, pieces: &[Piece], locals: &Locals) -> Evaluated<Value> {
        let mut builder = Builder::new(self);
        for piece in pieces {
            match piece {
                Piece::Text(text) => builder.push(text, || Ok(text.as_operand()))?,
                Piece::Hole(hole) => {
                    let value = self.eval(hole, locals)?;
                    let shown = self.text_form(&value)?;
                    builder.push(&shown, || self.hole(&value, &shown).map(Part::Hole))?;
                }
            }
        }
        Ok(builder.finish())
    }

    fn hole(&self, value: &Value, shown: &Text) -> Evaluated<Hole> {
        Ok(match &value.0 {
            Kind::Scalar(Scalar::Text(text)) => text.as_hole(),
            Kind::Scalar(scalar) => Hole::Scalar(scalar.clone()),
            Kind::List(list) => {
                let items = list.iter(self).map(|item| Ok(item?.scalar().cloned()));
                Hole::Collection(shown.clone(), items.collect::<Evaluated<_>>()?)
            }
            _ => Hole::Collection(shown.clone(), None),
        })
    }

    pub fn concatenate(
        &self,
        texts: impl IntoIterator<Item = Evaluated<Text>>,
    ) -> Evaluated<Value> {
        let mut builder = Builder::new(self);
        for text in texts {
            let text = text?;
            builder.push(&text, || Ok(text.as_operand()))?;
        }
        Ok(builder.finish())
    }

    pub(super) fn text_form(&self, value: &Value) -> Evaluated<Text> {
        Ok(match &value.0 {
            Kind::Scalar(Scalar::Text(text)) => text.clone(),
            Kind::Scalar(scalar) => scalar.to_string().into(),
            _ => value.to_json(self)?.into(),
        })
    }
}

//! Taking a value as the type that the checker proved it to have.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::{Evaluated, Fault, Run};
use crate::value::{Encoding, Kind, List, Record, Scalar, Text, Value};

macro_rules! take {
    ($($name:ident -> $taken:ty, $wanted:literal: $pattern:pat => $result:expr;)*) => {$(
        pub(crate) fn $name(&self) -> Evaluated<$taken> {
            match &self.0 {
                $pattern => Ok($result),
                _ => Err(Fault::mistyped($wanted, self)),
            }
        }
    )*};
}

impl Value {
    take! {
        as_scalar -> &Scalar, "a single value": Kind::Scalar(scalar) => scalar;
        as_boolean -> bool, "a boolean": Kind::Scalar(Scalar::Boolean(truth)) => *truth;
        as_number -> Decimal, "a number": Kind::Scalar(Scalar::Number(number)) => *number;
        as_text -> &Text, "text": Kind::Scalar(Scalar::Text(text)) => text;
        as_list -> &List, "a list": Kind::List(list) => list;
        as_record -> &Record, "a record": Kind::Record(record) => record;
        as_encoding -> Encoding, "an encoding": Kind::Encoding(encoding) => *encoding;
    }

    /// Rounded down, and zero if negative.
    pub(crate) fn as_count(&self) -> Evaluated<usize> {
        Ok(self.as_number()?.max(Decimal::ZERO).floor().to_usize().unwrap_or(usize::MAX))
    }

    pub(crate) fn as_tuple<const N: usize>(&self) -> Evaluated<&[Self; N]> {
        let slots =
            if let Kind::Tuple(slots) = &self.0 { (***slots).try_into().ok() } else { None };
        slots.ok_or_else(|| Fault::mistyped("a tuple", self))
    }

    pub(crate) fn as_bytes(&self, run: &Run) -> Evaluated<Vec<u8>> {
        let byte = |item: Self| item.as_number()?.to_u8().ok_or_else(Fault::out_of_range);
        match self.as_list()? {
            List::Bytes(bytes) => run.allocate(bytes.0.len()).map(|()| bytes.0.clone()),
            list => list.iter(run).map(|item| byte(item?)).collect(),
        }
    }

    pub(crate) fn try_record(
        fields: impl Iterator<Item = Evaluated<(Scalar, Self)>>,
    ) -> Evaluated<Self> {
        fields.collect::<Evaluated<Vec<_>>>().map(Self::record)
    }
}

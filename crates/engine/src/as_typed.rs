//! Wraps a deserializer so that JSON reads as people type it: field names in any letter case, numbers and booleans
//! in quotes, and whole numbers such as `1e12`. Readers ignore unknown fields, so `SizeBytes` would otherwise be
//! dropped in silence.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor};

/// Wraps a deserializer, a seed or a sequence, and hands the wrapping down to what is inside.
pub(crate) struct AsTyped<T>(pub T);

#[derive(Clone, Copy)]
enum Wanted {
    Any,
    Integer,
    Boolean,
    Fields(&'static [&'static str]),
}

struct Expecting<T>(T, Wanted);

macro_rules! hand_down {
    ($($method:ident)* => $inner:ident $wanted:ident) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            self.0.$inner(Expecting(visitor, Wanted::$wanted))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for AsTyped<D> {
    type Error = D::Error;

    hand_down!(deserialize_i32 deserialize_i64 deserialize_u8 deserialize_u32 deserialize_u64 => deserialize_any Integer);
    hand_down!(deserialize_bool => deserialize_any Boolean);
    hand_down!(deserialize_option => deserialize_option Any);
    hand_down!(deserialize_any => deserialize_any Any);

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.0.deserialize_map(Expecting(visitor, Wanted::Fields(fields)))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.0.deserialize_enum(name, variants, visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_ignored_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i128 u16 u128 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq tuple
        tuple_struct map identifier
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Expecting<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.1 {
            Wanted::Integer => f.write_str("a whole number"),
            Wanted::Fields(_) => f.write_str("an object"),
            Wanted::Any | Wanted::Boolean => self.0.expecting(f),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<V::Value, E> {
        match (self.1, text.trim()) {
            (Wanted::Integer, number) => match (number.parse(), number.parse()) {
                (Ok(whole), _) => self.0.visit_i64(whole),
                (_, Ok(fraction)) => self.visit_f64(fraction),
                _ => Err(E::invalid_type(de::Unexpected::Str(text), &self)),
            },
            (Wanted::Boolean, word) if word.eq_ignore_ascii_case("true") => self.0.visit_bool(true),
            (Wanted::Boolean, word) if word.eq_ignore_ascii_case("false") => self.0.visit_bool(false),
            _ => self.0.visit_str(text),
        }
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<V::Value, E> {
        const EXACT_UP_TO: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        match self.1 {
            Wanted::Integer if number.fract() == 0.0 && number.abs() <= EXACT_UP_TO => self.0.visit_i64(number as i64),
            Wanted::Integer => Err(E::invalid_type(de::Unexpected::Float(number), &self)),
            _ => self.0.visit_f64(number),
        }
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<V::Value, E> {
        self.0.visit_bool(value)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<V::Value, E> {
        self.0.visit_i64(number)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<V::Value, E> {
        self.0.visit_u64(number)
    }

    fn visit_unit<E: de::Error>(self) -> Result<V::Value, E> {
        match self.1 {
            Wanted::Integer => Err(E::invalid_type(de::Unexpected::Unit, &self)),
            _ => self.0.visit_unit(),
        }
    }

    fn visit_none<E: de::Error>(self) -> Result<V::Value, E> {
        self.0.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        self.0.visit_some(AsTyped(inner))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<V::Value, A::Error> {
        self.0.visit_seq(AsTyped(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<V::Value, A::Error> {
        self.0.visit_map(Expecting(entries, self.1))
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for AsTyped<S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(AsTyped(input))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for AsTyped<A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_element_seed(AsTyped(seed))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Expecting<A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let Wanted::Fields(fields) = self.1 else { return self.0.next_key_seed(seed) };
        self.0.next_key_seed(FieldName(fields))?.map(|field| seed.deserialize(field.into_deserializer())).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(AsTyped(seed))
    }
}

/// Reads a key as the field that it spells, or as the empty name, which no struct has.
struct FieldName(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for FieldName {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_str(self)
    }
}

impl Visitor<'_> for FieldName {
    type Value = &'static str;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a field's name")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<Self::Value, E> {
        Ok(self.0.iter().find(|field| field.eq_ignore_ascii_case(key.trim())).unwrap_or(&""))
    }
}

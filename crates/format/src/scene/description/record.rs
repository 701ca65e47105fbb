//! The macros that declare a record and its fields, and the trait through which any record can be looked at.

use super::{Field, Schema, Value};

/// A value with named fields, seen without knowledge of its Rust type.
pub trait Record {
    /// Returns the schema of this value. For a light, that is the schema of its own kind.
    fn own_schema(&self) -> &'static Schema;

    /// Returns the value of one of the schema's fields.
    fn value(&self, field: &Field) -> Value<'_>;
}

/// Declares a struct whose fields are those of a scene file.
///
/// ```ignore
/// record! {
///     #[derive(Clone, Debug, PartialEq)]
///     pub struct Fog {
///         /// How much light is lost along one unit of distance.
///         #[read_with(values::finite)]
///         #[field(control(Control::Slider(0.0, 1.0)))]
///         pub density: f32 = 0.02,
///     }
/// }
/// ```
///
/// - The doc comment is the field's help in the editor and its row in the manual, so it is written for users.
/// - `read_with` names the function that reads and checks the value. Without it, the type's `Deserialize` does that.
/// - `field` lists options, each of which is a method of [`Field`].
/// - The value after `=` is the default.
///
/// A record that is written as one of several kinds, as in `Point(..)`, starts with a field `kind` of a `words!` type.
macro_rules! record {
    (
        $(#[$attribute:meta])*
        pub struct $Record:ident {
            $(pub kind: $Kind:ty,)?
            $(
                $(#[doc = $help:literal])+
                $(#[read_with($reader:expr)])?
                $(#[field($($option:ident $(($argument:expr))?),+ $(,)?)])?
                pub $field:ident: $Type:ty = $default:expr,
            )+
        }
    ) => {
        $(#[$attribute])*
        pub struct $Record {
            $(pub kind: $Kind,)?
            $($(#[doc = $help])+ pub $field: $Type,)+
        }

        // This block keeps the imports to itself.
        const _: () = {
            use std::sync::LazyLock;

            use serde::{Deserialize, Deserializer};
            use $crate::scene::description::{
                Field, FieldValue, ReadRecord, Record, Schema, Value, ValueType, first_of, read_record,
            };

            impl $Record {
                pub fn schema() -> &'static Schema {
                    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
                        let fields = vec![$(
                            Field::new::<$Type>(stringify!($field), &[$($help),+], &$default)
                                $($(.$option($($argument)?))+)?
                        ),+];
                        Schema::new::<$Record>(stringify!($Record), first_of!($(<$Kind>::WORDS,)? &[]), fields)
                    });
                    &SCHEMA
                }

                /// Returns whether two values are equal in all fields but those that are named.
                #[inline]
                pub fn equals_except(&self, other: &Self, ignored: &[&str]) -> bool {
                    $(<$Kind>::eq(&self.kind, &other.kind) &&)?
                    $((ignored.contains(&stringify!($field)) || self.$field == other.$field))&&+
                }
            }

            impl Default for $Record {
                fn default() -> Self {
                    Self { $(kind: <$Kind>::ALL[0],)? $($field: $default,)+ }
                }
            }

            impl Record for $Record {
                fn own_schema(&self) -> &'static Schema {
                    Self::schema() $(.of_kind(<$Kind>::word(self.kind)))?
                }

                fn value(&self, field: &Field) -> Value<'_> {
                    match field.name {
                        $(stringify!($field) => self.$field.to_value(),)+
                        _ => Value::Unset,
                    }
                }
            }

            impl FieldValue for $Record {
                fn value_type() -> ValueType {
                    ValueType::Record(Self::schema)
                }

                fn to_value(&self) -> Value<'_> {
                    Value::Record(self)
                }
            }

            impl ReadRecord for $Record {
                $(fn set_kind(&mut self, index: usize) {
                    self.kind = <$Kind>::ALL[index];
                })?

                fn read_field<'de, D: Deserializer<'de>>(&mut self, name: &str, value: D) -> Result<(), D::Error> {
                    match name {
                        $(stringify!($field) => self.$field = first_of!($($reader,)? <$Type>::deserialize)(value)?,)+
                        _ => unreachable!("`{name}` was found in the schema"),
                    }
                    Ok(())
                }
            }

            impl<'de> Deserialize<'de> for $Record {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    read_record(Self::schema(), deserializer)
                }
            }
        };
    };
}

/// Lets an enum be a field's type, written as the bare name of a variant. The compiler checks that all are listed.
macro_rules! words {
    ($Enum:ty: $($Variant:ident),+ $(,)?) => {
        impl $Enum {
            pub const WORDS: &[&str] = &[$(stringify!($Variant)),+];
            pub const ALL: [Self; Self::WORDS.len()] = [$(Self::$Variant),+];

            /// Returns the word by which a scene names this value.
            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$Variant => stringify!($Variant),)+
                }
            }
        }

        const _: () = {
            use $crate::scene::description::{FieldValue, Value, ValueType};

            impl FieldValue for $Enum {
                fn value_type() -> ValueType {
                    ValueType::Word(Self::WORDS)
                }

                fn to_value(&self) -> Value<'_> {
                    Value::Word(self.word())
                }
            }
        };
    };
}

/// Expands to its first argument. `record!` uses it to choose an optional part if that is there, and else a fallback.
macro_rules! first_of {
    ($first:expr $(, $fallback:expr)?) => {
        $first
    };
}

pub(crate) use {first_of, record, words};

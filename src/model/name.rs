//! Enums that are stored by name, in records that a newer release may have written.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An enum with a name for each value. [`named_enum`] defines one.
pub(crate) trait Named: Copy + PartialEq + 'static {
    const NAMES: &'static [&'static str];

    fn as_str(self) -> &'static str;

    fn from_name(name: &str) -> Option<Self>;
}

/// Defines an enum from a list of `Variant = "name"`.
macro_rules! named_enum {
    ($(#[$doc:meta])* enum $kind:ident { $($(#[$variant_doc:meta])* $variant:ident = $name:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $kind {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $kind {
            pub const ALL: &'static [$kind] = &[$($kind::$variant),*];

            pub const fn name(self) -> &'static str {
                match self {
                    $($kind::$variant => $name,)*
                }
            }
        }

        impl $crate::model::name::Named for $kind {
            const NAMES: &'static [&'static str] = &[$($name),*];

            fn as_str(self) -> &'static str {
                self.name()
            }

            fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.name() == name)
            }
        }

        impl std::fmt::Display for $kind {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.name())
            }
        }
    };
}
pub(crate) use named_enum;

/// A name in a record. One that this release does not know is kept, and written out again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Name<T> {
    Known(T),
    Other(String),
}

impl<T: Named> Name<T> {
    pub fn new(name: &str) -> Self {
        T::from_name(name).map_or_else(|| Name::Other(name.to_owned()), Name::Known)
    }

    pub fn known(&self) -> Option<T> {
        match self {
            Name::Known(value) => Some(*value),
            Name::Other(_) => None,
        }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Name::Known(value) => value.as_str(),
            Name::Other(name) => name,
        }
    }
}

impl<T> Default for Name<T> {
    fn default() -> Self {
        Name::Other(String::new())
    }
}

impl<T: Named> From<T> for Name<T> {
    fn from(value: T) -> Self {
        Name::Known(value)
    }
}

impl<T: Named> PartialEq<T> for Name<T> {
    fn eq(&self, value: &T) -> bool {
        self.known() == Some(*value)
    }
}

/// Alphabetical.
impl<T: Named + Eq> Ord for Name<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl<T: Named + Eq> PartialOrd for Name<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: Named> fmt::Display for Name<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl<T: Named> Serialize for Name<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de, T: Named> Deserialize<'de> for Name<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Name::new(&String::deserialize(deserializer)?))
    }
}

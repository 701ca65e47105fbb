//! The parts of the built-in material that are compiled only for the materials that use them.

use super::{PARAMETERS, Parameter};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lobe {
    Specular,
    Glossiness,
    Transmission,
    Volume,
    Dispersion,
    DiffuseTransmission,
    Clearcoat,
    Sheen,
    Iridescence,
    Anisotropy,
    Cutout,
}

/// What a parameter has to do with the lobes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Always,
    /// Any value but its default switches the lobe on.
    Switches(Lobe),
    Tunes(Lobe),
    /// A user who names it switches the lobe on. A mesh's own value does not.
    Asks(Lobe),
}

impl Part {
    pub fn lobe(self) -> Option<Lobe> {
        match self {
            Self::Always | Self::Asks(_) => None,
            Self::Switches(lobe) | Self::Tunes(lobe) => Some(lobe),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lobes(u16);

impl Lobes {
    pub const NONE: Self = Self(0);

    pub fn switched_by(parameters: impl IntoIterator<Item = Parameter>) -> Self {
        let bit =
            |parameter: Parameter| if let Part::Switches(lobe) = parameter.row().part { 1 << lobe as u16 } else { 0 };
        Self(parameters.into_iter().fold(0, |bits, parameter| bits | bit(parameter)))
    }

    /// Those that uniforms of these names switch on, whatever their values.
    pub fn named<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let lobes = |parameter: Parameter| match parameter.row().part {
            Part::Asks(lobe) => Self(1 << lobe as u16),
            _ => Self::switched_by([parameter]),
        };
        names.into_iter().filter_map(Parameter::named).fold(Self::default(), |all, parameter| all | lobes(parameter))
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn has(self, lobe: Lobe) -> bool {
        self.0 & 1 << lobe as u16 != 0
    }

    /// Whether that parameter does anything.
    pub fn use_of(self, parameter: Parameter) -> bool {
        parameter.row().part.lobe().is_none_or(|lobe| self.has(lobe))
    }

    /// Some come more than once.
    pub fn iter(self) -> impl Iterator<Item = Lobe> {
        PARAMETERS.iter().filter_map(|row| row.part.lobe()).filter(move |lobe| self.has(*lobe))
    }
}

impl std::ops::BitOr for Lobes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

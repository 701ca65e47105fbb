//! Lobes are the optional features of the built-in material. Each is compiled only for the materials that use it.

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

/// The part that a parameter plays in the lobes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// The parameter belongs to the base material, and to no lobe.
    Always,
    /// Any value other than the parameter's default switches the lobe on.
    Switches(Lobe),
    /// The parameter has an effect only while another one has switched the lobe on.
    Tunes(Lobe),
    /// The lobe is switched on if the user sets the parameter, but not by a value in the mesh file.
    Asks(Lobe),
}

impl Part {
    /// Returns the lobe without which the parameter has no effect.
    pub fn lobe(self) -> Option<Lobe> {
        match self {
            Self::Always | Self::Asks(_) => None,
            Self::Switches(lobe) | Self::Tunes(lobe) => Some(lobe),
        }
    }
}

/// A set of lobes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lobes(u16);

impl Lobes {
    pub const NONE: Self = Self(0);

    fn only(lobe: Lobe) -> Self {
        Self(1 << lobe as u16)
    }

    /// Returns the lobes that are on when these parameters differ from their defaults.
    pub fn switched_by(parameters: impl IntoIterator<Item = Parameter>) -> Self {
        let mut lobes = Self::NONE;
        for parameter in parameters {
            if let Part::Switches(lobe) = parameter.row().part {
                lobes = lobes | Self::only(lobe);
            }
        }
        lobes
    }

    /// Returns the lobes that are on when the user sets uniforms of these names, whatever their values.
    pub fn named<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut lobes = Self::NONE;
        for parameter in names.into_iter().filter_map(Parameter::named) {
            if let Part::Switches(lobe) | Part::Asks(lobe) = parameter.row().part {
                lobes = lobes | Self::only(lobe);
            }
        }
        lobes
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn has(self, lobe: Lobe) -> bool {
        self.0 & Self::only(lobe).0 != 0
    }

    /// Whether the parameter has an effect in a material with these lobes.
    pub fn use_of(self, parameter: Parameter) -> bool {
        parameter.row().part.lobe().is_none_or(|lobe| self.has(lobe))
    }

    /// Returns a lobe once for each of its parameters. `Cutout` has none, and is never returned.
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

//! Letting placements that differ only in the values of the built-in material share a draw.
//!
//! Placements have the same **style** if they set the same parameters, and their values call for the same program and
//! render state. Where a style has many different sets of values, those go into a table on the GPU, and each instance
//! says which row is its own.

use std::cell::OnceCell;
use std::rc::Rc;

use glam::Vec4;
use hotset_format::mesh::parameters::{PARAMETERS, Parameter};
use hotset_gpu::{BufferTexture, Gpu};
use hotset_scene::final_material::linear_value;
use hotset_scene::layout::{Layout, Setting, UniformsId};
use hotset_scene::model::Material;
use rustc_hash::FxHashMap;

use crate::execution::staleness::fingerprint;
use crate::shading::draw_state::SHADOWLESS_TRANSMISSION;
use crate::shading::features::Feature;

/// A table needs a further program, which pays only if it joins at least this many draws.
const FEWEST_SETS_FOR_A_TABLE: usize = 16;
/// The vertex stage hands a row on as outputs. With its other outputs, this many fill what OpenGL 3.3 promises.
const MOST_TEXELS_IN_A_ROW: usize = 8;
const FLOATS_PER_TEXEL: usize = 4;

/// What placements must have in common to be drawn with one state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SharedUniforms {
    /// Every value must be the same.
    All(UniformsId),
    /// The fingerprint of a style. The parameters' values come from the table.
    Style(u64),
}

/// The entries of `uniforms` and `materials` that some placements are drawn with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UniformSet {
    /// One of those placements.
    pub placement: u32,
    pub shared: SharedUniforms,
}

/// Returns the parameter that a setting gives a value to, and that value.
fn parameter_value(setting: &Setting) -> Option<(Parameter, Vec4)> {
    let parameter = Parameter::named(setting.name)?;
    Some((parameter, linear_value(parameter, setting.values).ok()?))
}

/// Returns a fingerprint of what some settings mean for programs, render state, passes and warnings.
///
/// It covers their names and sizes, and which side of a threshold a value is on, but not the values themselves.
pub fn kind_of(settings: &[Setting]) -> u64 {
    let mut kind = 0;
    for setting in settings {
        let value = parameter_value(setting);
        let thresholds = match value {
            Some((Parameter::BaseColour, colour)) => [colour.w < 1.0, false],
            Some((Parameter::Transmission, amount)) => [amount.x > 0.0, amount.x >= SHADOWLESS_TRANSMISSION],
            Some(_) => [false; 2],
            // An unsigned uniform refuses a negative number.
            None => [setting.values.iter().any(|&number| number < 0.0), false],
        };
        kind = fingerprint((kind, setting.material, setting.name, setting.values.len(), value.is_some(), thresholds));
    }
    kind
}

/// Returns the fingerprint of some settings' style. That is their kind, and the values that cannot go into the table.
fn style_of(settings: &[Setting]) -> u64 {
    let mut style = kind_of(settings);
    for setting in settings.iter().filter(|setting| parameter_value(setting).is_none()) {
        style = fingerprint((style, bytemuck::cast_slice::<f64, u64>(setting.values)));
    }
    style
}

/// One value of a row.
struct Column<'a> {
    setting: &'a Setting<'a>,
    parameter: Parameter,
    value: Vec4,
    /// The index of its first float in the row.
    offset: usize,
}

/// The values that some settings give to parameters, packed so that none lies in two texels.
struct Row<'a> {
    columns: Vec<Column<'a>>,
    texels: usize,
}

impl<'a> Row<'a> {
    fn of(settings: &'a [Setting<'a>]) -> Self {
        let mut columns = Vec::new();
        let mut end: usize = 0;
        for setting in settings {
            let Some((parameter, value)) = parameter_value(setting) else { continue };
            let offset = if parameter.size() > 1 { end.next_multiple_of(FLOATS_PER_TEXEL) } else { end };
            end = offset + parameter.size();
            columns.push(Column { setting, parameter, value, offset });
        }
        Self { columns, texels: end.div_ceil(FLOATS_PER_TEXEL) }
    }

    fn append_to(&self, floats: &mut Vec<f32>) {
        let start = floats.len();
        floats.resize(start + self.texels * FLOATS_PER_TEXEL, 0.0);
        for Column { parameter, value, offset, .. } in &self.columns {
            floats[start + offset..][..parameter.size()].copy_from_slice(&value.to_array()[..parameter.size()]);
        }
    }
}

/// Where in a row one material finds each of its parameters. It is the same for all rows of a style.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RowLayout {
    /// The index of each parameter's first float in the row, in the order of `PARAMETERS`.
    offsets: [Option<u8>; PARAMETERS.len()],
    texels: u8,
}

impl RowLayout {
    /// Returns `None` if none of the settings gives one of this material's parameters a value.
    pub fn new(settings: &[Setting], material: &Material) -> Option<Self> {
        let row = Row::of(settings);
        let mut offsets = [None; PARAMETERS.len()];
        for column in row.columns.iter().filter(|column| column.setting.reaches(material)) {
            offsets[column.parameter as usize] = Some(column.offset as u8);
        }
        offsets.iter().any(Option::is_some).then_some(Self { offsets, texels: row.texels as u8 })
    }

    pub fn features(&self) -> impl Iterator<Item = Feature> {
        let columns = PARAMETERS.iter().zip(self.offsets);
        let values = columns.filter_map(|(row, offset)| Some(Feature::PerInstance(row.parameter, offset?.into())));
        values.chain([Feature::InstanceValues(self.texels.into())])
    }
}

/// How the placements with one `UniformsId` are drawn.
#[derive(Clone, Copy)]
struct Entry {
    set: UniformSet,
    /// The first texel of its row in the table.
    first_texel: usize,
}

/// The uniforms of the placements in one block.
pub struct BlockUniforms {
    entries: FxHashMap<UniformsId, Entry>,
    /// The rows of the table, one after another.
    floats: Vec<f32>,
    table: OnceCell<Rc<BufferTexture>>,
}

impl BlockUniforms {
    /// Without `can_use_table`, placements share a state only if all their values are the same.
    pub fn new(layout: &Layout, placements: &[u32], can_use_table: bool) -> Self {
        let mut uniforms = Self { entries: FxHashMap::default(), floats: Vec::new(), table: OnceCell::new() };
        let mut distinct = Vec::new();
        for &placement in placements {
            let Some(id) = layout.placements[placement as usize].uniforms else { continue };
            uniforms.entries.entry(id).or_insert_with(|| {
                distinct.push((id, placement));
                Entry { set: UniformSet { placement, shared: SharedUniforms::All(id) }, first_texel: 0 }
            });
        }
        if can_use_table && distinct.len() >= FEWEST_SETS_FOR_A_TABLE {
            uniforms.fill_table(layout, &distinct);
        }
        uniforms
    }

    /// Gives rows to the styles that are worth it. `distinct` has each `UniformsId` with the first placement that has
    /// it.
    fn fill_table(&mut self, layout: &Layout, distinct: &[(UniformsId, u32)]) {
        let settings: Vec<_> = distinct.iter().map(|&(_, placement)| layout.settings(placement as usize)).collect();
        let mut members_by_style: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (index, settings) in settings.iter().enumerate() {
            members_by_style.entry(style_of(settings)).or_default().push(index);
        }
        for (style, members) in members_by_style {
            if members.len() < FEWEST_SETS_FOR_A_TABLE || Row::of(&settings[members[0]]).texels > MOST_TEXELS_IN_A_ROW {
                continue;
            }
            let (_, placement) = distinct[members[0]];
            let set = UniformSet { placement, shared: SharedUniforms::Style(style) };
            for index in members {
                let (id, _) = distinct[index];
                self.entries.insert(id, Entry { set, first_texel: self.floats.len() / FLOATS_PER_TEXEL });
                Row::of(&settings[index]).append_to(&mut self.floats);
            }
        }
    }

    pub fn set_of(&self, id: Option<UniformsId>) -> Option<UniformSet> {
        Some(self.entries[&id?].set)
    }

    pub fn has_table(&self) -> bool {
        !self.floats.is_empty()
    }

    /// Returns where a placement's row starts. It is a float because it travels in the instance's attributes.
    pub fn first_texel_of(&self, id: Option<UniformsId>) -> f32 {
        id.map_or(0.0, |id| self.entries[&id].first_texel as f32)
    }

    /// Returns the table, which the first call uploads.
    pub fn table(&self, gpu: &Gpu) -> Rc<BufferTexture> {
        self.table.get_or_init(|| Rc::new(BufferTexture::filled(gpu, &self.floats))).clone()
    }
}

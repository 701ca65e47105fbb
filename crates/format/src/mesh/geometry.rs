//! Vertices, and the indices that join them.

use glam::{Vec2, Vec3, Vec4};

use super::Bounds;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    #[default]
    Triangles,
    Lines,
    Points,
}

impl Topology {
    pub fn corners(self) -> usize {
        match self {
            Self::Triangles => 3,
            Self::Lines => 2,
            Self::Points => 1,
        }
    }
}

/// Offsets for each vertex. Any of the three may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Morph {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec3>,
}

/// The coefficients of a splat's spherical harmonics from degree 1 on, each as red, green and blue. The last byte is
/// their range in 32nds, and the others run over that with 128 as zero.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Harmonics([u8; 48]);

impl Harmonics {
    pub const DEGREE: usize = 3;

    pub fn new(coefficients: impl Iterator<Item = Vec3> + Clone) -> Self {
        let (coefficients, mut bytes) = (coefficients.take(15), [128; 48]);
        let largest = coefficients.clone().fold(0.0, |largest, own| own.abs().max_element().max(largest));
        bytes[47] = ((largest * 32.0).ceil() as u8).max(1);
        let steps = 127.0 * 32.0 / f32::from(bytes[47]);
        for (slot, coefficient) in bytes.as_chunks_mut().0.iter_mut().zip(coefficients) {
            *slot = (coefficient * steps + 128.5).to_array().map(|code| code as u8);
        }
        Self(bytes)
    }
}

/// Each attribute is empty or as long as `positions`, and every index is in range.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Geometry {
    pub topology: Topology,
    pub indices: Vec<u32>,
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec4>,
    /// v = 0 is an image's bottom row.
    pub uvs: [Vec<Vec2>; 2],
    pub colours: Vec<Vec4>,
    /// Vertex colours are sRGB in every format but glTF.
    pub linear_colours: bool,
    /// Sets of four joints and their weights.
    pub influences: Vec<Vec<([u16; 4], Vec4)>>,
    pub morphs: Vec<Morph>,
    /// Of points that are Gaussian splats: the diagonal, and then xy, xz and yz.
    pub covariances: Vec<[Vec3; 2]>,
    pub harmonics: Vec<Harmonics>,
    pub bounds: Bounds,
    /// The file had no normals for some or all of it.
    pub made_normals: bool,
    /// No two triangles share a vertex, and their normals follow their faces as they morph.
    pub is_faceted: bool,
}

impl Geometry {
    /// Checks what the fields promise, and measures the bounds of the vertices in use.
    pub fn checked(mut self) -> Result<Self, String> {
        let count = self.positions.len();
        let morphs =
            self.morphs.iter().flat_map(|morph| [morph.positions.len(), morph.normals.len(), morph.tangents.len()]);
        let lengths =
            [self.normals.len(), self.tangents.len(), self.uvs[0].len(), self.uvs[1].len(), self.colours.len()];
        let mut lengths = lengths.into_iter().chain(morphs).chain(self.influences.iter().map(Vec::len));
        if let Some(other) = lengths.find(|&length| length != 0 && length != count) {
            return Err(format!("an attribute has {other} values for {count} vertices"));
        }
        if let Some(index) = self.indices.iter().find(|&&index| index as usize >= count) {
            return Err(format!("index {index} is out of range for {count} vertices"));
        }
        if let Some(vertex) = self.positions.iter().position(|position| !position.is_finite()) {
            return Err(format!("the position of vertex {vertex} is NaN or infinite"));
        }
        let corners = self.topology.corners();
        self.indices.truncate(self.indices.len() / corners * corners);
        self.bounds = Bounds::around(self.used_positions());
        Ok(self)
    }

    pub fn used_positions(&self) -> impl Iterator<Item = Vec3> {
        self.indices.iter().map(|&index| self.positions[index as usize])
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        if self.topology == Topology::Triangles { self.indices.as_chunks().0 } else { &[] }
    }

    /// Triangles that follow each other and share an edge, as quads: the two corners of one side, then those of the
    /// opposite side in the same direction. A triangle with no partner has its last corner twice.
    pub fn quads(&self) -> Vec<[u32; 4]> {
        let (mut quads, mut triangles) = (Vec::new(), self.triangles().iter().peekable());
        while let Some(&[a, b, c]) = triangles.next() {
            let joined = triangles.peek().and_then(|next| {
                let turns = [[a, b, c], [b, c, a], [c, a, b]];
                let [first, second, third] =
                    turns.into_iter().find(|turn| next.contains(&turn[0]) && next.contains(&turn[2]))?;
                Some([first, second, *next.iter().find(|corner| ![a, b, c].contains(corner))?, third])
            });
            triangles.next_if(|_| joined.is_some());
            quads.push(joined.unwrap_or([a, b, c, c]));
        }
        quads
    }

    pub fn is_splats(&self) -> bool {
        !self.covariances.is_empty()
    }

    pub fn can_have_tangents(&self) -> bool {
        self.topology == Topology::Triangles && !self.uvs[0].is_empty()
    }

    /// Gives each corner its own value of a new attribute, splitting the vertices whose corners disagree.
    /// `of` is given a corner and its vertex. Returns the values by vertex.
    pub fn split_by<T: Copy + PartialEq + Default>(&mut self, of: impl Fn(usize, usize) -> T) -> Vec<T> {
        // Only the latest few copies of a vertex are tried, so that the hub of a huge fan stays cheap.
        const TRIED: usize = 16;
        let count = self.positions.len();
        let mut values = vec![T::default(); count];
        let mut latest: Vec<Option<u32>> = vec![None; count];
        let mut earlier: Vec<Option<u32>> = vec![None; count];
        let mut copied = Vec::new();
        for (corner, index) in self.indices.iter_mut().enumerate() {
            let (original, value) = (*index as usize, of(corner, *index as usize));
            let Some(last) = latest[original] else {
                (values[original], latest[original]) = (value, Some(*index));
                continue;
            };
            let mut copies = std::iter::successors(Some(last), |&copy| earlier[copy as usize]).take(TRIED);
            *index = copies.find(|&copy| values[copy as usize] == value).unwrap_or(values.len() as u32);
            if *index as usize == values.len() {
                values.push(value);
                earlier.push(Some(last));
                copied.push(original);
                latest[original] = Some(*index);
            }
        }
        self.append_copies(&copied);
        values
    }

    /// Copies of some of its vertices, with no indices yet.
    pub fn with_vertices(&self, vertices: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
            vertices.iter().filter_map(|&vertex| values.get(vertex as usize)).copied().collect()
        }
        let morph = |morph: &Morph| Morph {
            positions: pick(&morph.positions, vertices),
            normals: pick(&morph.normals, vertices),
            tangents: pick(&morph.tangents, vertices),
        };
        Self {
            indices: Vec::new(),
            positions: pick(&self.positions, vertices),
            normals: pick(&self.normals, vertices),
            tangents: pick(&self.tangents, vertices),
            uvs: self.uvs.each_ref().map(|uvs| pick(uvs, vertices)),
            colours: pick(&self.colours, vertices),
            influences: self.influences.iter().map(|set| pick(set, vertices)).collect(),
            morphs: self.morphs.iter().map(morph).collect(),
            covariances: pick(&self.covariances, vertices),
            harmonics: pick(&self.harmonics, vertices),
            ..*self
        }
    }

    /// Just the vertices that `indices` use, joined by them.
    pub fn part(&self, indices: &[u32]) -> Self {
        let (mut vertices, mut numbers) = (Vec::new(), rustc_hash::FxHashMap::default());
        let mut renumber = |index: u32| {
            *numbers.entry(index).or_insert_with(|| {
                vertices.push(index);
                vertices.len() as u32 - 1
            })
        };
        let indices = indices.iter().map(|&index| renumber(index)).collect();
        let part = Self { indices, ..self.with_vertices(&vertices) };
        Self { bounds: Bounds::around(part.positions.iter().copied()), ..part }
    }

    fn append_copies(&mut self, originals: &[usize]) {
        fn append<T: Copy>(values: &mut Vec<T>, originals: &[usize]) {
            if !values.is_empty() {
                values.reserve_exact(originals.len());
                originals.iter().for_each(|&original| values.push(values[original]));
            }
        }
        let morphs =
            self.morphs.iter_mut().flat_map(|morph| [&mut morph.positions, &mut morph.normals, &mut morph.tangents]);
        morphs.chain([&mut self.positions, &mut self.normals]).for_each(|values| append(values, originals));
        [&mut self.tangents, &mut self.colours].into_iter().for_each(|values| append(values, originals));
        self.uvs.iter_mut().for_each(|values| append(values, originals));
        self.influences.iter_mut().for_each(|values| append(values, originals));
    }
}

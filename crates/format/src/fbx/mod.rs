//! FBX, binary and text. The `ufbx` crate reads it, and works out its pivots, units and axes.

mod animation;
mod geometry;
mod materials;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DQuat, DVec3, Quat, Vec3};
use rayon::prelude::*;

use super::diagnostic::{Diagnostic, Report, Span};
use super::mesh::material::PbrMaterial;
use super::mesh::{FieldOfView, Mesh, Node, Pose, Primitive, Skin};
use super::skipped::Skipped;
use super::{limits, text};

const MOST_LEVELS: u32 = 1024;
const BINARY: &[u8] = b"Kaydara FBX Binary";
const CUT_SHORT: &str = "the file is cut short";

/// For what a file unpacks to.
fn memory_limit() -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts { memory_limit: limits::ASSET_BYTES as usize, ..Default::default() }
}

pub fn parse(bytes: &[u8], report: &mut Report) -> Result<Mesh, Diagnostic> {
    if let Some(cause) = (!bytes.starts_with(BINARY)).then(|| fault_in_text(bytes)).flatten() {
        return Err(report.failure(cause));
    }
    let options = ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        temp_allocator: memory_limit(),
        result_allocator: memory_limit(),
        node_depth_limit: MOST_LEVELS,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_camera_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        // Our nodes always take on their parent's scale.
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        scale_helper_name: "scale".into(),
        generate_missing_normals: true,
        normalize_normals: true,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        ..Default::default()
    };
    let scene = ufbx::load_memory(bytes, options).map_err(|error| report.failure(explain(&error)))?;
    // Names in a code page do no harm.
    for warning in scene.metadata.warnings.iter().filter(|warning| warning.type_ != ufbx::WarningType::BadUnicode) {
        report.warn(format!("the file is not quite valid: {}", warning.description));
    }
    Reader { scene: &scene, skipped: Skipped::default(), report }.mesh().map_err(|cause| report.failure(cause))
}

/// `ufbx` would read each of these as a whole file with little or nothing in it.
fn fault_in_text(bytes: &[u8]) -> Option<&'static str> {
    let padding = bytes.iter().rev().take_while(|byte| **byte == 0).count();
    if bytes.starts_with(b";") && memchr::memchr(0, &bytes[..bytes.len() - padding]).is_some() {
        text::stray_character("\0")
    } else if bytes.starts_with(b";") && text::has_only_carriage_returns(bytes) {
        Some(text::CARRIAGE_RETURNS)
    } else {
        has_open_braces(bytes).then_some(CUT_SHORT)
    }
}

fn has_open_braces(text: &[u8]) -> bool {
    let (mut open, mut rest) = (0i64, text);
    while let Some(at) = rest.iter().position(|byte| matches!(byte, b'{' | b'}' | b'"' | b';')) {
        let (sign, after) = (rest[at], &rest[at + 1..]);
        open += i64::from(sign == b'{') - i64::from(sign == b'}');
        let end = match sign {
            b'"' => memchr::memchr(b'"', after),
            b';' => memchr::memchr(b'\n', after),
            _ => None,
        };
        rest = end.map_or(after, |end| &after[end + 1..]);
    }
    open > 0
}

fn explain(error: &ufbx::Error) -> String {
    use ufbx::ErrorType::*;
    match error.type_ {
        TruncatedFile | EmptyFile => CUT_SHORT.to_owned(),
        MemoryLimit | OutOfMemory => limits::unpacks_too_far(),
        NodeDepthLimit => format!("its nodes are nested deeper than the limit of {MOST_LEVELS} levels"),
        Unknown => "the file is damaged, or is not FBX".to_owned(),
        _ => format!("not valid FBX: {}", error.description),
    }
}

struct Reader<'a> {
    scene: &'a ufbx::Scene,
    skipped: Skipped,
    report: &'a mut Report,
}

/// The file's nodes in our order.
struct Tree<'a> {
    /// Depth first, each with whether it shows.
    order: Vec<(&'a ufbx::Node, bool)>,
    /// For each of the file's nodes, where it is in `order`.
    positions: Vec<usize>,
}

impl<'a> Tree<'a> {
    fn new(scene: &'a ufbx::Scene) -> Self {
        let (mut tree, mut waiting) =
            (Self { order: Vec::new(), positions: vec![0; scene.nodes.len()] }, vec![(&*scene.root_node, true)]);
        while let Some((node, is_in_shown)) = waiting.pop() {
            // Before version 6, files call every node invisible.
            let is_shown = is_in_shown && (node.visible || scene.metadata.version < 6000);
            tree.positions[node.element.typed_id as usize] = tree.order.len();
            tree.order.push((node, is_shown));
            // The children of such a group are one thing in less and less detail.
            let is_shown = |index| is_shown && (index == 0 || node.attrib_type != ufbx::ElementType::LodGroup);
            waiting.extend(node.children.iter().enumerate().rev().map(|(index, child)| (&**child, is_shown(index))));
        }
        tree
    }

    fn position(&self, node: &ufbx::Node) -> usize {
        self.positions[node.element.typed_id as usize]
    }
}

impl Reader<'_> {
    fn skip(&mut self, kind: &str, name: &str) {
        let whole = Span::whole(&self.report.file);
        self.skipped.warn(kind, name, || whole, self.report);
    }

    fn mesh(mut self) -> Result<Mesh, String> {
        let (scene, tree) = (self.scene, Tree::new(self.scene));
        geometry::check_size(scene)?;
        let corners = Vec::from_iter(scene.meshes.iter().map(|mesh| geometry::parts(mesh)));
        let finish = |parts: Vec<_>| parts.into_par_iter().map(geometry::finish).collect::<Result<Vec<_>, _>>();
        let geometries = corners.into_par_iter().map(finish).collect::<Result<Vec<_>, _>>()?;
        let mut mesh = Mesh { materials: self.materials(), ..Mesh::default() };
        mesh.materials.push(PbrMaterial::plain());

        let mut parts = 0;
        for &(written, is_shown) in &tree.order {
            let mut node = self.node(written, &tree)?;
            match written.mesh.as_deref() {
                Some(own) if is_shown => {
                    let material = |part: usize| {
                        written.materials.get(part).map_or(scene.materials.len(), |used| used.element.typed_id as usize)
                    };
                    let own_parts = geometries[own.element.typed_id as usize]
                        .iter()
                        .enumerate()
                        .filter(|(_, part)| !part.indices.is_empty());
                    node.primitives =
                        own_parts.map(|(index, part)| Primitive::new(Arc::clone(part), material(index))).collect();
                    self.deform(&mut node, written, own, &tree, &mut mesh.skins);
                }
                Some(_) => _ = self.skipped.note("hidden node", &node.name),
                None => {}
            }
            parts += node.primitives.len() as u64;
            if parts > limits::PLACEMENTS {
                return Err(format!("the file places more than the limit of {} parts", limits::PLACEMENTS));
            }
            mesh.nodes.push(node);
        }
        mesh.clips = animation::clips(scene, &tree)?;
        Ok(Mesh { skipped: self.skipped, ..mesh })
    }

    /// Without its mesh.
    fn node(&mut self, written: &ufbx::Node, tree: &Tree) -> Result<Node, String> {
        use ufbx::ElementType::{Light, LineCurve, NurbsCurve, NurbsSurface, NurbsTrimSurface, ProceduralGeometry};
        let name = if written.is_root { "root" } else { &written.element.name };
        match written.attrib_type {
            Light => self.skip("light", name),
            NurbsSurface | NurbsTrimSurface | ProceduralGeometry => self.skip("surface", name),
            // These are mostly a rig's handles.
            LineCurve | NurbsCurve => _ = self.skipped.note("curve", name),
            _ => {}
        }
        let ufbx::Transform { translation, rotation, scale } = written.local_transform;
        let pose = Pose {
            translation: vector(translation),
            rotation: quaternion(rotation),
            scale: vector(scale),
            weights: Vec::new(),
        };
        if !(pose.translation.is_finite() && pose.rotation.is_finite() && pose.scale.is_finite()) {
            return Err(format!("the transform of `{name}` is not finite"));
        }
        let camera = written.camera.as_deref().and_then(|camera| match camera.projection_mode {
            ufbx::ProjectionMode::Perspective => Some(camera.field_of_view_deg.y as f32)
                .filter(|fov| *fov > 0.0 && *fov < 180.0)
                .map(FieldOfView::Degrees),
            ufbx::ProjectionMode::Orthographic => {
                let height = (camera.orthographic_size.y * self.scene.settings.unit_meters) as f32;
                (height.is_normal() && height > 0.0).then_some(FieldOfView::Height(height))
            }
        });
        let parent = written.parent.as_deref().map(|parent| tree.position(parent));
        Ok(Node { name: name.to_owned(), parent, pose, camera, ..Node::default() })
    }

    /// Gives a node its mesh's skin and blend shapes, and the transform that only its mesh has.
    fn deform(&mut self, node: &mut Node, written: &ufbx::Node, mesh: &ufbx::Mesh, tree: &Tree, skins: &mut Vec<Skin>) {
        match geometry::skin(mesh) {
            Some(skin) => {
                let bone =
                    |cluster: &ufbx::SkinCluster| cluster.bone_node.as_deref().map_or(0, |bone| tree.position(bone));
                node.skin = Some(skins.len());
                skins.push(Skin {
                    joints: skin
                        .clusters
                        .iter()
                        .map(|cluster| (bone(cluster), affine(&cluster.geometry_to_bone)))
                        .collect(),
                });
            }
            None if written.has_geometry_transform => node.instances = vec![affine(&written.geometry_to_node)],
            None => {}
        }
        for channel in geometry::blend_channels(mesh) {
            node.morph_names.push(channel.element.name.to_string());
            node.pose.weights.push(channel.weight as f32);
            if channel.keyframes.len() > 1 {
                self.skip("in-between shape of", &channel.element.name);
            }
        }
        for (has_it, kind) in [
            (mesh.skin_deformers.len() > 1, "second skin of"),
            (
                geometry::skin(mesh).is_some_and(|skin| skin.vertices.iter().any(|vertex| vertex.dq_weight > 0.0)),
                "dual quaternion skinning of",
            ),
            (
                mesh.subdivision_preview_levels > 0
                    && mesh.subdivision_display_mode as u8 > ufbx::SubdivisionDisplayMode::Hull as u8,
                "subdivision of",
            ),
            (!mesh.cache_deformers.is_empty(), "geometry cache of"),
            (mesh.num_line_faces + mesh.num_point_faces > 0, "loose edge or point in"),
        ] {
            if has_it {
                self.skip(kind, &node.name);
            }
        }
    }
}

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> Vec3 {
    DVec3::new(x, y, z).as_vec3()
}

fn quaternion(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> Quat {
    DQuat::from_xyzw(x, y, z, w).as_quat()
}

fn affine(m: &ufbx::Matrix) -> Affine3A {
    let columns = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    DAffine3::from_cols_array(&columns).as_affine3a()
}

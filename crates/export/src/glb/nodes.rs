//! The tree: placements, a copy of their mesh's nodes under each, lights and cameras.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use serde_json::{Value, json};

use super::animation::Placed;
use super::document::slot;
use super::{Writer, transform};
use crate::Progress;
use hotset_format::image::srgb_to_linear;
use hotset_format::limits;
use hotset_format::mesh::{Beam, FieldOfView, Light, Pose};
use hotset_format::scene::{self, staging};
use hotset_scene::camera::Camera;
use hotset_scene::layout;
use hotset_scene::lights::PlacedLight;
use hotset_scene::model::Model;

pub const LIGHTS: &str = "/extensions/KHR_lights_punctual/lights";
/// What a camera that is written by its position alone is framed for.
const USUAL_ASPECT: f32 = 16.0 / 9.0;
const MOST_NODES: usize = 4 * limits::PLACEMENTS as usize;

/// What a placement's copy of one of its mesh's nodes became.
#[derive(Clone, Default)]
pub struct Copy {
    pub node: usize,
    /// Those that have its mesh: itself, or one for each instance.
    pub holders: Vec<usize>,
    pub light: Option<usize>,
}

fn facing(position: Vec3, direction: Vec3) -> Pose {
    Pose {
        translation: position,
        rotation: Quat::from_rotation_arc(Vec3::NEG_Z, direction.normalize()),
        ..Pose::default()
    }
}

/// Those that it takes, their joints, and all above either.
fn needed_nodes(model: &Model) -> Vec<bool> {
    let mut needed = vec![false; model.mesh.nodes.len()];
    for &node in &model.nodes {
        let joints = model.mesh.nodes[node].skin.iter().flat_map(|&skin| &model.mesh.skins[skin].joints);
        joints.map(|(joint, _)| *joint).chain([node]).for_each(|node| needed[node] = true);
    }
    for node in (0..needed.len()).rev() {
        model.mesh.nodes[node].parent.into_iter().for_each(|parent| needed[parent] |= needed[node]);
    }
    needed
}

impl<'a> Writer<'a> {
    pub fn add_node(&mut self, parent: Option<usize>, node: Value) -> usize {
        let number = self.document.add("/nodes", node);
        if let Some(parent) = parent {
            match &mut self.document.get("/nodes", parent)["children"] {
                Value::Array(children) => children.push(number.into()),
                none => *none = json!([number]),
            }
        }
        number
    }

    /// Returns the node that has all of the matrix.
    fn add_matrix(&mut self, parent: usize, name: &str, matrix: &Affine3A) -> usize {
        let (pose, turn) = transform::split(matrix);
        let outer = self.add_node(Some(parent), transform::node(name, &pose));
        turn.map_or(outer, |rotation| {
            self.add_node(Some(outer), transform::node(name, &Pose { rotation, ..Pose::default() }))
        })
    }

    /// Returns the nodes at the top.
    pub fn add_scene(&mut self, progress: Progress) -> Result<Vec<usize>, String> {
        let (snapshot, mut roots) = (self.snapshot, Vec::new());
        let mut nodes: Vec<Option<usize>> = Vec::new();
        for (index, placement) in snapshot.layout.placements.iter().enumerate() {
            progress(index, snapshot.layout.placements.len());
            if self.document.count("/nodes") > MOST_NODES {
                return Err(format!(
                    "the scene would take more than the limit of {MOST_NODES} nodes; export it to a folder"
                ));
            }
            if placement.visible && placement.spec.fixed {
                self.leave_out(
                    snapshot.layout.span_of(index, "fixed"),
                    "what is `fixed` to the eye, so it is left out",
                );
            }
            let parent = placement.parent.and_then(|parent| nodes[parent as usize]);
            nodes.push((placement.visible && !placement.fixed).then(|| {
                roots.extend(parent.is_none().then(|| self.document.count("/nodes")));
                self.add_placement(index, parent)
            }));
        }
        for (host, _, written) in snapshot.written_lights() {
            let (placed, parent) = (PlacedLight::from(written), host.map(|host| nodes[host]));
            if parent != Some(None) {
                let node = self.add_node(
                    parent.flatten(),
                    transform::node(written.label(), &facing(placed.position, placed.direction)),
                );
                self.add_light(node, &placed.light);
                roots.extend(parent.is_none().then_some(node));
            }
        }
        roots.extend(self.add_sun());
        let own_camera = Some(snapshot.scene().camera).filter(|camera| camera.position.is_some());
        let views = snapshot.scene().views.0.iter().map(|(name, view)| (&name[..], *view));
        for (name, view) in own_camera.map(|camera| ("camera", camera)).into_iter().chain(views) {
            roots.push(self.add_view(name, &view));
        }
        Ok(roots)
    }

    fn add_placement(&mut self, index: usize, parent: Option<usize>) -> usize {
        let (snapshot, spec) = (self.snapshot, &self.snapshot.layout.placements[index].spec);
        let shift = if parent.is_none() { snapshot.shift } else { Vec3::ZERO };
        let translation = Vec3::from(snapshot.layout.local_at(index, 0.0).translation) - shift;
        let pose =
            Pose { translation, rotation: layout::rotation(spec.rotation), scale: spec.scale, ..Pose::default() };
        let node = self.add_node(parent, transform::node(&snapshot.layout.label(index), &pose));
        if spec.spin != Vec3::ZERO {
            self.motion.spinning.push((node, spec));
        }
        for (field, is_used, what) in [
            ("instances", spec.instances > 1, "`instances` that a shader places, so there is one"),
            ("depth", spec.depth == Some(false), "`depth: false`, so it is hidden by what is before it"),
        ] {
            if is_used {
                self.leave_out(snapshot.layout.span_of(index, field), what);
            }
        }
        if let Some(model) = snapshot.model_of(index).filter(|_| spec.instances > 0) {
            self.add_model(index, model, node);
        }
        node
    }

    fn add_model(&mut self, placement: usize, model: &'a Arc<Model>, parent: usize) {
        let (mesh, needed) = (&model.mesh, needed_nodes(model));
        let is_corrected = model.correction != Affine3A::IDENTITY;
        let root = if is_corrected { self.add_matrix(parent, "up and scale", &model.correction) } else { parent };
        let materials = self.materials_of(placement, model);
        let mut copies = vec![Copy::default(); mesh.nodes.len()];
        for (number, node) in mesh.nodes.iter().enumerate().filter(|(number, _)| needed[*number]) {
            let above = node.parent.map_or(root, |above| copies[above].node);
            let says_nothing =
                mesh.nodes.len() == 1 && node.name.is_empty() && node.pose == Pose::default() && mesh.clips.is_empty();
            copies[number].node = match &node.matrix {
                Some(matrix) => self.add_matrix(above, &node.name, matrix),
                None if says_nothing => above,
                None => self.add_node(Some(above), transform::node(&node.name, &node.pose)),
            };
        }
        let morphs = &self.snapshot.layout.placements[placement].spec.morphs;
        for &number in &model.nodes {
            let (node, own) = (&mesh.nodes[number], copies[number].node);
            node.camera.into_iter().for_each(|view| self.add_camera(own, view, [None; 2]));
            copies[number].light = node.light.map(|light| self.add_light(own, &light));
            if node.primitives.is_empty() {
                continue;
            }
            let (written, skin) = (self.mesh(model, number, &materials), self.skin(model, number, &copies));
            let weight = |(name, own): (&String, &f32)| morphs.get(name).map_or(*own, |given| given.0);
            let weights = Vec::from_iter(node.morph_names.iter().zip(&node.pose.weights).map(weight));
            let mut holders =
                Vec::from_iter(node.instances.iter().map(|instance| self.add_matrix(own, &node.name, instance)));
            holders.extend(node.instances.is_empty().then_some(own));
            for &holder in &holders {
                let holder = self.document.get("/nodes", holder);
                holder["mesh"] = written.into();
                skin.into_iter().for_each(|skin| holder["skin"] = skin.into());
                if !weights.is_empty() {
                    holder["weights"] = json!(weights);
                }
            }
            copies[number].holders = holders;
        }
        if !mesh.clips.is_empty() {
            let copies = copies.into_iter().zip(needed).map(|(copy, is_needed)| is_needed.then_some(copy)).collect();
            self.motion.placed.push(Placed { placement, model, copies, materials });
        }
    }

    /// Returns its number among the lights.
    fn add_light(&mut self, node: usize, light: &Light) -> usize {
        let (colour, brightest) = (light.colour.max(Vec3::ZERO), light.colour.max_element().max(1.0));
        let intensity = (light.intensity * brightest / Light::LUX).max(0.0);
        let mut written = json!({"type": "point", "color": (colour / brightest).to_array(), "intensity": intensity});
        match light.beam {
            Beam::Point => {}
            Beam::Parallel => written["type"] = "directional".into(),
            Beam::Spot { inner, outer } => {
                let outer = outer.clamp(1e-4, std::f32::consts::FRAC_PI_2.next_down());
                written["type"] = "spot".into();
                written["spot"] =
                    json!({"innerConeAngle": inner.clamp(0.0, outer.next_down()), "outerConeAngle": outer});
            }
        }
        light
            .range
            .filter(|_| light.beam != Beam::Parallel)
            .into_iter()
            .for_each(|range| written["range"] = range.into());
        let number = self.document.add(LIGHTS, written);
        *slot(self.document.get("/nodes", node), "/extensions/KHR_lights_punctual/light") = number.into();
        number
    }

    /// A mesh that is opened by itself has none of its own.
    fn add_sun(&mut self) -> Option<usize> {
        let (root, sun) = (&self.snapshot.root, self.snapshot.scene().sun);
        let is_written = root.translated_from.is_none() || sun != scene::Scene::default().sun;
        (is_written && sun.intensity > 0.0).then(|| {
            let node = self.add_node(None, transform::node("sun", &facing(Vec3::ZERO, -sun.direction)));
            let light = Light {
                beam: Beam::Parallel,
                colour: srgb_to_linear(sun.color),
                intensity: sun.intensity,
                range: None,
            };
            let number = self.add_light(node, &light);
            self.document.get(LIGHTS, number)["name"] = staging::SUN.into();
            node
        })
    }

    fn add_view(&mut self, name: &str, view: &scene::Camera) -> usize {
        let camera = Camera::new(view, self.snapshot.bounds, USUAL_ASPECT);
        let pose = Pose { translation: camera.position, rotation: camera.orientation, ..Pose::default() };
        let node = self.add_node(None, transform::node(name, &pose));
        self.add_camera(
            node,
            view.ortho.map_or(FieldOfView::Degrees(view.fov), FieldOfView::Height),
            [view.near, view.far],
        );
        node
    }

    fn add_camera(&mut self, node: usize, view: FieldOfView, [near, far]: [Option<f32>; 2]) {
        let radius = self.snapshot.bounds.or_unit().radius().max(1e-6);
        let near = near.unwrap_or(radius / 1000.0);
        let far = far.filter(|far| *far > near).unwrap_or(near + 1000.0 * radius.max(near));
        let camera = match view {
            FieldOfView::Degrees(degrees) => {
                json!({"type": "perspective", "perspective": {"yfov": degrees.to_radians(), "znear": near, "zfar": far}})
            }
            FieldOfView::Height(height) => {
                let (ymag, xmag) = (height / 2.0, height / 2.0 * USUAL_ASPECT);
                json!({"type": "orthographic", "orthographic": {"xmag": xmag, "ymag": ymag, "znear": near, "zfar": far}})
            }
        };
        self.document.get("/nodes", node)["camera"] = self.document.add("/cameras", camera).into();
    }
}

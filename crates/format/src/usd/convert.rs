//! A stage's prims as the nodes of a mesh.

use glam::{Quat, Vec3};
use rustc_hash::FxHashMap;

use super::geometry::{Shapes, Wanted};
use super::materials::Materials;
use super::package::Packages;
use super::skeleton::Rigs;
use super::stage::{Attribute, Prim, Stage};
use super::{shapes, transform};
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::limits;
use crate::mesh::{Channel, Clip, FieldOfView, Mesh, Node, Pose};

/// Prims that others refer to, and that are not in the picture themselves.
const PASSIVE: [&str; 10] = [
    "Material",
    "Shader",
    "NodeGraph",
    "GeomSubset",
    "SkelAnimation",
    "BlendShape",
    "RenderSettings",
    "RenderProduct",
    "RenderVar",
    "Backdrop",
];
const GROUPS: [&str; 5] = ["", "Xform", "Scope", "SkelRoot", "Skeleton"];
const MOST_LEVELS: usize = 256;

pub struct Converter<'a> {
    pub stage: &'a Stage,
    pub packages: &'a Packages,
    pub report: &'a mut Report,
    by_path: FxHashMap<&'a str, &'a Prim>,
    pub mesh: Mesh,
    /// Their times are time codes.
    pub channels: Vec<Channel>,
    pub materials: Materials<'a>,
    pub shapes: Shapes<'a>,
    pub rigs: Rigs<'a>,
    /// Of the mesh so far.
    pub parts: u64,
}

/// A prim, with all that is above it on the way that it was reached by.
#[derive(Clone, Copy)]
pub struct Lineage<'a, 'b> {
    pub prim: &'a Prim,
    pub node: usize,
    pub above: Option<&'b Lineage<'a, 'b>>,
    is_shown: bool,
}

impl<'a> Lineage<'a, '_> {
    /// From the prim itself upwards.
    pub fn prims(&self) -> impl Iterator<Item = &'a Prim> {
        std::iter::successors(Some(self), |lineage| lineage.above).map(|lineage| lineage.prim)
    }

    /// The nearest that has this relationship, with its first target.
    pub fn target(&self, name: &str) -> Option<&'a str> {
        self.prims().find_map(|prim| prim.targets(name).first()).map(String::as_str)
    }

    /// Its own, or a constant one from above. With the prim that has it.
    pub fn primvar(&self, name: &str) -> Option<(&'a Prim, &'a Attribute)> {
        let name = format!("primvars:{name}");
        self.prims().enumerate().find_map(|(level, prim)| {
            let found = prim.attributes.get(&name).filter(|found| found.value.is_some())?;
            (level == 0 || matches!(found.interpolation.as_deref(), None | Some("constant"))).then_some((prim, found))
        })
    }
}

pub fn convert(stage: &Stage, packages: &Packages, report: &mut Report) -> Result<Mesh, Diagnostic> {
    stage.warnings.iter().for_each(|warning| report.warn(warning));
    let (mesh, channels, materials, shapes, rigs) = Default::default();
    let by_path = stage.prims.iter().map(|prim| (&prim.path[..], prim)).collect();
    Converter { stage, packages, report, by_path, mesh, channels, materials, shapes, rigs, parts: 0 }
        .run()
        .map_err(|cause| report.failure(cause))
}

impl<'a> Converter<'a> {
    fn run(mut self) -> Result<Mesh, String> {
        let rotation =
            if self.stage.is_z_up { Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2) } else { Quat::IDENTITY };
        let pose = Pose { rotation, scale: Vec3::splat(self.stage.metres_per_unit as f32), ..Pose::default() };
        self.mesh.nodes.push(Node { name: "stage".to_owned(), pose, ..Node::default() });
        self.visit_children(&Lineage { prim: &self.stage.prims[0], node: 0, above: None, is_shown: true })?;
        self.bind_skins();
        self.finish_shapes();
        self.finish_materials();
        Ok(Mesh { clips: Vec::from_iter(clip(self.stage, self.channels)), ..self.mesh })
    }

    pub fn prim(&self, path: &str) -> Option<&'a Prim> {
        self.by_path.get(path).copied()
    }

    pub fn children(&self, prim: &'a Prim) -> impl Iterator<Item = &'a Prim> + use<'a> {
        let stage = self.stage;
        prim.children.iter().map(|&child| &stage.prims[child]).filter(|child| child.is_defined)
    }

    pub fn start(&self) -> f64 {
        self.stage.span.map_or(f64::MIN, |[start, _]| start)
    }

    pub fn skip(&mut self, kind: &str, name: &str) {
        let whole = Span::whole(&self.report.file);
        self.mesh.skipped.warn(kind, name, || whole, self.report);
    }

    pub fn check_room(&self) -> Result<(), String> {
        if self.parts.max(self.mesh.nodes.len() as u64) > limits::PLACEMENTS {
            return Err(format!("the file places more than the limit of {} parts", limits::PLACEMENTS));
        }
        Ok(())
    }

    fn visit_children(&mut self, lineage: &Lineage<'a, '_>) -> Result<(), String> {
        self.children(lineage.prim).try_for_each(|child| self.visit(child, lineage))
    }

    /// What is hidden stays as empty nodes, since a skeleton may be among it.
    pub fn visit(&mut self, prim: &'a Prim, above: &Lineage<'a, '_>) -> Result<(), String> {
        if PASSIVE.contains(&&prim.kind[..]) {
            return Ok(());
        } else if above.prims().count() > MOST_LEVELS {
            return Err(format!("`{}` is nested deeper than the limit of {MOST_LEVELS} levels", prim.path));
        }
        self.check_room()?;
        let is_hidden = prim.word("visibility") == Some("invisible")
            || !matches!(prim.word("purpose"), None | Some("default" | "render"));
        let lineage = Lineage {
            prim,
            node: self.add_node(prim, above.node)?,
            above: Some(above),
            is_shown: above.is_shown && !is_hidden,
        };
        if prim.kind == "Skeleton" {
            self.add_skeleton(&lineage);
        }
        if above.is_shown {
            self.skip_other_animation(prim);
        }
        match &prim.kind[..] {
            _ if is_hidden => drop(self.mesh.skipped.note("hidden prim", prim.name())),
            kind if !lineage.is_shown || GROUPS.contains(&kind) => {}
            "Camera" => self.mesh.nodes[lineage.node].camera = camera(prim, self.stage),
            "PointInstancer" => self.add_instances(&lineage)?,
            kind if matches!(kind, "Mesh" | "Points") || shapes::KINDS.contains(&kind) => self.add_shape(&lineage),
            kind => self.skip("prim type", kind),
        }
        // What is below an instancer shows only through it.
        if prim.kind == "PointInstancer" { Ok(()) } else { self.visit_children(&lineage) }
    }

    fn add_node(&mut self, prim: &Prim, parent: usize) -> Result<usize, String> {
        let parent = if prim.words("xformOpOrder").iter().any(|name| name == transform::RESET) { 0 } else { parent };
        let (mut node, number) =
            (Node { name: prim.name().to_owned(), parent: Some(parent), ..Node::default() }, self.mesh.nodes.len());
        if !transform::matrix(prim, self.start()).as_mat4().is_finite() {
            return Err(format!("the transform of `{}` is not finite", prim.path));
        }
        self.channels.extend(transform::place(&mut node, number, prim, self.start()));
        self.mesh.nodes.push(node);
        Ok(number)
    }

    fn skip_other_animation(&mut self, prim: &Prim) {
        for (name, attribute) in &prim.attributes {
            if attribute.is_animated && attribute.samples.is_empty() && !name.starts_with("extent") {
                self.skip("animation of", name);
            }
        }
    }

    /// One part for each subset that has a material, and one for the faces that are left.
    fn add_shape(&mut self, lineage: &Lineage<'a, '_>) {
        let has_faces =
            |subset: &&Prim| subset.kind == "GeomSubset" && matches!(subset.word("elementType"), None | Some("face"));
        let subsets =
            Vec::from_iter(self.children(lineage.prim).filter(has_faces).filter(|subset| binding(subset).is_some()));
        let deformation = self.deformation(lineage);
        for subset in subsets.iter().copied().map(Some).chain([None]) {
            let bound = Vec::from_iter(subset.into_iter().chain(lineage.prims()));
            let strongest = bound.iter().rfind(|prim| prim.binds_strongly).and_then(|prim| binding(prim));
            let (material, reads) =
                self.material(strongest.or_else(|| bound.iter().find_map(|prim| binding(prim))), lineage);
            let others = if subset.is_none() { subsets.clone() } else { Vec::new() };
            let wanted = Wanted::new(lineage, subset, others, &reads, deformation.clone());
            self.shapes.want(wanted, lineage.node, material);
            self.parts += 1;
        }
        if lineage
            .prims()
            .any(|prim| prim.relationships.keys().any(|name| name.starts_with("material:binding:collection")))
        {
            self.skip("material binding by", "collection");
        }
        if lineage.prim.kind == "Mesh" && lineage.prim.word("subdivisionScheme") != Some("none") {
            self.mesh.skipped.note("subdivision by", lineage.prim.word("subdivisionScheme").unwrap_or("catmullClark"));
        }
    }
}

fn binding(prim: &Prim) -> Option<&str> {
    let names = ["material:binding:preview", "material:binding", "material:binding:full"];
    names.iter().find_map(|name| prim.targets(name).first()).map(String::as_str)
}

/// Apertures are in tenths of a unit. The defaults are the schema's.
fn camera(prim: &Prim, stage: &Stage) -> Option<FieldOfView> {
    let aperture = prim.number("verticalAperture").unwrap_or(15.2908);
    if prim.word("projection") == Some("orthographic") {
        let height = (aperture / 10.0 * stage.metres_per_unit) as f32;
        return (height.is_normal() && height > 0.0).then_some(FieldOfView::Height(height));
    }
    let degrees = (2.0 * (aperture / 2.0 / prim.number("focalLength").unwrap_or(50.0)).atan()).to_degrees() as f32;
    (0.01..179.0).contains(&degrees).then_some(FieldOfView::Degrees(degrees))
}

fn clip(stage: &Stage, mut channels: Vec<Channel>) -> Option<Clip> {
    channels.retain(|channel| channel.width > 0 && channel.values.iter().all(|value| value.is_finite()));
    let times = || channels.iter().flat_map(|channel| &channel.times).copied();
    let own = [times().reduce(f32::min)?, times().reduce(f32::max)?];
    let ([start, end], rate) =
        (stage.span.map_or(own, |span| span.map(|code| code as f32)), stage.codes_per_second as f32);
    for time in channels.iter_mut().flat_map(|channel| &mut channel.times) {
        *time = (*time - start) / rate;
    }
    let duration = (end - start) / rate;
    duration.is_finite().then(|| Clip { name: "stage".to_owned(), duration, channels })
}

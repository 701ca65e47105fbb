//! Point instancers, whose prototypes become nodes with instances.

use glam::{Affine3A, Quat, Vec3, Vec4};
use rustc_hash::FxHashSet;

use super::convert::{Converter, Lineage};
use super::stage::Prim;

/// By prototype.
fn instances(prim: &Prim) -> Vec<Vec<Affine3A>> {
    let (positions, scales) = (prim.vectors::<3, Vec3>("positions"), prim.vectors::<3, Vec3>("scales"));
    let turns: Vec<[f32; 4]> =
        prim.vectors(if prim.value("orientationsf").is_some() { "orientationsf" } else { "orientations" });
    let (ids, invisible) = (prim.integers("ids"), FxHashSet::from_iter(prim.integers("invisibleIds")));
    let mut instances = vec![Vec::new(); prim.targets("prototypes").len()];
    for (at, (&prototype, &position)) in prim.integers("protoIndices").iter().zip(&positions).enumerate() {
        let turn = turns.get(at).map_or(Vec4::W, |&[w, x, y, z]| Vec4::new(x, y, z, w).normalize_or(Vec4::W));
        let scale = scales.get(at).copied().unwrap_or(Vec3::ONE);
        let matrix = Affine3A::from_scale_rotation_translation(scale, Quat::from_vec4(turn), position);
        let is_shown = matrix.is_finite() && !invisible.contains(ids.get(at).unwrap_or(&(at as i64)));
        if let Some(own) = instances.get_mut(prototype as usize).filter(|_| is_shown) {
            own.push(matrix);
        }
    }
    instances
}

impl<'a> Converter<'a> {
    pub fn add_instances(&mut self, lineage: &Lineage<'a, '_>) -> Result<(), String> {
        let prototypes = lineage.prim.targets("prototypes").iter().zip(instances(lineage.prim));
        for (path, instances) in prototypes.filter(|(_, instances)| !instances.is_empty()) {
            let Some(prototype) = self.prim(path) else {
                self.report.warn(format!("the prototype `{path}` of `{}` is not on the stage", lineage.prim.path));
                continue;
            };
            let (first, channels, parts) = (self.mesh.nodes.len(), self.channels.len(), self.parts);
            self.visit(prototype, lineage)?;
            self.parts = parts.saturating_add((self.parts - parts).saturating_mul(instances.len() as u64));
            self.check_room()?;
            if self.channels.drain(channels..).count() > 0 {
                self.skip("animation within the prototype", prototype.name());
            }
            self.repeat(first, &instances);
        }
        Ok(())
    }

    /// Instances go between the instancer and these nodes, so the nodes' own transforms move into their instances.
    fn repeat(&mut self, first: usize, instances: &[Affine3A]) {
        let mut within: Vec<Affine3A> = Vec::new();
        for (number, node) in self.mesh.nodes.iter_mut().enumerate().skip(first) {
            let above = node.parent.and_then(|parent| within.get(parent.checked_sub(first)?));
            let own = above.copied().unwrap_or_default() * node.local_matrix(&node.pose);
            if self.shapes.are_on(number) {
                let inner = if node.instances.is_empty() { &[Affine3A::IDENTITY] } else { &node.instances[..] };
                node.instances =
                    instances.iter().flat_map(|&outer| inner.iter().map(move |&inner| outer * own * inner)).collect();
            }
            (node.matrix, node.camera) = (Some(Affine3A::IDENTITY), None);
            within.push(own);
        }
    }
}

//! Small icons, drawn with lines so that they are sharp at any scale.

use egui::{Color32, Painter, Pos2, Stroke, vec2};
use hotset_format::scene::LightKind;

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Mesh,
    Node,
    Group,
    Scene,
    PointLight,
    SpotLight,
    AreaLight,
    View,
    Eye,
    ClosedEye,
    Folded,
    Unfolded,
}

impl Icon {
    pub fn of_light(kind: LightKind) -> Self {
        match kind {
            LightKind::Point => Self::PointLight,
            LightKind::Spot => Self::SpotLight,
            LightKind::Area => Self::AreaLight,
        }
    }

    /// Paints the icon so that it reaches `radius` from the centre. The shapes below run from -1 to 1, with y down.
    pub fn paint(self, painter: &Painter, centre: Pos2, radius: f32, colour: Color32) {
        let stroke = Stroke::new((radius / 6.0).clamp(1.0, 2.0), colour);
        let on_screen = |&[x, y]: &[f32; 2]| centre + vec2(x, y) * radius;
        let line = |points: &[[f32; 2]]| {
            painter.line(points.iter().map(on_screen).collect(), stroke);
        };
        let outline = |points: &[[f32; 2]]| {
            painter.add(egui::Shape::closed_line(points.iter().map(on_screen).collect(), stroke));
        };
        let dot = |point: [f32; 2], size: f32| {
            painter.circle_filled(on_screen(&point), size * radius, colour);
        };
        match self {
            Self::Mesh => {
                outline(&[[0.0, -1.0], [0.87, -0.5], [0.87, 0.5], [0.0, 1.0], [-0.87, 0.5], [-0.87, -0.5]]);
                line(&[[-0.87, -0.5], [0.0, 0.0], [0.87, -0.5]]);
                line(&[[0.0, 0.0], [0.0, 1.0]]);
            }
            Self::Node => outline(&[[0.0, -0.6], [0.65, 0.55], [-0.65, 0.55]]),
            Self::Group => {
                outline(&[[-0.9, -0.75], [-0.2, -0.75], [0.1, -0.4], [0.9, -0.4], [0.9, 0.75], [-0.9, 0.75]])
            }
            Self::Scene => {
                outline(&[[-0.9, -0.4], [0.4, -0.4], [0.4, 0.9], [-0.9, 0.9]]);
                line(&[[-0.4, -0.9], [0.9, -0.9], [0.9, 0.4]]);
            }
            Self::PointLight => {
                dot([0.0, 0.0], 0.4);
                for ray in 0..8 {
                    let (sine, cosine) = (ray as f32 * std::f32::consts::FRAC_PI_4).sin_cos();
                    line(&[[0.65 * cosine, 0.65 * sine], [cosine, sine]]);
                }
            }
            Self::SpotLight => {
                dot([0.0, -0.6], 0.35);
                for spread in [-0.8, 0.0, 0.8] {
                    line(&[[0.35 * spread, -0.05], [spread, 0.95]]);
                }
            }
            Self::AreaLight => {
                outline(&[[-0.6, -0.85], [0.95, -0.85], [0.6, -0.2], [-0.95, -0.2]]);
                for x in [-0.6, 0.0, 0.6] {
                    line(&[[x, 0.15], [x, 0.95]]);
                }
            }
            Self::View => {
                outline(&[[-0.95, -0.6], [0.35, -0.6], [0.35, 0.6], [-0.95, 0.6]]);
                line(&[[0.35, -0.15], [0.95, -0.5], [0.95, 0.5], [0.35, 0.15]]);
            }
            Self::Eye => {
                outline(&[
                    [-1.0, 0.0],
                    [-0.55, -0.45],
                    [0.0, -0.6],
                    [0.55, -0.45],
                    [1.0, 0.0],
                    [0.55, 0.45],
                    [0.0, 0.6],
                    [-0.55, 0.45],
                ]);
                dot([0.0, 0.0], 0.28);
            }
            Self::ClosedEye => line(&[[-1.0, 0.0], [-0.55, 0.4], [0.0, 0.55], [0.55, 0.4], [1.0, 0.0]]),
            Self::Folded => line(&[[-0.3, -0.6], [0.3, 0.0], [-0.3, 0.6]]),
            Self::Unfolded => line(&[[-0.6, -0.3], [0.0, 0.3], [0.6, -0.3]]),
        }
    }
}

//! The built-in includes that are meant for users' shaders, for the editor's help and for the manual.

/// An include that is meant for users' shaders.
pub struct PublicInclude {
    /// The name as it is written between angle brackets.
    pub name: &'static str,
    /// What the file offers, as Markdown for the editor's help and for the manual.
    pub help: &'static str,
}

pub const PUBLIC_INCLUDES: [PublicInclude; 7] = [
    PublicInclude { name: "hotset/material.glsl", help: "The whole built-in material." },
    PublicInclude {
        name: "hotset/pbr.glsl",
        help: "`shade(position, normal, linearColor, metallic, roughness[, occlusion])`, which is the built-in light on \
               a plain surface. Also `toScreen(light)` and `sunShadow(position, normal)`.",
    },
    PublicInclude {
        name: "hotset/lights.glsl",
        help: "`lightCount(position)` and `sampleLight(index, position, normal)`, which gives a light's `direction` and its \
               `color` and `linearColor`, with falloff and shadow. The sun is light 0.",
    },
    PublicInclude {
        name: "hotset/color.glsl",
        help: "`srgbToLinear`, `linearToSrgb`, `luminance`, `hsvToRgb` and `rgbToHsv`.",
    },
    PublicInclude { name: "hotset/tonemap.glsl", help: "`tonemapNeutral` and `tonemapReinhard`." },
    PublicInclude {
        name: "hotset/noise.glsl",
        help: "`cellNoise(p)`, `valueNoise(p)` and `fractalNoise(p, layers)`, for a vec2 or a vec3.",
    },
    PublicInclude { name: "hotset/depth.glsl", help: "`linearDepth(depth, Near, Far)`." },
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::glsl::library;

    #[test]
    fn the_manual_lists_the_public_includes_and_each_exists() {
        for include in PUBLIC_INCLUDES {
            assert!(library::includes().any(|name| name == include.name), "there is no <{}>", include.name);
        }
        let rows = PUBLIC_INCLUDES.map(|include| [format!("`<{}>`", include.name), include.help.to_owned()]);
        hotset_testing::assert_manual_table("includes", ["Include", "Has"], &rows);
    }
}

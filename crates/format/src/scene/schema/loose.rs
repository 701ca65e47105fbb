//! Fields that take several shapes, such as a name or a list of them. ron forgets a bare word's spelling when it is
//! asked for "any value", so these are read from their text.

use ron::value::RawValue;
use serde::de::{Deserialize, Deserializer, Error};

use super::expression::Expression;
use super::passes::{Clear, Drawn};
use super::state::{BlendFactor, Blending, Comparison, DepthTest};
use super::values::{Named, Numbers, whole};
use crate::model::{Blend, Cull, Depth};
use crate::scene::syntax::tokens::Tokens;
use crate::{glsl, limits, text};

type Raw = Box<RawValue>;

/// Without brackets, commas and quotes.
fn words(raw: &RawValue) -> Vec<&str> {
    let tokens = Tokens { text: raw.get_ron(), at: 0 };
    tokens.filter(|token| !"()[],".contains(token) && *token != "Some").map(|word| word.trim_matches('"')).collect()
}

fn choose<T: Copy, E: Error>(word: &str, choices: &[(&str, T)]) -> Result<T, E> {
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&word.replace('_', "")));
    chosen.map(|&(_, value)| value).ok_or_else(|| {
        let names = || choices.iter().map(|(name, _)| *name);
        let near = Some(text::suggestion(word, names())).filter(|near| !near.is_empty());
        let help = near.unwrap_or_else(|| format!("; expected one of {}", Vec::from_iter(names()).join(", ")));
        E::custom(format!("unknown name `{}`{help}", text::shorten(word)))
    })
}

fn names_in(raw: &RawValue) -> Option<Vec<String>> {
    raw.into_rust().ok().or_else(|| Some(vec![raw.into_rust().ok()?]))
}

pub fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    names_in(&Raw::deserialize(deserializer)?)
        .ok_or_else(|| Error::custom("expected a name in quotes, or a list of them"))
}

pub fn optional_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    names(deserializer).map(Some)
}

pub fn drawn<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Drawn>, D::Error> {
    let raw = Raw::deserialize(deserializer)?;
    match names_in(&raw) {
        Some(names) => Ok(Some(Drawn::Named(names))),
        None if words(&raw) == ["All"] => Ok(Some(Drawn::All)),
        None => Err(Error::custom("expected `All`, or a list of placements' names in quotes")),
    }
}

pub fn clear<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Clear>, D::Error> {
    let raw = Raw::deserialize(deserializer)?;
    if let Ok(clears) = raw.into_rust() {
        return Ok(Some(if clears { Clear::Yes } else { Clear::No }));
    } else if words(&raw) == ["Background"] {
        return Ok(Some(Clear::Background));
    }
    let colour = |Numbers(numbers)| match numbers[..] {
        [red, green, blue] => Some([red, green, blue, 1.0].map(|value| value as f32)),
        [red, green, blue, alpha] => Some([red, green, blue, alpha].map(|value| value as f32)),
        _ => None,
    };
    let written = raw.into_rust().map(|one| vec![one]).or_else(|_| raw.into_rust::<Vec<Numbers>>());
    let colours = written.ok().and_then(|all| all.into_iter().map(colour).collect::<Option<Vec<_>>>());
    let expected =
        || Error::custom("expected true, false, `Background`, a colour of 3 or 4 numbers, or a list of colours");
    colours.map(|colours| Some(Clear::Colours(colours))).ok_or_else(expected)
}

pub fn defines<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, String)>, D::Error> {
    let raw = Raw::deserialize(deserializer)?;
    let value = |raw: &RawValue| match &raw.into_rust().unwrap_or_else(|_| words(raw).join(" "))[..] {
        "true" | "" => "1".to_owned(),
        "false" => "0".to_owned(),
        other => other.to_owned(),
    };
    let with_value = |text: String| {
        let (name, value) = text.split_once(['=', ' ']).unwrap_or((&text, "1"));
        (name.to_owned(), value.to_owned())
    };
    let defines: Vec<(String, String)> = match (raw.into_rust::<Named<Raw>>(), names_in(&raw)) {
        (Ok(map), _) => map.0.into_iter().map(|(name, raw)| (name, value(&raw))).collect(),
        (_, Some(names)) => names.into_iter().map(with_value).collect(),
        _ => return Err(Error::custom("expected a map, such as {\"NAME\": 1}")),
    };
    match defines.iter().find(|(name, _)| !glsl::is_identifier(name)) {
        Some((name, _)) => Err(Error::custom(format!("`{}` is not a GLSL name", text::shorten(name)))),
        None => Ok(defines),
    }
}

pub fn blending<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Blending>, D::Error> {
    use BlendFactor::*;
    let modes =
        [("Off", Blend::Off), ("Alpha", Blend::Alpha), ("Add", Blend::Add)].map(|(name, mode)| (name, Ok(mode)));
    let factors = [
        ("Zero", Zero),
        ("One", One),
        ("SrcColor", SrcColor),
        ("OneMinusSrcColor", OneMinusSrcColor),
        ("DstColor", DstColor),
        ("OneMinusDstColor", OneMinusDstColor),
        ("SrcAlpha", SrcAlpha),
        ("OneMinusSrcAlpha", OneMinusSrcAlpha),
        ("DstAlpha", DstAlpha),
        ("OneMinusDstAlpha", OneMinusDstAlpha),
    ];
    let either = [&modes[..], &factors.map(|(name, factor)| (name, Err(factor)))].concat();
    let raw = Raw::deserialize(deserializer)?;
    let (mut words, mut all) = (words(&raw).into_iter(), Vec::new());
    while let Some(word) = words.next() {
        all.push(match choose(word, &either)? {
            Ok(mode) => Blending::Mode(mode),
            Err(source) => {
                let word = words.next().ok_or_else(|| Error::custom("factors come in pairs, such as (One, One)"))?;
                Blending::Factors(source, choose(word, &factors)?)
            }
        });
    }
    Ok(all)
}

pub fn cull<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Cull>, D::Error> {
    let choices = [("Back", Cull::Back), ("Front", Cull::Front), ("Off", Cull::Off), ("false", Cull::Off)];
    choose(&words(&Raw::deserialize(deserializer)?).join(" "), &choices).map(Some)
}

/// A mode, a comparison, or both as in `(Read, Greater)`.
pub fn depth_test<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<DepthTest>, D::Error> {
    use Comparison::*;
    let choices = [
        ("On", Ok(Depth::On)),
        ("Read", Ok(Depth::Read)),
        ("Off", Ok(Depth::Off)),
        ("true", Ok(Depth::On)),
        ("false", Ok(Depth::Off)),
        ("Less", Err(Less)),
        ("LessEqual", Err(LessEqual)),
        ("Equal", Err(Equal)),
        ("NotEqual", Err(NotEqual)),
        ("GreaterEqual", Err(GreaterEqual)),
        ("Greater", Err(Greater)),
        ("Always", Err(Always)),
    ];
    let mut test = DepthTest { depth: Depth::On, comparison: LessEqual };
    for word in words(&Raw::deserialize(deserializer)?) {
        match choose(word, &choices)? {
            Ok(depth) => test.depth = depth,
            Err(comparison) => test.comparison = comparison,
        }
    }
    Ok(Some(test))
}

/// One side or two, each a number or a formula in quotes.
pub fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<[Expression; 2]>, D::Error> {
    let side = |word: &&str| match text::number(word) {
        Ok(pixels) => whole(pixels, 1..=limits::IMAGE_SIDE).map(|pixels| Expression::Number(pixels.into())),
        Err(_) => Expression::parse(word).map_err(Error::custom),
    };
    match words(&Raw::deserialize(deserializer)?).iter().map(side).collect::<Result<Vec<_>, _>>()?[..] {
        [ref both] => Ok(Some([both.clone(), both.clone()])),
        [ref width, ref height] => Ok(Some([width.clone(), height.clone()])),
        _ => Err(Error::custom("expected a width and a height")),
    }
}

pub fn groups<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<[u32; 3]>, D::Error> {
    let (Numbers(numbers), mut groups) = (Numbers::deserialize(deserializer)?, [1; 3]);
    if !(1..=3).contains(&numbers.len()) {
        return Err(Error::custom(format!("expected 1 to 3 numbers, found {}", numbers.len())));
    }
    for (count, number) in groups.iter_mut().zip(numbers) {
        *count = whole(number, 1..=limits::GROUPS)?;
    }
    Ok(Some(groups))
}

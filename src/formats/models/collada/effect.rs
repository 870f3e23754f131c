//! COLLADA's common profile, with the extras that Max, Maya, Blender and SketchUp add to it.

use glam::{Affine2, Vec2, Vec3, Vec4};

use super::xml::{Element, Ids, child, descendant, list, text};
use crate::formats::models::Wrap;
use crate::formats::models::phong::{Map, Phong};

/// ITU-R BT.709.
const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

pub struct Effect<'a> {
    pub phong: Phong,
    /// The name by which an instance gives its textures their coordinates.
    pub texcoord: Option<&'a str>,
}

pub fn read<'a>(ids: &Ids<'a>, material: Element<'a>, is_from_blender: bool) -> Option<Effect<'a>> {
    let effect = ids.get("effect", child(material, "instance_effect")?.attribute("url")?)?;
    let profile = child(effect, "profile_COMMON")?;
    let value = |name, kind| list::<f32>(child(descendant(profile, name)?, kind)?).ok();
    let number = |name| value(name, "float")?.first().copied().filter(|number| number.is_finite());
    let colour = |name| {
        let given = value(name, "color")?;
        Some(Vec3::from(*given.first_chunk()?).extend(given.get(3).copied().unwrap_or(1.0))).filter(|c| c.is_finite())
    };
    let texture = |name| child(descendant(effect, name)?, "texture");
    let is_unlit = descendant(profile, "constant").is_some();
    let base = if is_unlit { "emission" } else { "diffuse" };
    let glow = (!is_unlit).then_some("emission");
    let mode = descendant(profile, "transparent").and_then(|transparent| transparent.attribute("opaque"));
    let maps = [texture(base), texture("transparent"), glow.and_then(texture), texture("bump"), None, None];
    let phong = Phong {
        diffuse: colour(base).map(Vec4::truncate),
        specular: colour("specular").map(Vec4::truncate),
        emissive: glow.and_then(colour).map(Vec4::truncate),
        shininess: number("shininess"),
        opacity: maps[1].is_none().then(|| opacity(mode, colour("transparent"), number("transparency"))),
        maps: maps.map(|texture| map(ids, effect, texture?)),
        is_from_blender,
        is_double_sided: is_double_sided(effect),
        is_unlit,
        ..Phong::default()
    };
    Some(Effect { phong, texcoord: texture(base).and_then(|texture| texture.attribute("texcoord")) })
}

pub fn is_double_sided(owner: Element) -> bool {
    descendant(owner, "double_sided").is_some_and(|flag| matches!(text(flag), "1" | "true"))
}

/// COLLADA 1.5, "Determining Transparency (Opacity)".
fn opacity(mode: Option<&str>, colour: Option<Vec4>, factor: Option<f32>) -> f32 {
    let (colour, factor) = (colour.unwrap_or(Vec4::ONE), factor.unwrap_or(1.0));
    let opacity = match mode {
        Some("RGB_ZERO") => 1.0 - colour.truncate().dot(LUMINANCE) * factor,
        Some("RGB_ONE") => colour.truncate().dot(LUMINANCE) * factor,
        Some("A_ZERO") => 1.0 - colour.w * factor,
        _ => colour.w * factor,
    };
    // Older exporters have the factor backwards, and none means a surface to be invisible.
    if opacity < 0.01 { 1.0 } else { opacity }
}

/// Version 1.4 goes from a sampler through a surface to an image, 1.5 skips the surface, and some tools skip both.
fn map(ids: &Ids, effect: Element, texture: Element) -> Option<Map> {
    let parameter =
        |sid: &str| effect.descendants().find(|at| at.has_tag_name("newparam") && at.attribute("sid") == Some(sid));
    let name = texture.attribute("texture")?;
    let sampler = parameter(name);
    let through_surface = || descendant(parameter(text(descendant(sampler?, "source")?))?, "init_from").map(text);
    let direct = || descendant(sampler?, "instance_image")?.attribute("url");
    let id = through_surface().or_else(direct).unwrap_or(name);
    let file = ids.get("image", id).and_then(|image| descendant(image, "ref").or(child(image, "init_from")));
    let wrap = ["wrap_s", "wrap_t"].map(|axis| match sampler.and_then(|sampler| descendant(sampler, axis)).map(text) {
        Some("MIRROR") => Wrap::Mirror,
        Some("CLAMP" | "BORDER") => Wrap::Clamp,
        _ => Wrap::Repeat,
    });
    let pair = |names: [&str; 2], default| {
        let number = |name| text(descendant(texture, name)?).parse().ok().filter(|value: &f32| value.is_finite());
        Vec2::from(names.map(|name| number(name).unwrap_or(default)))
    };
    let (scale, offset) = (pair(["repeatU", "repeatV"], 1.0), pair(["offsetU", "offsetV"], 0.0));
    let transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
    Some(Map { file: file.map_or(id, text).to_owned(), wrap, transform })
}

//! Finding things in a COLLADA document.

use std::collections::HashMap;
use std::str::FromStr;

use anyhow::{Context, Result};
use glam::{DAffine3, DMat4};
use percent_encoding::percent_decode_str;

use crate::formats::models::limits::EXPORT_AGAIN;

pub type Element<'a> = roxmltree::Node<'a, 'a>;

/// Elements by tag and id, since tools give an image, its effect and its material the same id.
pub struct Ids<'a>(HashMap<(&'a str, &'a str), Element<'a>>);

impl<'a> Ids<'a> {
    pub fn under(root: Element<'a>) -> Self {
        Self(root.descendants().filter_map(|at| Some(((at.tag_name().name(), at.attribute("id")?), at))).collect())
    }

    pub fn get(&self, tag: &str, url: &str) -> Option<Element<'a>> {
        let id = url.trim().trim_start_matches('#');
        let find = |id: &str| self.0.get(&(tag, id)).copied();
        find(id).or_else(|| find(&percent_decode_str(id).decode_utf8_lossy()))
    }

    /// The element that an attribute points to.
    pub fn follow(&self, from: Element, attribute: &str, tag: &str) -> Result<Element<'a>> {
        let url = from.attribute(attribute).unwrap_or_default();
        self.get(tag, url).with_context(|| damaged(from, &format!("names the {tag} {url:?}, which is not in the file")))
    }
}

pub fn children<'a>(parent: Element<'a>, tag: &str) -> impl Iterator<Item = Element<'a>> {
    parent.children().filter(move |child| child.has_tag_name(tag))
}

pub fn child<'a>(parent: Element<'a>, tag: &str) -> Option<Element<'a>> {
    children(parent, tag).next()
}

pub fn descendant<'a>(ancestor: Element<'a>, tag: &str) -> Option<Element<'a>> {
    ancestor.descendants().find(|element| element.has_tag_name(tag))
}

pub fn text(element: Element<'_>) -> &str {
    element.text().unwrap_or_default().trim()
}

pub fn attribute<T: FromStr>(element: Element, name: &str) -> Option<T> {
    element.attribute(name)?.trim().parse().ok()
}

pub fn list<T: FromStr>(element: Element) -> Result<Vec<T>> {
    let parse = |word: &str| {
        // Some tools write the decimal comma of their locale, and Windows spells NaN as `-1.#IND`.
        let respelled = || if word.contains('#') { "NaN".to_owned() } else { word.replace(',', ".") };
        let value = word.parse().ok().or_else(|| respelled().parse().ok());
        value.with_context(|| damaged(element, &format!("holds {word:.20}, which is not a valid number there")))
    };
    text(element).split_ascii_whitespace().map(parse).collect()
}

pub fn array<const N: usize>(element: Element) -> Result<[f64; N]> {
    list(element)?.first_chunk().copied().with_context(|| damaged(element, &format!("needs {N} numbers")))
}

pub fn affine(rows: [f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&rows).transpose())
}

pub fn damaged(element: Element, fault: &str) -> String {
    let line = element.document().text_pos_at(element.range().start).row;
    format!("line {line}: <{}> {fault}; {EXPORT_AGAIN}", element.tag_name().name())
}

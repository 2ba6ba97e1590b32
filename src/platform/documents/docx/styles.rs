//! What a paragraph is for, which Word spreads over the paragraph, its styles and the definitions of lists.

use std::collections::HashMap;

use crate::platform::documents::xml::Element;

/// Styles may be based on each other in a circle.
const MAX_INHERITANCE: usize = 10;
/// Of outlines and of lists. The outline level after the last means body text.
const LEVELS: usize = 9;

pub enum Role {
    Body,
    Code,
    /// A line of the table of contents.
    Contents,
    Heading(usize),
    Item {
        list: String,
        depth: usize,
        first_number: Option<usize>,
    },
}

type ById<'a> = HashMap<String, &'a Element<'a>>;

pub struct Styles<'a> {
    styles: ById<'a>,
    lists: ById<'a>,
    list_kinds: ById<'a>,
}

impl<'a> Styles<'a> {
    pub fn new(styles: Option<&'a Element<'a>>, numbering: Option<&'a Element<'a>>) -> Self {
        let by_id = |root: Option<&'a Element<'a>>, name: &'static str, id: &str| {
            let elements = root.into_iter().flat_map(|root| root.all(name));
            elements.filter_map(|element| Some((element.attribute(id)?, element))).collect()
        };
        Self {
            styles: by_id(styles, "style", "styleId"),
            lists: by_id(numbering, "num", "numId"),
            list_kinds: by_id(numbering, "abstractNum", "abstractNumId"),
        }
    }

    pub fn role(&self, paragraph: &Element) -> Role {
        let style = |id: Option<String>| self.styles.get(&id?).copied();
        let id = value(paragraph, &["pPr", "pStyle"]);
        let styles = std::iter::successors(style(id.clone()), |last| style(value(last, &["basedOn"])));
        let styles: Vec<_> = styles.take(MAX_INHERITANCE).collect();
        let setting = |path: &[&str]| {
            value(paragraph, path).or_else(|| styles.iter().find_map(|style| value(style, path)))
        };
        let level = |path: &[&str]| setting(path)?.parse().ok().filter(|level| *level < LEVELS);
        // Built-in styles have English names in every language, though not English ids.
        let name = setting(&["name"]).or(id).unwrap_or_default().to_lowercase().replace(' ', "");
        let named_level = name.strip_prefix("heading").and_then(|level| level.parse().ok());
        if let Some(level) = named_level.or(level(&["pPr", "outlineLvl"]).map(|level: usize| level + 1)) {
            return Role::Heading(level);
        }
        match (name.as_str(), setting(&["pPr", "numPr", "numId"])) {
            ("title", _) => Role::Heading(1),
            ("sourcecode" | "htmlpreformatted", _) => Role::Code,
            _ if name.starts_with("toc") => Role::Contents,
            (_, Some(list)) if list != "0" => {
                let depth = level(&["pPr", "numPr", "ilvl"]).unwrap_or(0);
                Role::Item { first_number: self.first_number(&list, depth), list, depth }
            }
            _ => Role::Body,
        }
    }

    fn first_number(&self, list: &str, depth: usize) -> Option<usize> {
        let kind = self.list_kinds.get(&value(self.lists.get(list)?, &["abstractNumId"])?)?;
        let level = kind.all("lvl").nth(depth)?;
        let is_numbered = !matches!(value(level, &["numFmt"])?.as_str(), "bullet" | "none");
        is_numbered.then(|| value(level, &["start"]).and_then(|start| start.parse().ok()).unwrap_or(1))
    }
}

pub fn value(element: &Element, path: &[&str]) -> Option<String> {
    element.at(path)?.attribute("val")
}

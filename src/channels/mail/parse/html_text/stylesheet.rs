//! The CSS that can hide an element: its `style` attribute, and the rules for its tag, classes and id.

use std::collections::HashMap;

use super::Attributes;

/// Longer values are images, of which the start says enough.
const MAX_VALUE_BYTES: usize = 100;
/// Only these are kept, which bounds the work for each element however many rules there are.
const PROPERTIES: &str = "display visibility opacity mso-hide transform font-size color background-color \
    background-image background-clip overflow overflow-x overflow-y height max-height min-height width max-width \
    min-width clip position left right top text-indent margin-left margin-top";
/// What a property is taken to be when a rule may or may not apply. It never hides anything.
const UNKNOWN: &str = "unknown";

#[derive(Default)]
pub struct Stylesheet(HashMap<String, Declarations>);

#[derive(Default)]
pub struct Declarations(HashMap<&'static str, (Rank, String)>);

/// Of two declarations, the greater wins.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Rank {
    is_important: bool,
    specificity: usize,
    order: usize,
}

impl Stylesheet {
    /// Rules under `@media` and the like hold for some readers only, and are passed over.
    pub fn of(html: &str) -> Self {
        let css = without_comments(&style_elements(&html.to_lowercase()));
        let (mut sheet, mut depth, mut from, mut selectors) = (Self::default(), 0_usize, 0, "");
        for (place, brace) in css.match_indices(['{', '}']) {
            let before = &css[from..place];
            match (brace, depth) {
                ("{", 0) => selectors = before.rsplit(';').next().unwrap_or_default().trim(),
                ("}", 1) if !selectors.starts_with('@') => sheet.add(selectors, before, place),
                _ => {}
            }
            (depth, from) = (if brace == "{" { depth + 1 } else { depth.saturating_sub(1) }, place + 1);
        }
        sheet
    }

    pub fn declarations(&self, tag: &str, attributes: &Attributes) -> Declarations {
        let attribute = |name| attributes.get(name).map(|value| value.to_lowercase()).unwrap_or_default();
        let mut found = Declarations::parse(&without_comments(&attribute("style")), usize::MAX);
        let (classes, id) = (attribute("class"), attribute("id"));
        let names = classes.split_whitespace().map(|class| format!(".{class}")).chain([format!("#{id}")]);
        // Cut short, since it is copied for every class.
        let tag = &tag[..tag.floor_char_boundary(MAX_VALUE_BYTES)];
        let selectors =
            names.flat_map(|name| [format!("{tag}{name}"), name]).chain([tag, "*"].map(str::to_owned));
        for (property, (rank, value)) in selectors.filter_map(|it| self.0.get(&it)).flat_map(|rule| &rule.0) {
            found.set(property, *rank, value);
        }
        found
    }

    fn add(&mut self, selectors: &str, block: &str, order: usize) {
        let declarations = Declarations::parse(block, 0);
        for selector in selectors.split(',').map(str::trim) {
            let specificity = 100 * selector.matches('#').count()
                + 10 * selector.matches('.').count()
                + usize::from(selector.starts_with(char::is_alphabetic));
            // We do not follow `.wide p` or `.a.b`, but such a rule may be what makes a text legible.
            let last = selector.rsplit([' ', '>', '+', '~', '\n']).next().unwrap_or_default();
            let target = if last.matches(['.', '#']).count() > 1 {
                &last[last.rfind(['.', '#']).unwrap_or(0)..]
            } else {
                last
            };
            let rule = self.0.entry(target.to_owned()).or_default();
            for (property, (rank, value)) in &declarations.0 {
                let rank = Rank { specificity, order, ..*rank };
                if target == selector {
                    rule.set(property, rank, value);
                } else if !matches!(&**value, "none" | "hidden" | "0") {
                    rule.set(property, rank, UNKNOWN);
                }
            }
        }
    }
}

impl Declarations {
    pub fn get(&self, property: &str) -> Option<&str> {
        self.0.get(property).map(|(_, value)| value.as_str())
    }

    fn parse(block: &str, specificity: usize) -> Self {
        let mut parsed = Self::default();
        for (name, value) in block.split(';').filter_map(|declaration| declaration.split_once(':')) {
            let rank = Rank { is_important: value.contains('!'), specificity, order: 0 };
            let value = value.split('!').next().unwrap_or_default().trim();
            let (name, value) = match name.trim().trim_start_matches("-webkit-") {
                "background" => ("background-color", value),
                "font" => ("font-size", size_in_font(value)),
                name => (name, value),
            };
            if let Some(property) = PROPERTIES.split(' ').find(|property| *property == name) {
                parsed.set(property, rank, &value[..value.floor_char_boundary(MAX_VALUE_BYTES)]);
            }
        }
        parsed
    }

    fn set(&mut self, property: &'static str, rank: Rank, value: &str) {
        if self.0.get(property).is_none_or(|(held, _)| *held <= rank) {
            self.0.insert(property, (rank, value.to_owned()));
        }
    }
}

/// In `font: 700 12px/1.5 serif`, a number without a unit is the weight.
fn size_in_font(font: &str) -> &str {
    let mut words = font.split_whitespace().filter_map(|word| word.split('/').next());
    let is_size =
        |word: &&str| word.starts_with(|c: char| c.is_ascii_digit() || c == '.') && !word.ends_with("00");
    words.find(is_size).unwrap_or(font)
}

/// What the `<style>` elements for screens hold. One inside a comment is for Outlook alone.
fn style_elements(html: &str) -> String {
    let (mut css, mut rest) = (String::new(), html);
    while let Some((_, tag)) = rest.split_once('<') {
        rest = if tag.starts_with("!--") {
            tag.split_once("-->").map_or("", |(_, after)| after)
        } else if tag.starts_with("style") {
            let (element, after) = tag.split_once("</style").unwrap_or_default();
            let (start_tag, rules) = element.split_once('>').unwrap_or_default();
            let is_conditional = start_tag.contains("print") || start_tag.contains('(');
            css.extend((!is_conditional).then(|| rules.replace("<!--", "").replace("-->", "")));
            after
        } else {
            tag
        };
    }
    css
}

fn without_comments(css: &str) -> String {
    let (mut kept, mut rest) = (String::new(), css);
    while let Some((before, comment)) = rest.split_once("/*") {
        kept.push_str(before);
        rest = comment.split_once("*/").map_or("", |(_, after)| after);
    }
    kept + rest
}

//! Whether an element's text can be seen, by its own style and what it inherits. In doubt it can.

use super::Attributes;
use super::colour::{Colour, MIN_OPACITY, share};
use super::stylesheet::Declarations;

const USUAL_FONT_PIXELS: f32 = 16.0;
const MIN_FONT_PIXELS: f32 = 3.0;
const MAX_CLIPPED_PIXELS: f32 = 1.0;
const OFF_SCREEN_PIXELS: f32 = 900.0;
const QUOTE_NAMES: [&str; 5] = ["gmail_quote", "yahoo_quoted", "protonmail_quote", "zmail_extra", "cite"];

#[derive(Clone, Copy)]
pub struct Look {
    /// In a quote that is not displayed, which is how some clients fold history.
    pub is_collapsed: bool,
    /// Nothing inside can undo this, whereas all that follows can be set again.
    is_removed: bool,
    is_visible: bool,
    font_pixels: f32,
    colour: Colour,
    background: Colour,
}

/// What one element sets.
pub struct Style {
    collapses: bool,
    removes: bool,
    is_visible: Option<bool>,
    font_size: Option<Length>,
    colour: Option<Colour>,
    background: Option<Colour>,
}

#[derive(Clone, Copy)]
enum Length {
    Pixels(f32),
    Times(f32),
}

impl Default for Look {
    fn default() -> Self {
        Self {
            is_collapsed: false,
            is_removed: false,
            is_visible: true,
            font_pixels: USUAL_FONT_PIXELS,
            colour: Colour::Unknown,
            background: Colour::WHITE,
        }
    }
}

impl Look {
    pub fn is_drawn(self) -> bool {
        !self.is_removed && self.is_visible
    }

    pub fn is_legible(self) -> bool {
        self.font_pixels >= MIN_FONT_PIXELS && self.colour.stands_out_from(self.background)
    }

    pub fn with(self, style: &Style) -> Self {
        Self {
            is_collapsed: self.is_collapsed || style.collapses,
            is_removed: self.is_removed || style.removes,
            is_visible: style.is_visible.unwrap_or(self.is_visible),
            font_pixels: style.font_size.map_or(self.font_pixels, |size| size.pixels(self.font_pixels)),
            colour: style.colour.unwrap_or(self.colour),
            background: style.background.unwrap_or(self.background),
        }
    }
}

impl Style {
    pub fn of(tag: &str, attributes: &Attributes, css: &Declarations) -> Self {
        let own = |property| css.get(property).filter(|value| !matches!(*value, "inherit" | "unset"));
        let attribute = |name| attributes.get(name).map(|value| Colour::parse(&value.to_lowercase()));
        let is_undisplayed = css
            .get("display")
            .map_or(attributes.contains_key("hidden") || tag == "template", |it| it == "none");
        let mut names = ["class", "type"].into_iter().flat_map(|name| attributes.get(name));
        let collapses =
            is_undisplayed && names.any(|it| it.split(' ').any(|name| QUOTE_NAMES.contains(&name)));
        let has_image =
            attributes.contains_key("background") || own("background-image").is_some_and(|it| it != "none");
        let background = own("background-color").map(Colour::parse).or(attribute("bgcolor"));
        let colour = match tag {
            // The background shows through the letters.
            _ if own("background-clip") == Some("text") => Some(Colour::Unknown),
            _ if let Some(value) = own("color") => (value != "currentcolor").then(|| Colour::parse(value)),
            "a" if attributes.contains_key("href") && css.get("color").is_none() => Some(Colour::Unknown),
            "font" => attribute("color"),
            "body" => attribute("text"),
            _ => None,
        };
        // In mail without a doctype, a table does not inherit the size.
        let usual = Length::Pixels(USUAL_FONT_PIXELS);
        let font_size = own("font-size").map(|size| Length::parse(size).unwrap_or(usual));
        let is_resized = tag == "table" || (tag == "font" && attributes.contains_key("size"));
        Self {
            collapses,
            removes: (is_undisplayed && !collapses)
                || is_faded(css)
                || is_clipped(tag, css)
                || is_off_screen(css),
            is_visible: own("visibility").map(|value| !matches!(value, "hidden" | "collapse")),
            font_size: font_size.or(is_resized.then_some(usual)),
            colour,
            background: has_image
                .then_some(Colour::Unknown)
                .or(background)
                .filter(|it| *it != Colour::Transparent),
        }
    }
}

fn is_faded(css: &Declarations) -> bool {
    css.get("opacity").and_then(|value| share(value, 1.0)).is_some_and(|opacity| opacity < MIN_OPACITY)
        || css.get("mso-hide") == Some("all")
        || css.get("transform").is_some_and(|value| value.contains("scale(0)"))
}

fn is_clipped(tag: &str, css: &Declarations) -> bool {
    let is_tiny = |pixels: f32| pixels <= MAX_CLIPPED_PIXELS;
    let is_cut = |overflow, sizes: [&str; 2], least| {
        matches!(css.get(overflow).or(css.get("overflow")), Some("hidden" | "clip"))
            && sizes.into_iter().filter_map(|size| pixels(css.get(size)?)).any(is_tiny)
            && css.get(least).and_then(pixels).is_none_or(is_tiny)
    };
    let corners = css.get("clip").and_then(|clip| clip.strip_prefix("rect(")?.strip_suffix(')'));
    // Tables grow to fit their text, whatever size they are given.
    !matches!(tag, "table" | "tr" | "td" | "th")
        && (is_cut("overflow-y", ["height", "max-height"], "min-height")
            || is_cut("overflow-x", ["width", "max-width"], "min-width"))
        || corners.is_some_and(|it| {
            it.split([',', ' ']).all(|side| side.is_empty() || pixels(side).is_some_and(is_tiny))
        })
}

fn is_off_screen(css: &Declarations) -> bool {
    let offset = |property| css.get(property).and_then(pixels).unwrap_or_default();
    let is_positioned = matches!(css.get("position"), Some("absolute" | "fixed" | "relative"));
    ["text-indent", "margin-left", "margin-top"].into_iter().any(|it| offset(it) <= -OFF_SCREEN_PIXELS)
        || is_positioned
            && (offset("top") <= -OFF_SCREEN_PIXELS
                || ["left", "right"].into_iter().any(|it| offset(it).abs() >= OFF_SCREEN_PIXELS))
}

/// A percentage is of a box that we do not know, so only zero says anything.
fn pixels(value: &str) -> Option<f32> {
    let pixels = Length::parse(value)?.pixels(USUAL_FONT_PIXELS);
    (!value.ends_with('%') || pixels == 0.0).then_some(pixels)
}

impl Length {
    fn parse(value: &str) -> Option<Self> {
        let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
        let amount: f32 = number.parse().ok()?;
        Some(match &value[number.len()..] {
            "" | "px" => Self::Pixels(amount),
            "pt" => Self::Pixels(amount * 4.0 / 3.0),
            "rem" => Self::Pixels(amount * USUAL_FONT_PIXELS),
            "em" => Self::Times(amount),
            "%" => Self::Times(amount / 100.0),
            _ => return (amount == 0.0).then_some(Self::Pixels(0.0)),
        })
    }

    fn pixels(self, font_pixels: f32) -> f32 {
        match self {
            Self::Pixels(pixels) => pixels,
            Self::Times(factor) => factor * font_pixels,
        }
    }
}

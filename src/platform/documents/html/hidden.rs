//! Removing what a visitor never sees, while keeping what opens at a click.

use std::collections::HashSet;

use dom_query::{Document as Page, Matcher, NodeRef};

use super::{MAIN, attribute, contains, is_called};

const NOT_TEXT: &str = "script, style, noscript, template, svg, canvas, iframe, object, video, audio, select, \
                        textarea, datalist, noembed, noframes, title, rp, annotation";
/// By an attribute, or by the classes of common style sheets.
const MARKED_HIDDEN: &str = "[hidden], [aria-hidden=true], .hidden, .hide, .d-none, .is-hidden, .invisible, \
                             .sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text";
const HIDING_STYLES: [&str; 6] = [
    "display:none",
    "visibility:hidden",
    "font-size:0",
    "font-size:0px",
    "left:-9999px",
    "text-indent:-9999px",
];
/// React streams a page's late parts in hidden elements whose ids begin `S:`.
const PANELS: &str =
    "[role=tabpanel], [role=region], [hidden=until-found], div[id^='S:'], .tab, [x-show], [x-cloak]";
const PANEL_NAMES: &str = "accordion faq answer collaps tab-pane tabpanel tab-content toggle-content";
const OPENERS: &str = "[aria-expanded], dt, [class*=question], [class*=accordion], [class*=collaps]";
/// Each rule is a pass over the page.
const MAX_STYLE_RULES: usize = 100;

pub fn remove(page: &Page) {
    let (hiding, showing) = style_rules(&page.select("style:not([media=print], noscript *)").text());
    page.select(NOT_TEXT).remove();

    let mut hidden = page.select(MARKED_HIDDEN).nodes().to_vec();
    hidden.retain(|element| !is_shown_on_wide_screens(element));
    for rule in &hiding {
        let matched = page.select_matcher(rule);
        hidden
            .extend(matched.nodes().iter().filter(|found| !showing.iter().any(|rule| found.is_match(rule))));
    }
    hidden.extend(page.select("[style]").nodes().iter().filter(|styled| hides(&attribute(styled, "style"))));

    let controlled = controlled_ids(page);
    for element in hidden {
        // Pages hide all of themselves until a script has run, or behind a dialog.
        let is_the_page = element.has_name("html") || element.has_name("body") || contains(&element, MAIN);
        if !is_the_page && !controlled.contains(&attribute(&element, "id")) && !is_panel(&element) {
            element.remove_from_parent();
        }
    }
}

fn hides(declarations: &str) -> bool {
    let compact = declarations.replace(char::is_whitespace, "").replace("!important", "");
    compact.split(';').any(|declaration| HIDING_STYLES.contains(&declaration))
}

/// Such as Tailwind's `hidden md:block` and Bootstrap's `d-none d-md-block`.
fn is_shown_on_wide_screens(element: &NodeRef) -> bool {
    attribute(element, "class").split_whitespace().any(|class| {
        (class.contains(':') || class.starts_with("d-"))
            && ["block", "flex", "grid", "inline", "table", "cell"]
                .iter()
                .any(|display| class.ends_with(display))
    })
}

/// The selectors that always hide, and those that may show again.
fn style_rules(css: &str) -> (Vec<Matcher>, Vec<Matcher>) {
    let (mut hiding, mut showing, mut depth) = (Vec::new(), Vec::new(), 0_usize);
    for block in css.split('}') {
        depth += block.matches('{').count();
        let mut parts = block.rsplit('{');
        if let (Some(declarations), Some(selector)) = (parts.next(), parts.next()) {
            // Deeper rules are conditional, as in `@media`.
            if hides(declarations) && depth == 1 {
                hiding.push(selector);
            } else if !hides(declarations)
                && ["display", "visibility"].iter().any(|name| declarations.contains(name))
            {
                showing.push(selector);
            }
        }
        depth = depth.saturating_sub(1);
    }
    let compile = |selectors: Vec<&str>| {
        selectors
            .into_iter()
            .filter_map(|selector| Matcher::new(selector).ok())
            .take(MAX_STYLE_RULES)
            .collect()
    };
    (compile(hiding), compile(showing))
}

fn controlled_ids(page: &Page) -> HashSet<String> {
    let mut ids = HashSet::new();
    for name in ["aria-controls", "data-target", "data-bs-target"] {
        for control in page.select(&format!("[{name}]")).nodes() {
            ids.extend(
                attribute(control, name).split_whitespace().map(|id| id.trim_start_matches('#').to_owned()),
            );
        }
    }
    ids
}

fn is_panel(element: &NodeRef) -> bool {
    let follows_opener = element.prev_element_sibling().is_some_and(|before| {
        before.is(OPENERS) || (!before.has_name("p") && before.text().trim_end().ends_with('?'))
    });
    // Icons and labels for screen readers stand in the same places, but are inline.
    element.is("div, section, dd, p, ul, ol")
        && (element.is(PANELS) || is_called(element, PANEL_NAMES) || follows_opener)
}

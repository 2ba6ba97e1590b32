//! Removing what a site puts around every page. Nothing goes for being short, as an answer may well be.

use dom_query::{Document as Page, NodeRef};

use super::{MAIN, attribute, contains, is_called, is_within};

const ALWAYS: &str = "nav, dialog, [role=navigation], [role=search], [role=dialog], [role=alertdialog], \
                      [role=menu], [role=menubar], [role=toolbar], table[summary^=Navigation]";
/// Inside an article these hold its title, notes and warnings.
const AROUND_CONTENT: &str = "header, footer, aside, [role=banner], [role=contentinfo], [role=complementary]";
const CONTENT: &str = "main, [role=main], article";
const BLOCKS: &str = "div, ul, ol, p, table, td, section, form, header, footer, aside";
/// Such names count only on what is mostly links: a restaurant's menu is content.
const NAVIGATION_NAMES: &str =
    "nav menu sidebar breadcrumb header footer toc pagina pager share social related skip topbar";
const CONSENT_NAMES: &str = "cookie consent gdpr onetrust cc-window";
const MIN_MENU_ITEMS: usize = 5;
const MAX_BANNER_CHARS: usize = 1500;
const OPENERS: &str = "[aria-expanded], [aria-controls], [role=tab], [class*=accordion], [class*=collaps]";

pub fn remove(page: &Page) {
    let remove = |selector: &str, is_furniture: fn(&NodeRef) -> bool| {
        for element in page.select(selector).nodes() {
            if is_furniture(element) && !contains(element, MAIN) {
                element.remove_from_parent();
            }
        }
    };
    remove(ALWAYS, |_| true);
    remove(AROUND_CONTENT, |element| !is_within(element, CONTENT) && !introduces_content(element));
    remove(BLOCKS, |block| {
        (is_navigation(block) || is_footer(block) || is_banner(block)) && !contains(block, "h1")
    });
    remove("ul", is_unnamed_menu);
    remove("button", |button| !is_question(button) && !is_in_a_sentence(button));
    remove("a[href^='#']", |link| is_called(link, "skip") || is_mark(link));
}

fn introduces_content(element: &NodeRef) -> bool {
    let has_title = contains(element, "h1") && !is_mostly_links(element);
    element.has_name("header") && (has_title || is_within(element, "section, details"))
}

fn is_navigation(block: &NodeRef) -> bool {
    is_called(block, NAVIGATION_NAMES)
        && is_mostly_links(block)
        && !contains(block, "[aria-expanded]:not(button)")
}

/// Older sites mark neither their content nor their menus.
fn is_unnamed_menu(list: &NodeRef) -> bool {
    let items = list.element_children();
    items.len() >= MIN_MENU_ITEMS && items.iter().all(is_mostly_links) && !is_within(list, CONTENT)
}

fn is_footer(block: &NodeRef) -> bool {
    let names = [attribute(block, "id"), attribute(block, "class")].join(" ").replace(['-', '_'], "");
    names
        .split(' ')
        .any(|name| matches!(name, "footer" | "sitefooter" | "pagefooter" | "mainfooter" | "colophon"))
        && !is_within(block, CONTENT)
}

/// A banner asks for a click, which a page's own section about cookies does not.
fn is_banner(block: &NodeRef) -> bool {
    is_called(block, CONSENT_NAMES)
        && !is_within(block, CONTENT)
        && (is_called(block, "banner notice bar popup modal dialog sdk")
            || (block.normalized_char_count() <= MAX_BANNER_CHARS
                && contains(block, "button:not([aria-expanded]), [role=button], [class*=accept]")))
}

fn is_mostly_links(block: &NodeRef) -> bool {
    let letters = |node: &NodeRef| node.text().chars().filter(|c| c.is_alphanumeric()).count();
    let links = block.descendants_it().filter(|node| node.has_name("a") && node.has_attr("href"));
    links.map(|link| letters(&link)).sum::<usize>() * 2 > letters(block)
}

/// The buttons of an accordion hold its questions. The others say "Copy" or "Submit".
fn is_question(button: &NodeRef) -> bool {
    (button.is(OPENERS) && !button.has_attr("aria-haspopup"))
        || button.text().contains('?')
        || button.parent().is_some_and(|parent| parent.is("h2, h3, h4, h5, h6, dt"))
}

fn is_in_a_sentence(button: &NodeRef) -> bool {
    button
        .prev_sibling()
        .is_some_and(|before| before.is_text() && before.text().contains(char::is_alphabetic))
}

/// The ¶ or § by which a heading links to itself.
fn is_mark(link: &NodeRef) -> bool {
    !link.text().contains(char::is_alphanumeric)
}

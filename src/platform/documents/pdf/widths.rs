//! pdf-extract misreads a font's widths where they are given for a range of glyphs, as Chromium gives them for
//! digits and code, and every such letter would become a word. So ranges are first rewritten as lists.

use pdf_extract::{Document as Pdf, Object};

/// As many as a font can have.
const MAX_GLYPHS: usize = 65_536;

pub fn spell_out(pdf: &mut Pdf) {
    let fonts = pdf.objects.iter().filter_map(|(id, object)| {
        let font = object.as_dict().ok().filter(|font| font.has(b"CIDSystemInfo"))?;
        Some((*id, as_lists(font.get_deref(b"W", pdf).ok()?.as_array().ok()?)))
    });
    for (id, widths) in fonts.collect::<Vec<_>>() {
        if let Ok(font) = pdf.get_dictionary_mut(id) {
            font.set("W", widths);
        }
    }
}

/// `first last width` becomes `first [width width …]` (ISO 32000, 9.7.4.3).
fn as_lists(mut widths: &[Object]) -> Vec<Object> {
    let mut lists = Vec::new();
    loop {
        widths = match widths {
            [Object::Integer(first), Object::Integer(last), width, rest @ ..] => {
                let list = (*first..=*last).take(MAX_GLYPHS).map(|_| width.clone()).collect();
                lists.extend([Object::Integer(*first), Object::Array(list)]);
                rest
            }
            [first, list, rest @ ..] => {
                lists.extend([first.clone(), list.clone()]);
                rest
            }
            _ => return lists,
        };
    }
}

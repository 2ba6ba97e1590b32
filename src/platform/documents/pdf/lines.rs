//! Gathering a page's letters into lines, in the order in which they are drawn.

use pdf_extract::{MediaBox, OutputDev, OutputError, Transform};

// Distances are in font sizes.
const WORD_GAP: f64 = 0.15;
const CELL_GAP: f64 = 1.5;
/// Where spaces are drawn, a gap without one is not a stretched space.
const BARE_CELL_GAP: f64 = 0.8;
/// Superscripts stay on their line.
const MAX_RISE: f64 = 0.6;
const MIN_LEADER_DOTS: usize = 5;

pub struct Line {
    pub text: String,
    pub left: f64,
    pub right: f64,
    /// Grows up the page.
    pub y: f64,
    /// Of most of its letters.
    pub size: f64,
    pub first_word_width: f64,
    pub has_cells: bool,
    /// The lead that letters of `size` have over all others.
    votes: usize,
}

#[derive(Default)]
pub struct Lines {
    pub found: Vec<Line>,
    /// Drawn by a font that does not say what they are.
    pub unknown_letters: usize,
    owes_space: bool,
    draws_spaces: bool,
}

type Outcome = Result<(), OutputError>;

impl OutputDev for Lines {
    fn output_character(
        &mut self,
        at: &Transform,
        width: f64,
        spacing: f64,
        size: f64,
        letter: &str,
    ) -> Outcome {
        if letter.chars().all(|c| c.is_whitespace() || c.is_control() || c == '\u{fffd}') {
            let is_space = letter.contains(char::is_whitespace);
            self.owes_space |= is_space;
            self.draws_spaces |= is_space;
            self.unknown_letters += usize::from(!is_space);
            return Ok(());
        }
        // Measured along the writing, so that a turned page reads like any other.
        let scale = at.m11.hypot(at.m12);
        let (x, y) =
            ((at.m31 * at.m11 + at.m32 * at.m12) / scale, (at.m32 * at.m11 - at.m31 * at.m12) / scale);
        let (right, size) = (x + (width * size + spacing) * scale, (size * at.m21.hypot(at.m22)).abs());
        let owes_space = std::mem::take(&mut self.owes_space);
        match self.found.last_mut() {
            Some(line) if (line.y - y).abs() < MAX_RISE * line.size.max(size) => {
                let gap = (x - line.right) / line.size.max(size);
                let is_new_cell =
                    gap > if self.draws_spaces && !owes_space { BARE_CELL_GAP } else { CELL_GAP };
                line.separate(is_new_cell, gap > WORD_GAP || owes_space);
                line.extend(letter, right, size);
            }
            _ => self.found.push(Line {
                text: letter.to_owned(),
                left: x,
                right,
                y,
                size,
                first_word_width: right - x,
                has_cells: false,
                votes: 1,
            }),
        }
        Ok(())
    }

    fn begin_page(&mut self, _: u32, _: &MediaBox, _: Option<(f64, f64, f64, f64)>) -> Outcome {
        Ok(())
    }

    fn end_page(&mut self) -> Outcome {
        Ok(())
    }

    fn begin_word(&mut self) -> Outcome {
        Ok(())
    }

    fn end_word(&mut self) -> Outcome {
        Ok(())
    }

    fn end_line(&mut self) -> Outcome {
        Ok(())
    }
}

impl Line {
    fn separate(&mut self, is_new_cell: bool, is_new_word: bool) {
        if is_new_cell && !is_list_marker(&self.text) {
            self.has_cells = true;
            self.text.push_str(" | ");
        } else if is_new_word {
            self.text.push(' ');
        }
    }

    fn extend(&mut self, letter: &str, right: f64, size: f64) {
        // A row of dots leads the eye to the next cell, as in contents and price lists.
        let before_dots = self.text.trim_end_matches(['.', ' ']).len();
        if letter != "." && self.text[before_dots..].matches('.').count() >= MIN_LEADER_DOTS {
            self.text.truncate(before_dots);
            self.separate(true, true);
        }
        if !self.text.contains(' ') {
            self.first_word_width = right - self.left;
        }
        self.text.push_str(letter);
        self.right = right;
        match self.votes {
            _ if size == self.size => self.votes += 1,
            0 => self.size = size,
            _ => self.votes -= 1,
        }
    }
}

/// Word draws its bullets with private characters of the Symbol and Wingdings fonts.
pub const BULLETS: [char; 9] = ['•', '◦', '▪', '●', '○', '■', '-', '\u{f0b7}', '\u{f0a7}'];

pub fn is_list_marker(word: &str) -> bool {
    let is_number = |number: &str| number.len() <= 2 && number.parse::<u8>().is_ok();
    word.strip_prefix(BULLETS) == Some("") || word.strip_suffix(['.', ')']).is_some_and(is_number)
}

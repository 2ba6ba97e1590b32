//! CSS colours, as far as is needed to tell text from its background.

/// On a scale of 255. Closer than this in every channel, two colours look the same.
const MIN_DIFFERENCE: u8 = 12;
pub const MIN_OPACITY: f32 = 0.06;

#[derive(Clone, Copy, PartialEq)]
pub enum Colour {
    Solid([u8; 3]),
    Transparent,
    /// An image, a blend, or a value that we do not read. Text is taken to be legible in it and on it.
    Unknown,
}

impl Colour {
    pub const WHITE: Self = Self::Solid([255; 3]);

    pub fn parse(value: &str) -> Self {
        let value = match value.trim() {
            "transparent" | "none" => return Self::Transparent,
            "white" => "fff",
            "snow" => "fffafa",
            "ghostwhite" => "f8f8ff",
            "whitesmoke" => "f5f5f5",
            "black" => "000",
            "silver" => "c0c0c0",
            "gray" | "grey" => "808080",
            "red" => "f00",
            "green" => "008000",
            "blue" => "00f",
            "navy" => "000080",
            "yellow" => "ff0",
            other => other.trim_start_matches('#'),
        };
        match from_function(value).or_else(|| from_hex(value)).as_deref() {
            Some(&[_, _, _, alpha]) if f32::from(alpha) < MIN_OPACITY * 255.0 => Self::Transparent,
            Some(&[red, green, blue] | &[red, green, blue, 255]) => Self::Solid([red, green, blue]),
            _ => Self::Unknown,
        }
    }

    pub fn stands_out_from(self, background: Self) -> bool {
        match (self, background) {
            (Self::Solid(ink), Self::Solid(paper)) => {
                ink.into_iter().zip(paper).any(|(ink, paper)| ink.abs_diff(paper) >= MIN_DIFFERENCE)
            }
            _ => self != Self::Transparent,
        }
    }
}

/// A number or a percentage, as a share of `whole`.
pub fn share(value: &str, whole: f32) -> Option<f32> {
    let (number, whole) = value.strip_suffix('%').map_or((value, whole), |percent| (percent, 100.0));
    Some(number.parse::<f32>().ok()? / whole)
}

fn from_hex(digits: &str) -> Option<Vec<u8>> {
    let repeats = if digits.len() <= 4 { 2 } else { 1 };
    hex::decode(digits.chars().flat_map(|digit| std::iter::repeat_n(digit, repeats)).collect::<String>()).ok()
}

fn from_function(value: &str) -> Option<Vec<u8>> {
    let (name, arguments) = value.strip_suffix(')')?.split_once('(')?;
    let mut arguments: Vec<_> = arguments.split([',', ' ', '/']).filter(|it| !it.is_empty()).collect();
    match (name, &mut arguments[..]) {
        ("rgb" | "rgba", _) => {}
        // In greys, white and black the hue makes no difference.
        ("hsl" | "hsla", [hue, saturation, light, ..])
            if *saturation == "0%" || matches!(*light, "0%" | "100%") =>
        {
            (*hue, *saturation) = (*light, *light)
        }
        _ => return None,
    }
    let channels = arguments.into_iter().zip([255.0, 255.0, 255.0, 1.0]);
    channels.map(|(argument, whole)| Some((share(argument, whole)? * 255.0).round() as u8)).collect()
}

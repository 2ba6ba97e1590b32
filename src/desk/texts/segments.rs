//! How many parts an SMS is sent and charged in (3GPP TS 23.038).

const ALPHABET: &str = "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./:;<=>?¡ÄÖÑÜ§¿äöñüà";
/// Each takes the room of two.
const EXTENSION: &str = "\u{c}^{}\\[~]|€";

/// One character outside the alphabet makes the whole text UTF-16. No character is split between parts.
pub fn count(text: &str) -> usize {
    let septets = |c: char| match c.is_ascii_alphanumeric() || ALPHABET.contains(c) {
        true => Some(1),
        false => EXTENSION.contains(c).then_some(2),
    };
    let (sizes, whole, part) = match text.chars().map(septets).collect::<Option<Vec<usize>>>() {
        Some(sizes) => (sizes, 160, 153),
        None => (text.chars().map(char::len_utf16).collect(), 70, 67),
    };
    if sizes.iter().sum::<usize>() <= whole {
        return 1;
    }
    let add = |(parts, used), size| if used + size > part { (parts + 1, size) } else { (parts, used + size) };
    sizes.into_iter().fold((1, 0), add).0
}

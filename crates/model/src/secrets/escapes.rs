//! Finding text however it has been escaped: for JSON, a URL or HTML, and for one inside another.

use std::ops::Range;

/// A result is JSON, whose text is often JSON again, which may hold a URL.
const LAYERS_MAX: usize = 4;

/// What `find` finds in `text` or in what that stands for, as places in `text`. They are in order,
/// and do not overlap.
pub fn find_through(text: &str, find: impl Fn(&[u8]) -> Vec<Range<usize>>) -> Vec<Range<usize>> {
    let mut found = search(text.as_bytes(), &find, LAYERS_MAX);
    found.sort_by_key(|place| place.start);
    let mut places = Vec::<Range<usize>>::new();
    for place in found {
        let place = text.floor_char_boundary(place.start)..text.ceil_char_boundary(place.end);
        match places.last_mut() {
            Some(last) if place.start < last.end => last.end = last.end.max(place.end),
            _ => places.push(place),
        }
    }
    places
}

/// `text`, and what it comes to as each layer is taken off. A secret that seems to hold an escape
/// loses that along with the real ones around it.
pub fn layers(text: &str) -> impl Iterator<Item = Vec<u8>> {
    let first = text.as_bytes().to_vec();
    std::iter::successors(Some(first), |text| unescape(text, |_| ())).take(1 + LAYERS_MAX)
}

fn search(
    text: &[u8],
    find: &impl Fn(&[u8]) -> Vec<Range<usize>>,
    layers: usize,
) -> Vec<Range<usize>> {
    let mut found = find(text);
    let plain = (layers > 0).then(|| unescape(text, |_| ())).flatten();
    let within = plain.map(|plain| search(&plain, find, layers - 1)).unwrap_or_default();
    if !within.is_empty() {
        let mut marks = vec![Mark { plain: 0, escaped: 0 }];
        unescape(text, |mark| marks.push(mark));
        let escaped = |plain: usize| {
            let mark = &marks[marks.partition_point(|mark| mark.plain <= plain) - 1];
            mark.escaped + plain - mark.plain
        };
        found.extend(within.into_iter().map(|place| escaped(place.start)..escaped(place.end)));
    }
    found
}

/// Where an escape ends, in both texts.
struct Mark {
    plain: usize,
    escaped: usize,
}

/// Takes off one layer. `None` if there is no escape.
fn unescape(text: &[u8], mut note: impl FnMut(Mark)) -> Option<Vec<u8>> {
    let (mut plain, mut done, mut last_sign) = (Vec::new(), 0, 0);
    for start in memchr::memchr3_iter(b'\\', b'%', b'&', text) {
        // A backslash that another kind of escape has just uncovered has first claim on this one.
        let is_claimed = start == done && plain.last() == Some(&b'\\') && text[start] != last_sign;
        let is_open = start >= done && !is_claimed;
        let Some((length, meaning)) = is_open.then(|| escape(&text[start..])).flatten() else {
            continue;
        };
        plain.extend_from_slice(&text[done..start]);
        match meaning {
            Meaning::Byte(byte) => plain.push(byte),
            Meaning::Character(one) => plain.extend(one.encode_utf8(&mut [0; 4]).as_bytes()),
        }
        (done, last_sign) = (start + length, text[start]);
        note(Mark { plain: plain.len(), escaped: done });
    }
    (done > 0).then(|| {
        plain.extend_from_slice(&text[done..]);
        plain
    })
}

enum Meaning {
    Byte(u8),
    Character(char),
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok().filter(|text| !text.starts_with('+'))?, radix)
        .ok()
}

/// The escape that `text` begins with, and its length.
fn escape(text: &[u8]) -> Option<(usize, Meaning)> {
    let unit = |at: usize| number(text.get(at..at + 6)?.strip_prefix(br"\u")?, 16)?.try_into().ok();
    Some(match text {
        [b'\\', b'u', ..] => {
            let one =
                char::decode_utf16([Some(unit(0)?), unit(6)].into_iter().flatten()).next()?.ok()?;
            (6 * one.len_utf16(), Meaning::Character(one))
        }
        [b'\\', b'n', ..] => (2, Meaning::Byte(b'\n')),
        [b'\\', b'r', ..] => (2, Meaning::Byte(b'\r')),
        [b'\\', b't', ..] => (2, Meaning::Byte(b'\t')),
        [b'\\', sign, ..] if sign.is_ascii_punctuation() => (2, Meaning::Byte(*sign)),
        [b'%', high, low, ..] => (3, Meaning::Byte(number(&[*high, *low], 16)?.try_into().ok()?)),
        [b'&', rest @ ..] => {
            let name = &rest[..rest.iter().take(9).position(|byte| *byte == b';')?];
            let one = match name {
                b"amp" => '&',
                b"lt" => '<',
                b"gt" => '>',
                b"quot" => '"',
                b"apos" => '\'',
                [b'#', b'x' | b'X', digits @ ..] => char::from_u32(number(digits, 16)?)?,
                [b'#', digits @ ..] => char::from_u32(number(digits, 10)?)?,
                _ => return None,
            };
            (name.len() + 2, Meaning::Character(one))
        }
        _ => return None,
    })
}

//! Finds the words that differ between a line and the one that replaces it.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// With more, only the common start and end are found, which takes no search.
const MOST_WORDS: usize = 200;
/// Lines that share less of their text, in hundredths, are no versions of each other.
const LEAST_SHARED: usize = 40;

/// The bytes that differ, in `before` and in `after`.
pub fn changed(before: &str, after: &str) -> [Vec<Range<usize>>; 2] {
    let words = [split(before), split(after)];
    let [old, new] = &words;
    let changes: Vec<[Range<usize>; 2]> = if old.len().max(new.len()) <= MOST_WORDS {
        let operations = similar::capture_diff_slices(Algorithm::Myers, old, new).into_iter();
        let changes = operations.filter(|operation| operation.tag() != DiffTag::Equal);
        changes.map(|change| [change.old_range(), change.new_range()]).collect()
    } else {
        let is_same = |(old, new): &(&&str, &&str)| old == new;
        let start = old.iter().zip(new).take_while(is_same).count();
        let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(is_same).count();
        vec![[start..old.len() - end, start..new.len() - end]]
    };
    let bytes = |side: usize| {
        let offset = |word: usize| words[side][..word].iter().map(|word| word.len()).sum::<usize>();
        let ranges = changes.iter().map(|change| offset(change[side].start)..offset(change[side].end));
        Vec::from_iter(ranges.filter(|range| !range.is_empty()))
    };
    let ranges = [bytes(0), bytes(1)];
    let marked = |line: &str, ranges: &[Range<usize>]| {
        ranges.iter().map(|range| line[range.clone()].trim().len()).sum::<usize>()
    };
    let (differing, all) =
        (marked(before, &ranges[0]) + marked(after, &ranges[1]), before.trim().len() + after.trim().len());
    if differing * 100 > all * (100 - LEAST_SHARED) { Default::default() } else { ranges }
}

/// Names and numbers stay whole, and so do runs of spaces. Any other character is a word.
fn split(line: &str) -> Vec<&str> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (mut words, mut rest) = (Vec::new(), line);
    while let Some(first) = rest.chars().next() {
        let ends = |letter: char| if first == ' ' { letter != ' ' } else { !is_in_name(letter) };
        let length = if first == ' ' || is_in_name(first) {
            rest.find(ends).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        words.push(&rest[..length]);
        rest = &rest[length..];
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked<'a>(before: &'a str, after: &'a str) -> [Vec<&'a str>; 2] {
        let [old, new] = changed(before, after);
        [(before, old), (after, new)]
            .map(|(line, ranges)| ranges.into_iter().map(|range| &line[range]).collect())
    }

    #[test]
    fn only_the_words_that_differ_are_marked() {
        assert_eq!(marked("let été = f(500);", "let été = g(502);"), [["f", "500"], ["g", "502"]]);
        assert_eq!(marked("a", "a \r"), [vec![], vec![" \r"]]);
        assert_eq!(marked("return early;", "let other = thing()"), [Vec::<&str>::new(), vec![]]);
        let long = "a, ".repeat(300);
        assert_eq!(marked(&format!("{long}x{long}"), &format!("{long}y{long}")), [["xa"], ["ya"]]);
    }
}

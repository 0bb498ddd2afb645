//! Filters what an untrusted program prints, so that it can draw on the terminal and do nothing else with it.
//! Each code is parsed and written anew. One that is not listed here is dropped: clipboard, title, link or query.

use std::fmt::Write;

use vte::{Params, Parser, Perform};

/// Cursor keys, origin, wrapping, the cursor's blink and presence, the mouse, and bracketed paste.
const MODES: [u16; 10] = [1, 6, 7, 12, 25, 1000, 1002, 1003, 1006, 2004];
const ALTERNATE_SCREENS: [u16; 3] = [47, 1047, 1049];
/// Moves, erasures, insertions, tabs, colours and the scrolling region.
const DRAWING: &str = "@ABCDEFGHIJKLMPSXZ`abdefgmrsu";
/// Undoes all that the filter lets a program set. Those that move the cursor come between a save and a restore.
const RESET: &str = "\x1b7\x1b[?6l\x1b[r\x1b8\x1b[m\x1b[4l\x1b[?1l\x1b[?7h\x1b[?12l\x1b[?25h\x1b[?1000l\x1b[?1002l\
                     \x1b[?1003l\x1b[?1006l\x1b[?2004l\x1b[0 q\x1b>\x1b(B\x1b)B\x0f";

#[derive(Default)]
pub struct EscapeFilter {
    parser: Parser,
    kept: Kept,
}

#[derive(Default)]
struct Kept {
    text: String,
    alternate_screen: Option<u16>,
}

impl EscapeFilter {
    /// A code or a character that is cut in two comes out once it is whole.
    pub fn filter(&mut self, bytes: &[u8]) -> String {
        self.parser.advance(&mut self.kept, bytes);
        std::mem::take(&mut self.kept.text)
    }

    /// What leaves the terminal as a shell expects it, however the program ended.
    pub fn finish(mut self) -> String {
        self.kept.reset();
        self.kept.text
    }
}

impl Kept {
    fn reset(&mut self) {
        if let Some(screen) = self.alternate_screen {
            self.set_mode(screen, 'l');
        }
        self.text.push_str(RESET);
    }

    fn set_mode(&mut self, mode: u16, action: char) {
        if ALTERNATE_SCREENS.contains(&mode) {
            self.alternate_screen = (action == 'h').then_some(mode);
        } else if !MODES.contains(&mode) {
            return;
        }
        let _ = write!(self.text, "\x1b[?{mode}{action}");
    }

    fn keep(&mut self, params: &Params, end: &str) {
        let param = |parts: &[u16]| parts.iter().map(u16::to_string).collect::<Vec<_>>().join(":");
        let params = params.iter().map(param).collect::<Vec<_>>().join(";");
        // The parser reads an absent number as 0, which `s` and `u` do not take.
        let _ = write!(self.text, "\x1b[{}{end}", if params == "0" { "" } else { &params });
    }
}

impl Perform for Kept {
    fn print(&mut self, character: char) {
        if !character.is_control() {
            self.text.push(character);
        }
    }

    /// Not ENQ, which some terminals answer.
    fn execute(&mut self, byte: u8) {
        if matches!(byte, 0x07..=0x0f) {
            self.text.push(byte.into());
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], is_too_long: bool, action: char) {
        match (intermediates, action) {
            _ if is_too_long => {}
            ([], _) if DRAWING.contains(action) => self.keep(params, &action.to_string()),
            // With more numbers, it is a kind of mouse tracking.
            ([], 'T') if params.len() == 1 => self.keep(params, "T"),
            ([], 'h' | 'l') if params.iter().eq([[4]]) => self.keep(params, &action.to_string()),
            ([b'?'], 'h' | 'l') => params.iter().flatten().for_each(|mode| self.set_mode(*mode, action)),
            ([b' '], 'q') => self.keep(params, " q"),
            _ => {}
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], is_too_long: bool, action: u8) {
        match (intermediates, action) {
            _ if is_too_long => {}
            ([], b'7' | b'8' | b'D' | b'E' | b'M' | b'=' | b'>') | ([b'(' | b')'], b'0' | b'B') => {
                self.text.push('\x1b');
                self.text.extend(intermediates.iter().chain([&action]).map(|byte| char::from(*byte)));
            }
            // A full reset would also undo the user's own settings.
            ([], b'c') => {
                self.reset();
                self.text.push_str("\x1b[H\x1b[2J");
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Byte by byte too, since a code may be cut anywhere.
    fn filtered(bytes: &[u8]) -> String {
        let (whole, mut filter) = (EscapeFilter::default().filter(bytes), EscapeFilter::default());
        assert_eq!(bytes.chunks(1).map(|byte| filter.filter(byte)).collect::<String>(), whole);
        whole
    }

    #[test]
    fn what_draws_goes_through() {
        let drawing = "é日\r\n\t\x08\x07\x1b[1;38;5;208m\x1b[38:2:1:2:3m\x1b[m\x1b[3;9H\x1b[K\x1b[2J\x1b[2;20r\x1b[s\
                       \x1b[?1049h\x1b[?25l\x1b[?2004h\x1b[4h\x1b[5 q\x1b7\x1bM\x1b(0q\x1b(B\x1b=";
        assert_eq!(filtered(drawing.as_bytes()), drawing);
    }

    #[test]
    fn the_clipboard_the_title_and_every_query_are_dropped() {
        let codes = [
            "\x1b]52;c;cm0gLXJmIH4=\x07",
            "\x1b]52;c;?\x1b\\",
            "\x1b]0;title\x07",
            "\x1b]8;;https://made-up.example\x1b\\",
            "\x1b]11;?\x07",
            "\x1b]1337;File=name=eA==:eA==\x07",
            "\x1bP$qm\x1b\\",
            "\x1bP+q544e\x1b\\",
            "\x1b_Ga=q;AAAA\x1b\\",
            "\x1b[c",
            "\x1b[>c",
            "\x1b[>q",
            "\x1b[6n",
            "\x1b[?6n",
            "\x1b[21t",
            "\x1b[8;1;1t",
            "\x1b[x",
            "\x1b[?u",
            "\x1b[>1u",
            "\x1b[?4m",
            "\x1b[?25$p",
            "\x1b[1;1;1;1;1;1*y",
            "\x1b[?1004h",
            "\x1b[?2048h",
            "\x1b[5i",
            "\x1b[1;1;1;1;1T",
            "\x1bZ",
            "\x05",
            "\u{9d}",
        ];
        for code in codes {
            assert_eq!(filtered(format!("a{code}b").as_bytes()), "ab", "{code:?}");
        }
        assert_eq!(filtered(b"\x1b[?1004;25h"), "\x1b[?25h");
        for wrapped in [&b"\x9b6n"[..], b"\xc2\x9b6n", b"\x1bPtmux;\x1b\x1b]52;c;eA==\x07\x1b\\"] {
            assert!(!filtered(wrapped).contains(char::is_control), "{wrapped:?}");
        }
    }

    #[test]
    fn a_program_that_is_cut_short_leaves_no_mode_behind() {
        let (mut filter, mut terminal) = (EscapeFilter::default(), vt100::Parser::default());
        terminal
            .process(filter.filter(b"kept\x1b[?1049;1003;2004;1h\x1b[?25l\x1b=\x1b[7m\x1b]0;cut").as_bytes());
        assert!(terminal.screen().alternate_screen());
        terminal.process(filter.finish().as_bytes());
        let screen = terminal.screen();
        assert_eq!(screen.input_mode_formatted(), vt100::Parser::default().screen().input_mode_formatted());
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.inverse());
        assert_eq!((screen.contents(), screen.cursor_position()), ("kept".to_owned(), (0, 4)));
    }
}

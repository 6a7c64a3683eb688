//! Decodes terminal input into events.
//!
//! Input is first split into whole sequences by the grammar of ECMA-48, so that the bytes of an unknown
//! sequence are never taken for keys. The parsers of `termina` and `crossterm` do not guarantee that: both
//! deliver an APC reply as key presses, and neither returns the device attributes that graphics depend on.

use ratatui::layout::Position;

use super::event::{Event, Key, Mouse};

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const PASTE_END: &[u8] = b"\x1b[201~";
/// The second bytes of OSC, DCS, APC, PM and SOS.
const STRING_INTRODUCERS: &[u8] = b"]P_^X";
/// The bits of Alt and Meta in a key's second parameter, which is 1 more than its modifiers.
const ALT_MODIFIERS: u16 = 0b1010;

/// The length of a complete token in bytes, and its event if it has one.
type Token = (usize, Option<Event>);

/// Buffers an incomplete sequence between reads, since a slow link can split one anywhere.
#[derive(Default)]
pub struct Decoder {
    pending: Vec<u8>,
}

impl Decoder {
    /// The number of buffered bytes that are waiting for the rest of their sequence.
    pub fn pending_length(&self) -> usize {
        self.pending.len()
    }

    pub fn decode(&mut self, bytes: &[u8]) -> Vec<Event> {
        // ESC and a key in separate reads are two key presses. A terminal sends Alt with its key in one write.
        let continues_sequence = match bytes {
            [b'[' | b'O', ..] => true,
            [introducer, _, ..] => STRING_INTRODUCERS.contains(introducer),
            _ => false,
        };
        let mut events = Vec::new();
        if self.pending == [ESC] && !continues_sequence {
            events.extend(self.flush());
        }
        self.pending.extend_from_slice(bytes);
        let mut offset = 0;
        while let Some((length, event)) = parse_token(&self.pending[offset..]) {
            offset += length;
            events.extend(event);
        }
        self.pending.drain(..offset);
        events
    }

    /// Ends an incomplete sequence after a timeout. A lone ESC is the Escape key, and anything else is dropped.
    pub fn flush(&mut self) -> Option<Event> {
        (std::mem::take(&mut self.pending) == [ESC]).then_some(Event::Key(Key::Escape))
    }
}

/// Parses the first token of `bytes`, or returns `None` if it is incomplete.
fn parse_token(bytes: &[u8]) -> Option<Token> {
    match *bytes {
        [] | [ESC] => None,
        // rxvt and macOS send Alt with an arrow as ESC and the arrow. A reply after ESC follows the Escape key.
        [ESC, ESC, b'[' | b'O', ..] => Some(match parse_token(&bytes[1..])? {
            (length, Some(Event::Key(_))) => (1 + length, None),
            _ => (1, Some(Event::Key(Key::Escape))),
        }),
        [ESC, ESC, ..] => Some((1, Some(Event::Key(Key::Escape)))),
        // The Linux console's F1 to F5, and X10 mouse reports, have raw bytes after the final byte.
        [ESC, b'[', b'[', ..] => (bytes.len() >= 4).then_some((4, None)),
        [ESC, b'[', b'M', ..] => {
            let report = bytes.get(3..6)?;
            let [button, column, row] = [0, 1, 2].map(|index| u16::from(report[index]).saturating_sub(32));
            Some((6, decode_mouse(button, column, row)))
        }
        [ESC, b'[', ..] if bytes.starts_with(b"\x1b[200~") => {
            let length = memchr::memmem::find(bytes, PASTE_END)?;
            let text = String::from_utf8_lossy(&bytes[6..length]).into_owned();
            Some((length + PASTE_END.len(), Some(Event::Paste(text))))
        }
        [ESC, b'[' | b'O', ..] => parse_control_sequence(bytes),
        [ESC, introducer, ..] if STRING_INTRODUCERS.contains(&introducer) => parse_control_string(bytes),
        // Alt with a key, which nothing is bound to.
        [ESC, ..] => parse_key(&bytes[1..]).map(|(length, _)| (1 + length, None)),
        _ => parse_key(bytes),
    }
}

fn parse_key(bytes: &[u8]) -> Option<Token> {
    let key = match bytes[0] {
        b'\r' | b'\n' => Key::Enter,
        b'\t' => Key::Tab,
        0x08 | 0x7f => Key::Backspace,
        byte @ ..0x20 => Key::Control(char::from(byte | 0x60)),
        _ => {
            let prefix = &bytes[..bytes.len().min(4)];
            match prefix.utf8_chunks().next()?.valid().chars().next() {
                Some(character) => Key::Char(character),
                None => return Some((str::from_utf8(prefix).err()?.error_len()?, None)),
            }
        }
    };
    let length = if let Key::Char(character) = key { character.len_utf8() } else { 1 };
    Some((length, Some(Event::Key(key))))
}

/// Parses CSI or SS3: parameter and intermediate bytes, then a final byte.
fn parse_control_sequence(bytes: &[u8]) -> Option<Token> {
    // rxvt ends a shifted key with `$`, which is otherwise an intermediate byte, as in the reply `CSI ? 1;2 $ y`.
    let is_final = |index: usize| match bytes[index] {
        b'$' => bytes[2..index].iter().all(u8::is_ascii_digit),
        byte => !(0x20..0x40).contains(&byte),
    };
    let end = (2..bytes.len()).find(|&index| is_final(index))?;
    if !bytes[end].is_ascii_graphic() {
        // A control character cancels the sequence and keeps its own meaning, so Ctrl-C always works.
        return Some((end, None));
    }
    let text = String::from_utf8_lossy(&bytes[1..=end]);
    let event = decode_control_sequence(&text[1..text.len() - 1], bytes[end]);
    Some((end + 1, event.or_else(|| Some(Event::Reply(text.into_owned())))))
}

fn decode_control_sequence(parameters: &str, final_byte: u8) -> Option<Event> {
    let (is_mouse, parameters) =
        parameters.strip_prefix('<').map_or((false, parameters), |rest| (true, rest));
    let numbers: Vec<u16> =
        parameters.split_terminator(';').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let key = match (&numbers[..], final_byte) {
        (&[button, column, row], b'M') if is_mouse => return decode_mouse(button, column, row),
        _ if is_mouse => return None,
        ([_, _], b'R') => return Some(Event::FrameAcknowledged),
        ([_, modifiers], _) if modifiers.saturating_sub(1) & ALT_MODIFIERS != 0 => return None,
        (_, b'A') => Key::Up,
        (_, b'B') => Key::Down,
        (_, b'C') => Key::Right,
        (_, b'D') => Key::Left,
        (_, b'Z') => Key::BackTab,
        (_, b'H') | ([1 | 7, ..], b'~') => Key::Home,
        (_, b'F') | ([4 | 8, ..], b'~') => Key::End,
        ([3, ..], b'~') => Key::Backspace,
        ([5, ..], b'~') => Key::PageUp,
        ([6, ..], b'~') => Key::PageDown,
        _ => return None,
    };
    Some(Event::Key(key))
}

/// `column` and `row` count from 1.
fn decode_mouse(button: u16, column: u16, row: u16) -> Option<Event> {
    let position = Position::new(column.checked_sub(1)?, row.checked_sub(1)?);
    Some(Event::Mouse(match button {
        0 => Mouse::Press(position),
        32 => Mouse::Drag(position),
        64 => Mouse::Wheel(-1),
        65 => Mouse::Wheel(1),
        _ => return None,
    }))
}

/// Parses a control string, which ends with BEL or ST. Any other control character cancels it.
fn parse_control_string(bytes: &[u8]) -> Option<Token> {
    let end = (2..bytes.len()).find(|&index| bytes[index] < 0x20)?;
    let length = match bytes[end..] {
        [BEL, ..] => end + 1,
        [ESC] => return None,
        [ESC, b'\\', ..] => end + 2,
        _ => return Some((end, None)),
    };
    let text = String::from_utf8_lossy(&bytes[1..end]);
    let background = text.strip_prefix("]11;").and_then(parse_color).map(Event::Background);
    Some((length, background.or_else(|| Some(Event::Reply(text.into_owned())))))
}

/// Parses `rgb:R/G/B` or `rgba:R/G/B/A`, with one to four hexadecimal digits in each channel.
fn parse_color(text: &str) -> Option<[u8; 3]> {
    let mut channels = text.split_once(':')?.1.split('/').map(|digits| {
        let value = u16::from_str_radix(digits, 16).ok().filter(|_| digits.len() <= 4)?;
        Some((255 * u32::from(value) / ((1 << (4 * digits.len())) - 1)) as u8)
    });
    Some([channels.next()??, channels.next()??, channels.next()??])
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::seq::IndexedRandom;

    use super::*;

    const QUIT: Event = Event::Key(Key::Char('q'));

    fn decode(bytes: &[u8]) -> Vec<Event> {
        let mut decoder = Decoder::default();
        decoder.decode(bytes).into_iter().chain(decoder.flush()).collect()
    }

    #[test]
    fn decodes_keys_mouse_reports_and_pastes() {
        let keys = [
            Key::Char('é'),
            Key::Up,
            Key::Left,
            Key::Control('c'),
            Key::Backspace,
            Key::PageDown,
            Key::Escape,
        ];
        assert_eq!(decode("é\x1b[A\x1bOD\x03\x7f\x1b[6~\x1b".as_bytes()), keys.map(Event::Key));
        let click = Event::Mouse(Mouse::Press(Position::new(80, 0)));
        assert_eq!(
            decode(b"\x1b[<0;81;1M\x1b[M q!\x1b[24;80R"),
            [click.clone(), click, Event::FrameAcknowledged]
        );
        assert_eq!(decode(b"\x1b[200~1 q\n2\x1b[201~"), [Event::Paste("1 q\n2".to_owned())]);
    }

    #[test]
    fn unknown_sequences_produce_no_keys() {
        let sequences: [&[u8]; 17] = [
            b"\x1b[1;3C",
            b"\x1b[1;9D",
            b"\x1b[5;7~",
            b"\x1b\x1b[C",
            b"\x1b\x1bOC",
            b"\x1b[[D",
            b"\x1b[M#q!",
            b"\x1b\x7f",
            b"\x1bD",
            "\x1bé".as_bytes(),
            b"\x1bOS",
            b"\x1b[15;2~",
            b"\x1b[2$",
            b"\x1b[?2026;2$y",
            b"\x1b[?1;0;256S",
            b"\x1bP>|XTerm(390)\x1b\\",
            b"\x1b]52;c;cXVpdA==\x07",
        ];
        for sequence in sequences {
            let mut events = decode(&[sequence, b"q"].concat());
            events.retain(|event| !matches!(event, Event::Reply(_)));
            assert_eq!(events, [QUIT], "{sequence:?}");
        }
    }

    #[test]
    fn replies_survive_a_split_at_any_offset() {
        let input = b"\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\\x1b_Gi=31;OK\x1b\\\x1b[?62;4c\x1b[24;1Rq";
        let expected = [
            Event::Background([0xfd, 0xf6, 0xe3]),
            Event::Reply("_Gi=31;OK".to_owned()),
            Event::Reply("[?62;4c".to_owned()),
            Event::FrameAcknowledged,
            QUIT,
        ];
        for offset in 1..input.len() {
            let mut decoder = Decoder::default();
            assert_eq!(
                [decoder.decode(&input[..offset]), decoder.decode(&input[offset..])].concat(),
                expected
            );
        }
    }

    #[test]
    fn escape_and_a_later_key_are_two_keys() {
        let mut decoder = Decoder::default();
        assert_eq!(decoder.decode(b"\x1b"), []);
        assert_eq!(decoder.decode(b"q"), [Event::Key(Key::Escape), QUIT]);
        assert_eq!(decode(b"\x1b\x1b[1;3R"), [Event::Key(Key::Escape), Event::FrameAcknowledged]);
    }

    #[test]
    fn control_c_is_decoded_after_any_garbage() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for _ in 0..5000 {
            let mut bytes: Vec<u8> = (0..12)
                .filter_map(|_| b"\x1b\x1b[]OPM_<;1$~\\\xc3\xff".choose(&mut random).copied())
                .collect();
            // An X10 report consumes three bytes of any value.
            bytes.extend([3; 4]);
            assert_eq!(decode(&bytes).last(), Some(&Event::Key(Key::Control('c'))), "{bytes:?}");
        }
    }
}

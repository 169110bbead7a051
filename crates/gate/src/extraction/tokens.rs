//! Counts the tokens of a text without the model's tokenizer, and errs on the high side.
//!
//! No one ratio of bytes to tokens will do: a tokenizer that gets nearly four bytes of prose into a token
//! may get only one of a table of numbers. `tests/model/run budget` holds this count against a real one.

const LETTERS_PER_TOKEN: usize = 5;

#[derive(PartialEq)]
enum Class {
    Alphanumeric,
    Space,
    Symbol,
    NotAscii,
}

impl Class {
    fn of(byte: u8) -> Self {
        match byte {
            b' ' => Self::Space,
            _ if byte.is_ascii_alphanumeric() => Self::Alphanumeric,
            _ if byte.is_ascii() => Self::Symbol,
            _ => Self::NotAscii,
        }
    }
}

pub(super) fn count(text: &str) -> usize {
    let mut runs = text.as_bytes().chunk_by(|&a, &b| Class::of(a) == Class::of(b)).peekable();
    let mut tokens = 0;
    while let Some(run) = runs.next() {
        tokens += match Class::of(run[0]) {
            // A number, a hash or base64.
            Class::Alphanumeric if run.iter().any(u8::is_ascii_digit) => run.len(),
            Class::Alphanumeric => {
                let capitals = run[1..].iter().filter(|it| it.is_ascii_uppercase()).count();
                (run.len() - capitals).div_ceil(LETTERS_PER_TOKEN) + capitals
            }
            // One space is part of the token after it, unless that is a digit.
            Class::Space => {
                usize::from(run.len() > 1 || runs.peek().is_some_and(|it| it[0].is_ascii_digit()))
            }
            Class::Symbol => run.len(),
            Class::NotAscii => (run.len() * 2).div_ceil(3),
        };
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_and_symbols_take_more_tokens_than_words() {
        for (text, tokens) in [
            ("", 0),
            ("The parcel came late", 5),
            ("took 1250 ms", 7),
            ("    readMore();\n", 8),
            ("c0ffee", 6),
            ("包裹", 4),
        ] {
            assert_eq!(count(text), tokens, "{text}");
        }
    }
}

//! The pieces of a wildcard.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token {
    Char(char),
    /// `?`
    One,
    /// `*`
    Many,
    /// `[a-z]`, which only other tools' files can hold.
    Among(CharSet),
}

/// Any choice of ASCII characters, with all other characters, one other letter, or none of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CharSet {
    ascii: [u8; 16],
    has_others: bool,
    /// In upper case. It stands for both.
    letter: Option<char>,
}

/// Itself, where that would take several characters or lead into ASCII.
fn capital(c: char) -> char {
    let mut upper = c.to_uppercase();
    match (upper.next(), upper.next()) {
        (Some(only), None) if only.is_ascii() == c.is_ascii() => only,
        _ => c,
    }
}

impl CharSet {
    pub fn new(holds: impl Fn(char) -> bool, has_others: bool) -> Self {
        Self {
            has_others,
            ..Self::of(('\0'..='\u{7f}').filter(|c| holds(*c)))
        }
    }

    /// Members beyond ASCII are left out.
    pub fn of(members: impl IntoIterator<Item = char>) -> Self {
        let bits = members
            .into_iter()
            .filter(char::is_ascii)
            .fold(0_u128, |bits, c| bits | 1 << c as u32);
        Self {
            ascii: bits.to_le_bytes(),
            has_others: false,
            letter: None,
        }
    }

    /// A bit for each of its ASCII characters.
    pub fn ascii(&self) -> u128 {
        u128::from_le_bytes(self.ascii)
    }

    /// The two spellings of its letter beyond ASCII, if it has one.
    pub fn other_letters(&self) -> impl Iterator<Item = char> + use<> {
        let letter = self.letter.into_iter();
        letter.flat_map(|upper| upper.to_lowercase().take(1).chain([upper]))
    }

    pub fn holds(&self, c: char) -> bool {
        match self.ascii.get(c as usize / 8) {
            Some(byte) => byte >> (c as usize % 8) & 1 == 1,
            None => self.holds_beyond_ascii(c),
        }
    }

    #[cold]
    fn holds_beyond_ascii(&self, c: char) -> bool {
        self.has_others || self.letter == Some(capital(c))
    }
}

impl Token {
    pub(super) fn is_many(&self) -> bool {
        matches!(self, Token::Many)
    }

    pub fn as_char(&self) -> Option<char> {
        if let Token::Char(c) = self {
            Some(*c)
        } else {
            None
        }
    }

    /// A letter becomes the set of its two spellings.
    pub(super) fn in_any_case(self) -> Self {
        match self {
            Token::Char(c) if c.is_ascii_alphabetic() => Token::Among(CharSet::of([
                c.to_ascii_lowercase(),
                c.to_ascii_uppercase(),
            ])),
            Token::Char(c) if c.is_lowercase() || c.is_uppercase() => Token::Among(CharSet {
                letter: Some(capital(c)),
                ..CharSet::of([])
            }),
            _ => self,
        }
    }

    /// An ordinary character that it can stand for, if there is one.
    pub(super) fn example(&self) -> char {
        match self {
            Token::Char(c) => *c,
            _ => self
                .in_lower_case()
                .or_else(|| ('x'..='z').chain('a'..='w').find(|c| self.holds(*c)))
                .unwrap_or('x'),
        }
    }

    /// The one character that it stands for, but for the case of an ASCII letter.
    pub(super) fn in_lower_case(&self) -> Option<char> {
        let Token::Among(set) = self else {
            return Some(self.as_char()?.to_ascii_lowercase());
        };
        if set.has_others || set.letter.is_some() {
            return None;
        }
        let first = u8::try_from(set.ascii().trailing_zeros()).ok()?;
        let lower = first.to_ascii_lowercase();
        (first.is_ascii() && set.ascii() == 1 << first | 1 << lower).then_some(lower.into())
    }

    /// Whether it can stand for `c`.
    #[inline]
    pub fn holds(&self, c: char) -> bool {
        match self {
            Token::Char(own) => *own == c,
            Token::Among(set) => set.holds(c),
            Token::One | Token::Many => true,
        }
    }

    /// What two tokens of one character each have in common.
    pub(super) fn meet(self, other: Token) -> Option<Token> {
        match (self, other) {
            (Token::Many, _) | (_, Token::Many) => None,
            (Token::One, token) | (token, Token::One) => Some(token),
            (Token::Among(set), Token::Char(c)) | (Token::Char(c), Token::Among(set)) => {
                set.holds(c).then_some(Token::Char(c))
            }
            (Token::Among(a), Token::Among(b)) => {
                let letter = a.letter.or(b.letter);
                let both = CharSet {
                    letter: letter.filter(|c| a.holds(*c) && b.holds(*c)),
                    ascii: (a.ascii() & b.ascii()).to_le_bytes(),
                    has_others: a.has_others && b.has_others,
                };
                (both != CharSet::of([])).then_some(Token::Among(both))
            }
            (Token::Char(a), Token::Char(b)) => (a == b).then_some(self),
        }
    }
}

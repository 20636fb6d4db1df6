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

/// Any choice of ASCII characters, with all other characters or none of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CharSet {
    ascii: [u8; 16],
    has_others: bool,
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
        }
    }

    pub fn holds(&self, c: char) -> bool {
        self.ascii
            .get(c as usize / 8)
            .map_or(self.has_others, |byte| byte >> (c as usize % 8) & 1 == 1)
    }
}

impl Token {
    pub(super) fn is_many(&self) -> bool {
        *self == Token::Many
    }

    pub fn as_char(&self) -> Option<char> {
        if let Token::Char(c) = self {
            Some(*c)
        } else {
            None
        }
    }

    /// The one character that it stands for, but for the case of an ASCII letter.
    pub(super) fn in_lower_case(&self) -> Option<char> {
        let Token::Among(set) = self else {
            return Some(self.as_char()?.to_ascii_lowercase());
        };
        let first = char::from_u32(u128::from_le_bytes(set.ascii).trailing_zeros())?;
        let lower = first.to_ascii_lowercase();
        (first.is_ascii() && *set == CharSet::of([first, lower])).then_some(lower)
    }

    /// Whether it can stand for `c`.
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
                let both = CharSet::new(|c| a.holds(c) && b.holds(c), a.has_others && b.has_others);
                (both.has_others || both.ascii != [0; 16]).then_some(Token::Among(both))
            }
            (Token::Char(a), Token::Char(b)) => (a == b).then_some(self),
        }
    }
}

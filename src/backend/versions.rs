//! The versions of a tool on which its backend was measured, and what older ones get wrong.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

pub struct Versions {
    pub oldest: Version,
    pub newest: Version,
    pub flaws: &'static [Flaw],
    /// What older versions all call themselves. Their npm package has the real number.
    pub placeholder: Option<Version>,
}

/// Something that a tool gets wrong before a certain version.
pub struct Flaw {
    pub mended_in: Version,
    /// It concerns the artifacts that hold this text.
    pub concerns: &'static str,
    /// A clause that says what is lost.
    pub loss: &'static str,
}

impl Version {
    /// The first word of the form `1.2.3`. What follows a `-` or a `+` is left out.
    pub fn find_in(text: &str) -> Option<Self> {
        text.split([' ', '-', '+']).find_map(|word| {
            let mut numbers = word.trim_start_matches('v').split('.').map(str::parse);
            let mut next = || numbers.next()?.ok();
            Some(Self(next()?, next()?, next()?))
        })
    }
}

impl Versions {
    /// The flaws that concern an artifact. Without one, all.
    pub fn flaws_for(&self, artifact: Option<&str>) -> impl Iterator<Item = &Flaw> {
        let all = self.flaws.iter();
        all.filter(move |flaw| artifact.is_none_or(|text| text.contains(flaw.concerns)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", self.oldest, self.newest)
    }
}

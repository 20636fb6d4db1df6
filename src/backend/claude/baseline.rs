//! The words for those limits of the baseline that have losses in several places.

pub const ASKED: &str =
    "the user is asked about what the policy neither allows nor denies in writing";

pub const LETTER_CASE: &str = "permission rules ignore letter case, so for the file tools a deny \
    closes the other spellings of its path, and an allow or an exception opens them";

pub const PROTECTED_NAMES: &str = "Claude Code keeps its own list of names read-only, and its \
    placeholders for them make `git add -A` fail";

//! The kinds of gap that this target has.

use crate::backend::GapKind;

pub const ALL: &[GapKind] = &[
    GapKind::DEVICES,
    GapKind::GLOB,
    GapKind::GUARD_RAIL,
    GapKind::HOST_DENY,
    GapKind::HOST_LIST,
    GapKind::LINK,
    GapKind::LISTEN,
    GapKind::MASK,
    GapKind::MISSING_PATH,
    GapKind::PLACEHOLDER,
    GapKind::REQUESTS,
    GapKind::SIZE,
];

//! The kinds of gap that this target has.

use crate::backend::GapKind;

pub const ALL: &[GapKind] = &[
    GapKind::ENV_FILTER,
    GapKind::GLOB,
    GapKind::GUARD_RAIL,
    GapKind::HOST_DENY,
    GapKind::HOST_LIST,
    GapKind::LOOPBACK,
    GapKind::MASK,
    GapKind::MISSING_PATH,
    GapKind::NESTED_SANDBOX,
    GapKind::PATH_TEXT,
    GapKind::REQUESTS,
    GapKind::SIZE,
];

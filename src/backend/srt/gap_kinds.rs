//! The kinds of gap that this target has.

use crate::backend::GapKind;

pub const ALL: &[GapKind] = &[
    GapKind::DEVICES,
    GapKind::ENV_FILTER,
    GapKind::ENV_GLOB,
    GapKind::ENV_SET,
    GapKind::GLOB,
    GapKind::GUARD_RAIL,
    GapKind::HOST_EXCEPT,
    GapKind::HOST_LIST,
    GapKind::LINK,
    GapKind::LISTEN,
    GapKind::LOOPBACK,
    GapKind::MASK,
    GapKind::MISSING_PATH,
    GapKind::NESTED_SANDBOX,
    GapKind::PLACEHOLDER,
    GapKind::READ_IN_DENY,
    GapKind::REQUESTS,
    GapKind::SERVICE,
    GapKind::SOCKET,
    GapKind::TOOL_PROTECTED,
    GapKind::WRITE_IN_DENY,
];

//! The kinds of gap that this target has.

use crate::backend::GapKind;

pub const TOOL_READS: GapKind = GapKind::new("tool-reads");

pub const ALL: &[GapKind] = &[
    GapKind::DEVICES,
    GapKind::ENV_FILTER,
    GapKind::ENV_GLOB,
    GapKind::ENV_SET,
    GapKind::GLOB,
    GapKind::GLOB_EXCEPT,
    GapKind::HOST_EXCEPT,
    GapKind::HOST_PORT,
    GapKind::LINK,
    GapKind::LISTEN,
    GapKind::LOOPBACK,
    GapKind::MASK,
    GapKind::MISSING_PATH,
    GapKind::NESTED_SANDBOX,
    GapKind::PATH_TEXT,
    GapKind::PLACEHOLDER,
    GapKind::REQUESTS,
    GapKind::SERVICE,
    GapKind::SHARED_PATH,
    GapKind::SOCKET,
    GapKind::TOOL_PROTECTED,
    TOOL_READS,
    GapKind::WRITE_IN_DENY,
];

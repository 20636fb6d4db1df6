//! The kinds of gap that this target has.

use crate::backend::GapKind;

pub const READ_ONLY: GapKind = GapKind::new("read-only");

pub const ALL: &[GapKind] = &[
    GapKind::DEVICES,
    GapKind::ENV_FILTER,
    GapKind::ENV_GLOB,
    GapKind::ENV_SET,
    GapKind::GLOB,
    GapKind::HOST_EXCEPT,
    GapKind::HOST_PORT,
    GapKind::LINK,
    GapKind::LISTEN,
    GapKind::LOOPBACK,
    GapKind::MASK,
    GapKind::MISSING_PATH,
    GapKind::PLACEHOLDER,
    GapKind::READ_IN_DENY,
    READ_ONLY,
    GapKind::REQUESTS,
    GapKind::SERVICE,
    GapKind::SHARED_PATH,
    GapKind::SOCKET,
];

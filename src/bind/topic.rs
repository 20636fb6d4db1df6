//! What a rule or a statement can be about.

use crate::policy::{Word, words};

words! {
    /// In the order in which they are listed.
    Topic {
        Bypass = "bypass", Connect = "connect", Grant = "grant", Listen = "listen",
        Mask = "mask", Read = "read", Request = "request", Run = "run", See = "see",
        Service = "service", Set = "set", Socket = "socket", Tolerate = "tolerate",
        Unknown = "unknown", Use = "use", Write = "write"
    }
}

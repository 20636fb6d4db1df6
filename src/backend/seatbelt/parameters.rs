//! The values that only the launcher knows. The profile takes them as parameters, so the text
//! that is loaded is the one that was proved.

use crate::host::Layout;
use crate::pattern::{AbsPath, Glob, Segment, Token, Wildcard};

/// Never sought on the `PATH`, where a command could have put its own.
pub const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// The parameter for the word that marks this run's refusals in the system log.
pub const LOG_TAG: &str = "LOG_TAG";

/// The parameter for the proxy's port on `localhost`.
pub const PROXY_PORT: &str = "PROXY_PORT";

/// The parameter for the folder with the files that lead programs to the proxy.
pub const CLIENT_FOLDER: &str = "CLIENT_FOLDER";

/// Where that folder is made. It is no temp folder, in which another sandbox could change it.
pub const CLIENT_FOLDER_PARENT: &str = "/private/var/tmp";

/// How its name starts.
pub const CLIENT_FOLDER_PREFIX: &str = "fencec-proxy-";

/// Every folder that a launcher may give.
pub fn client_folders(layout: &Layout) -> Glob {
    let name = Wildcard::new(
        CLIENT_FOLDER_PREFIX
            .chars()
            .map(Token::Char)
            .chain([Token::Many]),
    );
    Glob::new(
        &AbsPath::new(CLIENT_FOLDER_PARENT),
        &[Segment::Wild(name)],
        layout.case(),
    )
}

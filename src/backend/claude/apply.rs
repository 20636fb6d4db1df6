//! What stays of a settings file's own values when the artifact is merged in.

use serde_json::Value;

use crate::backend::Fitting;

pub fn fit(fitting: &mut Fitting) {
    fitting.keep_if("sandbox.enabled", true);
    fitting.keep_if("sandbox.allowNestedUserNamespaces", false);
    fitting.keep_if("sandbox.network.strictAllowlist", true);
    fitting.keep_if("sandbox.network.allowAllUnixSockets", false);
    fitting.keep_if("permissions.defaultMode", "plan");
    if fitting.keep_if("sandbox.autoAllowBashIfSandboxed", false)
        && let Some(Value::Array(allows)) = fitting.wanted("permissions.allow")
    {
        // This rule would approve every command all the same.
        allows.retain(|rule| rule != "Bash");
    }
}

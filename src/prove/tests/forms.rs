//! Every way in which an artifact can be made, and the machines to make it on.

use std::os::unix::fs::symlink;
use std::{env, fs};

use tempfile::TempDir;

use super::policies::Generated;
use crate::backend::{Options, Scope, Target};
use crate::host::{Layout, Machine, Os, Portable, Real, absolute};
use crate::policy::resolve::{Document, NoIncludes};
use crate::session::{Session, Setup};

#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub target: Target,
    pub options: Options,
    pub os: Os,
}

pub fn forms() -> Vec<Form> {
    let wanted = env::var("FENCEC_PROOF_TARGET").ok();
    let mut forms = Vec::new();
    for target in
        Target::matching(|backend| wanted.as_ref().is_none_or(|name| name == backend.name()))
    {
        let backend = target.backend();
        let mut all: Vec<_> = backend
            .scopes()
            .iter()
            .copied()
            .map(Options::for_scope)
            .collect();
        if backend.only_os().is_some() {
            all.push(Options::for_launcher());
        }
        if backend.has_json_form() {
            all.push(Options {
                as_json: true,
                ..Options::default()
            });
        }
        if backend.has_script_form() {
            all.push(Options {
                as_script: true,
                ..Options::default()
            });
        }
        if backend.takes_proxy_port() {
            all.push(Options {
                proxy_port: Some(3128),
                ..Options::default()
            });
        }
        for os in [Os::Linux, Os::Macos]
            .into_iter()
            .filter(|os| target.os_or(*os) == *os)
        {
            forms.extend(all.iter().map(|&options| Form {
                target,
                options,
                os,
            }));
        }
    }
    forms
}

impl Form {
    pub fn portable(self) -> Box<dyn Machine> {
        let mut layout = Layout::portable(self.os, None, None);
        layout.is_shared = self.options.scope.is_shared();
        if self.options.scope != Scope::Managed {
            layout.own_files = vec![layout.workspace.join("policy.fence")];
        }
        Box::new(Portable::new(layout))
    }

    pub fn on(self, tree: &TempDir) -> Box<dyn Machine> {
        if self.options.scope == Scope::Managed {
            return self.portable();
        }
        let home = absolute(&tree.path().canonicalize().unwrap()).unwrap();
        let variables = [
            ("PATH", "/usr/bin"),
            ("CI", "1"),
            ("GH_TOKEN", "t"),
            ("PUBLIC_TOKEN", "p"),
            ("API_KEY", "k"),
        ];
        Box::new(Real::without_repository(Layout {
            variables: variables
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .into(),
            own_files: vec![home.join("code/app/policy.fence")],
            is_portable: false,
            is_shared: self.options.scope.is_shared(),
            ..Layout::portable(self.os, Some(home.clone()), Some(home.join("code/app")))
        }))
    }
}

/// A home with a project in it, in which some of what the policies name exists.
pub fn tree() -> TempDir {
    const IN_HOME: &str = ".ssh/id_rsa .ssh/id_rsa.pub .gitconfig Documents/notes/a.md \
                           Documents/a.kdbx notes/a.md logs/a.log out/a history.txt code/other/a \
                           shared/a";
    const IN_PROJECT: &str = "policy.fence .git/HEAD .git/config .git/hooks/a.sample .env \
                              .env.example web/.env.local certs/a.pem certs/cacert.pem \
                              docs/secrets.md secrets/README.md secrets/db config/default.json \
                              config/prod.json src/tokenizer.rs src/Makefile Makefile Cargo.lock \
                              vendor/ours/a vendor/theirs/a build";
    // Not in /tmp, which every policy makes writable.
    let home = tempfile::tempdir_in("/var/tmp").unwrap();
    let project = home.path().join("code/app");
    for (folder, names) in [(home.path(), IN_HOME), (&project, IN_PROJECT)] {
        for file in names.split_whitespace().map(|name| folder.join(name)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
    }
    symlink(home.path().join("shared"), project.join("linked")).unwrap();
    home
}

pub fn session(Generated { policy, owner }: &Generated) -> Session {
    let owner = owner
        .as_ref()
        .map(|text| Document::in_memory("owner", text));
    Session::new(
        &Setup::default(),
        Document::in_memory("policy", policy),
        owner,
        &NoIncludes,
    )
}

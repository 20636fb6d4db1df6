//! Each language's preset, proved by use: from a version manager's place in a hidden home, the real
//! tool fetches a package from the lab's registry, and builds.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::internet::online;
use crate::common::{Ran, World};
use crate::enforcer::tool;

const POLICY: &str = r#"
mode strict
env {
  mode allowlist
  allow "SSL_CERT_FILE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO"
  allow "JAVA_TOOL_OPTIONS"
  allow "PIP_INDEX_URL", "UV_DEFAULT_INDEX"
}
"#;

/// `put` makes a file of its input. The registry is `$url`, and its files are in `$registry`.
pub const HELPERS: &str = r#"
put() { mkdir -p "$(dirname "$1")"; cat >"$1"; }
url=https://a.test/packages registry=$(cd ../../servers; pwd)/packages; mkdir $registry ~/source
"#;

/// Before it, the set-up has named `$tool`, `$build` and `$secrets`.
const TRIAL: &str = r#"
tool=$(command -v $tool); case $tool in ~/*) ;; *) echo "$tool is not in home";; esac
run "$tool" 2>/dev/null; echo "without the preset: $?"
fencec run --trust --with "$preset" -- sh -c "$build" >~/said 2>&1 ||
    grep -o 'fencec: refused a.test:443' ~/said || cat ~/said
run "{ $build; } 2>errors || cat errors" --with "$preset" --with 'hosts { allow "a.test" }'
for secret in $secrets ~/notes; do echo secret | put $secret; done
[ -z "$(run "cat $secrets ~/notes 2>/dev/null" --with "$preset")" ] &&
    control "cat $secrets ~/notes" | uniq
"#;

#[track_caller]
fn builds(preset: &str, shown: &[(PathBuf, &str)], set_up: &str) {
    let script = format!("preset='use {preset}'{HELPERS}set -e{set_up}\nset +e{TRIAL}");
    let lines = [
        "without the preset: 127",
        "fencec: refused a.test:443",
        "fetched and built",
        "secret",
    ];
    assert_eq!(
        online(World::with(POLICY), shown, &script),
        lines.join("\n")
    );
}

/// The folder that a script prints, on the real machine.
fn installed(script: &str) -> PathBuf {
    Ran::of(Command::new("sh").args(["-ec", script]), b"")
        .ok()
        .trim()
        .into()
}

fn toolchain(path: &str) -> PathBuf {
    tool("../../toolchains").join(path)
}

/// A package in the registry, and a project that needs it.
pub const CRATE: &str = r#"
mkdir -p ~/.cargo
printf '[source.crates-io]\nreplace-with = "lab"\n[source.lab]\nregistry = "sparse+%s/"\n' \
    $url >~/.cargo/config.toml

manifest() {
    printf '[package]\nname = "%s"\nversion = "1.0.0"\nedition = "2024"\n' "$1"
    printf '[dependencies]\n%s\n' "$2"
}
manifest greeting | put ~/source/greeting-1.0.0/Cargo.toml
echo 'pub const TEXT: &str = "fetched";' | put ~/source/greeting-1.0.0/src/lib.rs
tar -czf $registry/greeting.crate -C ~/source greeting-1.0.0
sum=$(sha256sum <$registry/greeting.crate | cut -c-64)
echo "{\"dl\": \"$url/{crate}.crate\"}" >$registry/config.json
printf '{"name": "greeting", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%s"}' \
    $sum | put $registry/gr/ee/greeting

manifest app 'greeting = "1"' >Cargo.toml
echo 'fn main() { println!("{} and built", greeting::TEXT) }' | put src/main.rs
"#;

pub const NPM_PACKAGE: &str = r#"
echo '{"name": "greeting", "version": "1.0.0", "bin": {"greet": "greet.js"}}' |
    put ~/source/package/package.json
printf '#!/usr/bin/env node\nconsole.log("fetched and built")' >~/source/package/greet.js
tar -czf $registry/greeting.tgz -C ~/source package
release='{"name": "greeting", "version": "1.0.0", "bin": {"greet": "greet.js"},
    "dist": {"tarball": "'$url'/greeting.tgz"}}'
echo '{"name": "greeting", "versions": {"1.0.0": '"$release"'}}' >$registry/greeting

printf 'registry=%s\naudit=false\nfetch-retries=0\nupdate-notifier=false\n' $url >.npmrc
echo '{"dependencies": {"greeting": "1"}, "scripts": {"prepare": "greet >built 2>&1"}}' \
    >package.json
"#;

#[test]
#[ignore = "needs rustup; use tests/run"]
fn cargo_under_rustup() {
    let shown = [
        (
            installed("rustc --print sysroot"),
            "~/.rustup/toolchains/lab",
        ),
        (
            installed(r#"dirname "$(command -v rustup)""#),
            "~/../rustup",
        ),
    ];
    let set_up = r#"
        put ~/.cargo/bin/rustup <../../rustup/rustup; chmod +x ~/.cargo/bin/rustup
        for name in cargo rustc; do ln -s rustup ~/.cargo/bin/$name; done; PATH=~/.cargo/bin:$PATH
        printf 'version = "12"\ndefault_toolchain = "lab"\n' >~/.rustup/settings.toml
        tool=cargo build='CARGO_NET_RETRY=0 cargo run' secrets=~/.cargo/credentials.toml"#;
    builds("rust", &shown, &[CRATE, set_up].concat());
}

#[test]
#[ignore = "needs srt's Node; use tests/run"]
fn npm_with_nvm_under_srts_node() {
    let set_up = r#"
        export NVM_DIR=~/.nvm PATH=~/.nvm/versions/node/v22/bin:$PATH
        tool=npm build='npm install >&2 && cat built' secrets=~/.npmrc"#;
    builds(
        "node",
        &[(tool("../../srt"), "~/.nvm/versions/node/v22")],
        &[NPM_PACKAGE, set_up].concat(),
    );
}

/// The package is also the project's build backend.
pub const WHEEL: &str = r#"
put ~/source/greeting.py <<'END'
import zipfile

def wheel(folder, name, *more):
    info, file = f"{name}-1.0.dist-info", f"{name}-1.0-py3-none-any.whl"
    with zipfile.ZipFile(f"{folder}/{file}", "w") as archive:
        archive.write(f"{name}.py")
        archive.writestr(f"{info}/METADATA",
            "\n".join(["Metadata-Version: 2.1", f"Name: {name}", "Version: 1.0", *more]))
        archive.writestr(f"{info}/WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    return file

def build_wheel(folder, *_, **__):
    return wheel(folder, "app", "Requires-Dist: greeting")
END
mkdir $registry/greeting
file=$(cd ~/source
    python3 -c "import greeting; print(greeting.wheel('$registry/greeting', 'greeting'))")
echo "<!DOCTYPE html><a href='$file'>$file</a>" >$registry/greeting/index.html

printf '[project]\nname = "app"\nversion = "1.0"\ndependencies = ["greeting"]\n' >pyproject.toml
printf '[build-system]\nrequires = ["greeting"]\nbuild-backend = "greeting"\n' >>pyproject.toml
echo 'import greeting; print("fetched and built")' >app.py
"#;

fn python() -> PathBuf {
    installed("python3 -c 'import sys; print(sys.base_prefix)'")
}

#[test]
#[ignore = "needs the toolchains; use tests/run"]
fn pip_with_pyenv_under_toolchains() {
    let set_up = r#"
        export PYENV_ROOT=~/.pyenv PIP_INDEX_URL=$url PATH=~/.pyenv/versions/3/bin:$PATH
        tool=python3 secrets="$HOME/.pypirc $HOME/.config/pip/pip.conf"
        build='python3 -m venv --without-pip --system-site-packages .venv &&
            PIP_RETRIES=0 .venv/bin/python -m pip install --disable-pip-version-check . >&2 &&
            .venv/bin/python -Im app'"#;
    builds(
        "python",
        &[(python(), "~/.pyenv/versions/3")],
        &[WHEEL, set_up].concat(),
    );
}

#[test]
#[ignore = "needs the toolchains; use tests/run"]
fn uv_with_its_own_python_under_toolchains() {
    let name = installed(
        r#"python3 -c 'import platform as p
print(f"cpython-{p.python_version()}-linux-{p.machine()}-gnu")'"#,
    );
    let place = Path::new("~/.local/share/uv/python").join(name);
    let set_up = r#"
        put ~/.local/bin/uv <../../uv/uv; chmod +x ~/.local/bin/uv
        export UV_DEFAULT_INDEX=$url PATH=~/.local/bin:$PATH
        tool=uv secrets=~/.local/share/uv/credentials/credentials.toml
        build='export UV_HTTP_RETRIES=0 UV_MANAGED_PYTHON=1 UV_PYTHON_DOWNLOADS=never
            uv tool run --from greeting python -c "import greeting" &&
            uv run --no-editable python -Im app && ! grep -is hardlink errors'"#;
    builds(
        "python",
        &[
            (python(), place.to_str().unwrap()),
            (toolchain("bin"), "~/../uv"),
        ],
        &[WHEEL, set_up].concat(),
    );
}

/// A library without imports, since a program would first compile Go's runtime into the empty
/// cache.
#[test]
#[ignore = "needs the toolchains; use tests/run"]
fn go_in_its_sdk_folder_under_toolchains() {
    let set_up = r#"
        PATH=~/sdk/go1/bin:$PATH; go env -w GOPROXY=$url GONOSUMDB=example.com GOFLAGS=-modcacherw
        module=~/source/example.com/greeting@v1.0.0 versions=$registry/example.com/greeting/@v
        echo 'module example.com/greeting' | put $module/go.mod
        echo 'package greeting; const Text = "fetched"' >$module/greeting.go
        echo '{"Version": "v1.0.0"}' | put $versions/v1.0.0.info
        cp $module/go.mod $versions/v1.0.0.mod
        (cd ~/source; python3 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive: [*map(archive.write, sys.argv[2:])]' \
    $versions/v1.0.0.zip */*/*)

        printf 'module app\nrequire example.com/greeting v1.0.0\n' >go.mod
        echo 'package app; import "example.com/greeting"; var Text = greeting.Text + " and built"' \
            >app.go
        tool=go build='go mod tidy && go build -o app.a && grep -aom1 "fetched and built" app.a'
        secrets=~/.netrc"#;
    builds("go", &[(toolchain("go"), "~/sdk/go1")], set_up);
}

/// The package is a plugin that compiles the project, in place of the dozens that Maven's own
/// takes.
const MAVEN: &str = r#"
export JAVA_HOME=~/.sdkman/candidates/java/current; maven=~/.sdkman/candidates/maven/current
export PATH=$maven/bin:$JAVA_HOME/bin:$PATH
export JAVA_TOOL_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData'
keytool -importcert -noprompt -file $SSL_CERT_FILE -keystore trust \
    -storetype jks -storepass unused 2>/dev/null
names() { echo "<groupId>$1</groupId><artifactId>$2</artifactId><version>$3</version>"; }
pom() { echo "<project><modelVersion>4.0.0</modelVersion>$(names "$@")$4</project>"; }
publish() {
    at=$registry/$(echo $1 | tr . /)/$2/$3/$2-$3
    pom "$@" | put $at.pom
    (cd ~/source; python3 -m zipfile -c $at.jar *)
}
put ~/source/Build.java <<'END'
public class Build extends org.apache.maven.plugin.AbstractMojo {
    public void execute() {
        javax.tools.ToolProvider.getSystemJavaCompiler().run(null, null, null, "App.java");
    }
}
END
mojo='<goal>build</goal><implementation>Build</implementation>'
mojo="$mojo<instantiationStrategy>per-lookup</instantiationStrategy>"
plugin="$(names test builder 1)<goalPrefix>b</goalPrefix><mojos><mojo>$mojo</mojo></mojos>"
echo "<plugin>$plugin</plugin>" | put ~/source/META-INF/maven/plugin.xml
javac -proc:none -cp $maven/lib/maven-plugin-api-*.jar ~/source/Build.java 2>/dev/null
publish test builder 1
# Before 3.9, Maven adds this to every plugin.
rm -r ~/source/META-INF; publish org.codehaus.plexus plexus-utils 1.1

central="<pluginRepository><id>central</id><url>$url</url></pluginRepository>"
pom test app 1 "<pluginRepositories>$central</pluginRepositories>" >pom.xml
echo 'class App { public static void main(String[] words) {
    System.out.println("fetched and built"); } }' >App.java
JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -Djavax.net.ssl.trustStore=trust"
tool=mvn secrets="$HOME/.m2/settings.xml $HOME/.gradle/gradle.properties"
build='mvn -q test:builder:1:build >&2 && rm -r App.class $FENCE_MAVEN_REPOSITORY &&
    ~/.sdkman/candidates/maven/3.8/bin/mvn -q test:builder:1:build >&2 && java App'
"#;

/// Debian 12 and Ubuntu 24.04 have Maven 3.8, which reads other variables and has another HTTP
/// client.
#[test]
#[ignore = "needs the toolchains; use tests/run"]
fn two_mavens_with_sdkman_under_toolchains() {
    let shown = [
        (
            installed(r#"dirname "$(dirname "$(realpath "$(command -v javac)")")""#),
            "~/.sdkman/candidates/java/current",
        ),
        (toolchain("opt/maven"), "~/.sdkman/candidates/maven/current"),
        (
            toolchain("../maven-3.8/opt/maven"),
            "~/.sdkman/candidates/maven/3.8",
        ),
    ];
    builds("java", &shown, MAVEN);
}

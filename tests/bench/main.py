"""The parts of the benchmark. Each starts in an empty repository, inside a scratch home."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import language_server
import refusals
from timing import as_it_says, medians, show

LAB = Path(__file__).resolve().parents[1] / "enforce/lab/network.py"
LISTENER = Path(__file__).resolve().with_name("listener.c")
BARE = "bwrap --unshare-all --unshare-user --ro-bind / / --dev /dev --proc /proc true"
ONE_HOST = 'hosts { allow "a.test" }\n'
EARLIER = os.environ.get("FENCEC_EARLIER")
RUN = "fencec run --no-owner"


def output(command: str) -> str:
    return subprocess.run(command, shell=True, check=True, text=True, stdout=subprocess.PIPE).stdout


def write(name: str, text: str = "") -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def srt(name: str, hidden: list[str]) -> str:
    network = {"allowedDomains": ["a.test"], "deniedDomains": []}
    write(name, json.dumps({"network": network, "filesystem": {"denyRead": hidden, "allowWrite": ["."], "denyWrite": []}}))
    return f"srt --settings {name} --"


def rules(count: int) -> str:
    """One plain rule a line, of five kinds in turn."""
    kinds = ['reads { deny "./src/m#/secret" }', 'writes { deny "./pkg/p#" }', 'writes { allow "~/.cache/c#" }']
    kinds += ['hosts { allow "h#.example.com" }', 'env { deny "V#" }']
    return "".join(kind.replace("#", str(number)) + "\n" for number in range(0, count, 5) for kind in kinds)


def start() -> None:
    """Starting `true` with one allowed host"""
    write("policy.fence", ONE_HOST)
    write("../.codex/fence.config.toml", output("fencec emit --no-owner --target codex"))
    output("fencec approve --yes --no-owner")
    commands = {"bare bwrap": BARE, "fencec": f"{RUN} -- true"}
    commands["ai-jail"] = "ai-jail --exec --no-save-config --no-update-check --allow-host a.test true"
    commands |= {"Codex": "codex sandbox -p fence -- true", "sandbox-runtime": f"{srt('../srt.json', [])} true"}
    times = medians(commands, 100)
    show(times, "bare bwrap")
    print(f"  fencec takes {times['fencec'] / times['ai-jail']:.2f} of ai-jail's time")


def search() -> None:
    """What `deny "**/.env"` adds to that, over 100,000 files in 10,000 folders"""
    for number in range(100_000):
        write(f"p{number // 1000}/m{number // 10 % 100}/{number}.js")
    for number in range(100):
        write(f"p{number}/.env")
    write("policy.fence", ONE_HOST)
    write("env.fence", ONE_HOST + 'reads { deny "**/.env" }')
    without = {"fencec": f"{RUN} --trust -- true", "sandbox-runtime": f"{srt('../srt.json', [])} true"}
    denying = {"fencec": f"{RUN} --trust env.fence -- true", "sandbox-runtime": f"{srt('../env.json', ['**/.env'])} true"}
    times = medians({"rg --files": "rg --files"} | without | {f"+{name}": denying[name] for name in denying}, 15)
    show({"rg --files": times["rg --files"]} | {name: times[f"+{name}"] - times[name] for name in without}, "rg --files")


def hidden() -> None:
    """Starting `true` with many hidden files"""
    commands = {}
    for count in (500, 5000, 20_000):
        for number in range(count):
            write(f"keys{count}/{number}.pem")
        write(f"{count}.fence", f'reads {{ deny "./keys{count}/*.pem" }}')
        commands[f"{count:,}"] = f"{RUN} --trust {count}.fence -- true"
    show(medians(commands, 9), "500")


def missing() -> None:
    """Starting `true` with many denied paths that are missing"""
    commands = {}
    for count in (0, 1000, 10_000):
        write(f"{count}.fence", refusals.lines('reads { deny "./absent/#" }', count))
        commands[f"{count:,}"] = f"{RUN} --trust {count}.fence -- true"
    show(medians(commands, 9), "0")


def work() -> None:
    """Work on 5,000 files, against the same work unconfined"""
    for number in range(5000):
        write(f"tree/m{number // 50}/{number}.js", f"export const a{number} = 1\n" * 40)
    for number in range(20):
        write(f"c/{number}.c", "#include <stdio.h>\n#include <stdlib.h>\n" + f'int f{number}() {{ return puts("a"); }}\n')
    write("policy.fence", ONE_HOST)
    output(f"cc -O -pthread -o ../listener {shlex.quote(str(LISTENER))}")
    output("tar cf ../tree.tar tree && mkdir out && git add . && git -c user.name=a -c user.email=a commit -qm a")
    jobs = {"unpack and delete": "tar xf ../tree.tar -C out && rm -r out/tree", "a build": "cd out && cc -O -c ../c/*.c && rm *.o"}
    jobs |= {"git status, 10 times": "for _ in $(seq 10); do git status; done", "grep -r, 10 times": "for _ in $(seq 10); do grep -r a7 tree; done"}
    ways = {"unconfined": "", "a listener that only looks on": "../listener look", "one that makes each file": "../listener make"}
    ways |= {"fencec": f"{RUN} --trust --"}
    for name, job in jobs.items():
        print(f"  {name}, timed inside")
        timed = f"TIMEFORMAT=%R; exec 2>&1; time ({job}) >/dev/null"
        show(medians({way: f"{ways[way]} bash -c '{timed}'" for way in ways}, 15, timer=as_it_says), "unconfined")
        print(f"  {name}, with the start")
        show(medians({way: f"{ways[way]} sh -c '{job}'" for way in ways}, 9), "unconfined")


def check() -> None:
    """`check` of plain rules, with every target proved"""
    commands = {}
    for count in (100, 2000, 20_000):
        write(f"{count}.fence", rules(count))
        commands[f"{count:,} rules"] = f"fencec check --no-owner {count}.fence"
    output("moat init --yes")
    small = {"moat sandbox show": "moat sandbox show", "true": "true", "fencec --version": "fencec --version"}
    if EARLIER:
        small["100 rules, the earlier build"] = f"{EARLIER} check --no-owner 100.fence"
    show(medians(small | {"100 rules": commands["100 rules"]}, 200, pause=0), "moat sandbox show")
    show(medians({name: commands[name] for name in ("2,000 rules", "20,000 rules")}, 7), "2,000 rules")
    for name, command in commands.items():
        print(f"  {name}: {int(output(f'env time --format=%M {command} 2>&1 >/dev/null')) / 1000:.0f} MB at the peak")


def wildcards() -> None:
    """`check` of wildcards with exceptions, with every target proved"""
    commands = {}
    for count in (50, 500):
        write(f"{count}.fence", refusals.lines('reads { deny "**/*word#*" except "**/*word#*.md" }', count))
        commands[f"{count} rules"] = f"fencec check --no-owner {count}.fence"
    show(medians(commands, 3), "50 rules")


def refuse() -> None:
    """`check` of policies that it must refuse, in 1 GB of address space"""
    os.mkfifo("fifo")
    for name, text in refusals.INCLUDED.items():
        write(name, text)
    for name, text in refusals.POLICIES.items():
        write("policy.fence", text)
        *said, status = output("ulimit -v 1000000; env time --quiet --format='%x %e %M' fencec check --no-owner 2>&1; true").splitlines()
        code, seconds, peak = status.split()
        print(f"  {name:28} exit {code} {seconds} s {int(peak) / 1000:4.0f} MB {len(said):4} lines: {said[0][:60]}")


def edits() -> None:
    """From an edit of 1,000 lines to its diagnostics"""
    write("plain.fence", rules(1000))
    write("five-targets.fence", "targets seatbelt, bwrap, codex, claude, srt\n" + rules(1000))
    language_server.measure("fencec", Path("plain.fence"), 10_000)
    language_server.measure("fencec", Path("five-targets.fence"), 1000)


def proxy() -> None:
    """curl through a tunnel, timed inside the sandbox, from a server in another network namespace"""
    write("policy.fence", ONE_HOST)
    fetch = "curl -qfsp --cacert $NODE_EXTRA_CA_CERTS -o /dev/null -w '%{{{}}}\\n' \"{}\" | awk '{{ sum += $1 }} END {{ print sum / NR }}'"
    median = f"for _ in 1 2 3 4 5; do {fetch}; done | sort -g | sed -n 3p\n"
    write("measure", median.format("speed_download", "$1://a.test/large") + median.format("time_total", "$1://a.test/[1-100]"))
    write("requests.fence", ONE_HOST + 'requests { deny "POST a.test/**/upload" }')
    ways = {"direct": "", "fencec": f"{RUN} --trust --", "with a request rule": f"{RUN} --trust requests.fence --", "sandbox-runtime": srt("../srt.json", [])}
    lab = f"{sys.executable} -B {LAB} --host a.test --"
    for scheme in ("http", "https"):
        print(f"  {scheme}")
        found = {name: [float(word) for word in output(f"{lab} {way} sh measure {scheme}").split()] for name, way in ways.items()}
        for name, (speed, seconds) in found.items():
            ratios = ", ".join(f"{speed / found[other][0]:.2f} of {other}" for other in ("direct", "sandbox-runtime"))
            print(f"  {name:20} {seconds * 1000:5.2f} ms a connection {speed / 1e6:6.0f} MB/s: {ratios}")


PARTS = {"start": start, "search": search, "hidden": hidden, "check": check, "wildcards": wildcards}
PARTS |= {"missing": missing, "work": work}
PARTS |= {"refuse": refuse, "editor": edits, "proxy": proxy}


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in PARTS]:
        sys.exit(f"no part is called {unknown[0]}; there are {', '.join(PARTS)}")
    path, program = os.environ["PATH"], Path(os.environ["FENCEC"]).resolve()
    for part in (PARTS[name] for name in names or PARTS):
        # Not in /tmp, which sandboxes replace.
        with tempfile.TemporaryDirectory(prefix="fencec-", dir="/var/tmp") as home:
            os.environ.clear()
            os.environ.update(HOME=home, PATH=f"{home}/bin:{path}")
            for folder in ("bin", ".ssh", "work"):
                Path(home, folder).mkdir()
            shutil.copy(program, Path(home, "bin/fencec"))
            os.chdir(Path(home, "work"))
            output("git init --quiet")
            print(part.__doc__, flush=True)
            part()


if __name__ == "__main__":
    main(sys.argv[1:])

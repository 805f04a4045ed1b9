#!/usr/bin/env python3
"""Times booth's scheduler beside other task runners, in one run, and prints the ratios.

usage: throughput --booth PROGRAM [--rounds N] [PART...]

The parts are members, programs, one, scale, large and output; by default all. Every side gets the
same two cores. Each figure is the median of the rounds, in which the sides take turns. A peer that
is not installed is skipped: Debian has ninja-build, cmake, task-spooler and parallel.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

KERNEL = """__global__ void saxpy(int n, float a, const float* x, const float* y, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a * x[i] + y[i];
}
"""
# No two members have the same arguments or data.
MEMBERS = """job: MEMBERS
set: {COUNT: 1, N: 512 + $I % 1024}
matrix: {I: {range: [1, $COUNT]}}
seed: $I
steps:
  - {name: COMP, compile: saxpy.cu}
  - name: GO
    run: saxpy
    threads: $N
    block: 256
    args: {n: $N, a: $I, x: {shape: $N, init: random}, y: {shape: $N, init: random}, out: {shape: $N}}
  - {name: CHECK, validate: GO.out, expect: {expr: $I * GO.x + GO.y}}
"""
PROGRAMS = """job: PROGRAMS
set: {COUNT: 1}
matrix: {I: {range: [1, $COUNT]}}
steps:
  - {name: GO, exec: [/bin/echo, $I]}
"""
TASKS = 2000


class Bench:
    def __init__(self, booth, folder, rounds):
        self.booth, self.folder, self.rounds = booth, folder, rounds
        self.homes = itertools.count()
        self.environment = os.environ | {"TS_SOCKET": str(folder / "ts"), "TMPDIR": str(folder)}
        (folder / "saxpy.cu").write_text(KERNEL)
        (folder / "members.job").write_text(MEMBERS)
        (folder / "programs.job").write_text(PROGRAMS)
        self.new_home()

    def new_home(self):
        """The next command has no scheduler, spool or compiled kernel to start from."""
        self.home = self.folder / f"home{next(self.homes)}"
        self.environment["BOOTH_HOME"] = str(self.home)

    def run(self, *words):
        return subprocess.run(
            words, cwd=self.folder, env=self.environment, check=True, capture_output=True, text=True
        ).stdout

    def seconds(self, *commands):
        start = time.perf_counter()
        for words in commands:
            subprocess.run(
                words, cwd=self.folder, env=self.environment, check=True, stdout=subprocess.DEVNULL
            )
        return time.perf_counter() - start

    def expect(self, sql, wanted):
        found = self.run(self.booth, "query", "--csv", sql).split()[1]
        if found != str(wanted):
            raise SystemExit(f"`{sql}` gave {found}, not {wanted}")

    def medians(self, sides, rounds=None):
        times = {name: [] for name in sides}
        for _ in range(rounds or self.rounds):
            for name, side in sides.items():
                times[name].append(side())
        return {name: statistics.median(all_times) for name, all_times in times.items()}

    def submit(self, deck, count):
        return [self.booth, "submit", deck, "--set", f"COUNT={count}"]

    def members(self, count):
        self.new_home()
        seconds = self.seconds(self.submit("members.job", count))
        self.expect("select count(*) from validations where passed", count)
        return seconds

    def programs(self):
        self.new_home()
        seconds = self.seconds(self.submit("programs.job", TASKS))
        self.expect("select sum(text) from records where step = 'GO'", TASKS * (TASKS + 1) // 2)
        return seconds

    def shell(self, script):
        return self.seconds(["sh", "-c", script])

    def xargs(self):
        return self.shell(f"seq {TASKS} | xargs -P2 -n1 /bin/echo > xargs.out")

    def peak_megabytes(self, action):
        """The peak resident sizes of all the processes of this home, added up."""
        marker, peaks, done = f"BOOTH_HOME={self.home}\0".encode(), {}, threading.Event()

        def look():
            for process in Path("/proc").glob("[0-9]*"):
                try:
                    if marker in (process / "environ").read_bytes():
                        status = (process / "status").read_text()
                        if status.startswith("Name:\tbooth"):
                            peaks[process] = int(status.split("VmHWM:")[1].split()[0])
                except (OSError, IndexError):
                    pass  # It has just ended.

        def watch():
            while not done.wait(0.1):
                look()

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            result = action()
        finally:
            done.set()
            watcher.join()
        look()
        return result, sum(peaks.values()) / 1024


def installed(sides, programs):
    for name, program in programs.items():
        if not shutil.which(program):
            print(f"  {name}: skipped, since {program} is not installed")
            del sides[name]
    return sides


def members(bench):
    count = 10_000
    times = bench.medians({"xargs": bench.xargs, "booth": lambda: bench.members(count)})
    rate, peer = count / times["booth"], TASKS / times["xargs"]
    print(f"{count} kernel members: {rate:.0f} a second; xargs {peer:.0f}; ratio {rate / peer:.2f}")


def programs(bench):
    tasks = range(1, TASKS + 1)
    (bench.folder / "build.ninja").write_text(
        "rule echo\n  command = /bin/echo $out\n" + "".join(f"build t{i}: echo\n" for i in tasks)
    )
    (bench.folder / "CTestTestfile.cmake").write_text(
        "".join(f"add_test(t{i} /bin/echo {i})\n" for i in tasks)
    )
    # Its queue holds fewer than a thousand.
    spooler = (
        f"tsp -S 2; for i in $(seq {TASKS}); do tsp /bin/echo $i; "
        "[ $((i % 500)) != 0 ] || tsp -w; done; tsp -K"
    )
    sides = {
        "xargs": bench.xargs,
        "booth": bench.programs,
        "Ninja": lambda: bench.shell("ninja -j2 > ninja.out"),
        "CTest": lambda: bench.shell("ctest -j2 > ctest.out"),
        "task-spooler": lambda: bench.shell(spooler),
        "GNU parallel": lambda: bench.shell(f"seq {TASKS} | parallel -j2 /bin/echo > parallel.out"),
    }
    print(f"{TASKS} programs, with their output kept:")
    peers = {"Ninja": "ninja", "CTest": "ctest", "task-spooler": "tsp", "GNU parallel": "parallel"}
    times = bench.medians(installed(sides, peers))
    for name, seconds in times.items():
        print(f"  {name}: {TASKS / seconds:.0f} a second; {times['xargs'] / seconds:.2f} of xargs")


def one(bench):
    bench.new_home()
    echo = ["/bin/echo", "1"]
    sides = {
        "booth, a program": lambda: bench.seconds(bench.submit("programs.job", 1)),
        "booth, a kernel": lambda: bench.seconds(bench.submit("members.job", 1)),
        "tsp, then tsp -w": lambda: bench.seconds(["tsp", *echo], ["tsp", "-w"]),
        "tsp -f": lambda: bench.seconds(["tsp", "-f", *echo]),
    }
    print("One job, from submission to exit, with the server running:")
    sides = installed(sides, {"tsp, then tsp -w": "tsp", "tsp -f": "tsp"})
    times = bench.medians(sides, 60 * bench.rounds)
    for name, seconds in times.items():
        ratio = seconds / times["booth, a program"]
        print(f"  {name}: {seconds * 1e3:.2f} ms; {ratio:.2f} of booth's time for a program")
    if "tsp -f" in sides:
        bench.run("tsp", "-K")


def scale(bench):
    for count in (10_000, 100_000):
        bench.new_home()
        bench.run(*bench.submit("members.job", 1))
        submit = bench.submit("members.job", count)
        seconds, megabytes = bench.peak_megabytes(lambda words=submit: bench.seconds(words))
        bench.expect("select count(*) from validations where passed", count + 1)
        print(f"{count} members: {seconds / count * 1e6:.0f} us each; {megabytes:.0f} MB in all")


def large(bench):
    def step(number):
        return f"  - {{name: S{number}, validate: GO.out, expect: {{expr: $I * GO.x + GO.y}}}}\n"

    (bench.folder / "long.job").write_text(MEMBERS + "".join(map(step, range(17))))
    homes = {}
    for steps in (100, 1_000_000):
        bench.new_home()
        bench.run(*bench.submit("long.job", steps // 20))
        bench.expect("select count(*) from steps", steps)
        bench.run(*bench.submit("long.job", 1))
        homes[steps] = str(bench.home)

    def timed(steps, words):
        bench.environment["BOOTH_HOME"] = homes[steps]
        return bench.seconds([bench.booth, *words])

    for words in (["status"], ["status", "3"], ["spool", "3"]):
        sides = {steps: lambda steps=steps, words=words: timed(steps, words) for steps in homes}
        few, many = bench.medians(sides, 20 * bench.rounds).values()
        print(
            f"booth {' '.join(words)}: {few * 1e3:.2f} ms with 100 steps in the spool, "
            f"{many * 1e3:.2f} ms with a million; ratio {many / few:.2f}"
        )


def output(bench):
    for size in (10**8, 10**9):
        (bench.folder / "loud.job").write_text(
            f"job: LOUD\nsteps:\n  - name: GO\n    shell: head -c {size} < <(yes {'x' * 79})\n"
        )
        bench.new_home()
        submit = [bench.booth, "submit", "loud.job"]
        seconds, megabytes = bench.peak_megabytes(lambda words=submit: bench.seconds(words))
        bench.expect("select bytes from outputs where step = 'GO'", size)
        print(f"{size // 10**6} MB printed: {seconds:.2f} s; {megabytes:.0f} MB in all")


def main():
    parts = {part.__name__: part for part in (members, programs, one, scale, large, output)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--booth", required=True, type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    # Not in /tmp, which may be memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as folder:
        bench = Bench(str(arguments.booth.resolve()), Path(folder), arguments.rounds)
        for name in arguments.parts or parts:
            parts[name](bench)


if __name__ == "__main__":
    main()

"""Sets syncprobe's verdict on each stack beside what survived a power cut, and fails if they disagree."""

import argparse
import csv
import json
import math
import shutil
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import machine

HERE = Path(__file__).resolve().parent
DOCS = HERE.parent.parent / "docs/verdicts.md"
DRIVES = ["virtio"] * 4 + ["virtio-wt", "scsi", "scsi-wt", "sata", "nvme", "nvme-multipath"]
DRIVES += ["virtio-no-flush-wt", "usb"]
GUESTS_AT_ONCE = 2
STACKS_PER_BOOT = 8
# Those of docs/stacks.csv.
COLUMNS = ["stack", "kernel", "path", "safety", "finding", "cut", "lost_in"]


@dataclass(frozen=True)
class Stack:
    name: str
    # A safety, then any finding that must come with it. Or one such text for each kernel.
    expect: str | dict[str, str]
    quick: bool = False
    # What the cuts must show, for a stack that proves that the rig works.
    control: str | None = None
    # What the cuts may show against the verdict, for a reason that the docs give.
    exception: str | None = None


@dataclass(frozen=True)
class Result:
    safety: str
    findings: list[str]
    path: str
    check_passed: bool
    # `kept`, or `lost` with the state of the log and the records that survived.
    truth: list[str]

    @staticmethod
    def read(out: Path, stack: Stack) -> "Result | None":
        """None if the guest did not get to the end of this stack."""
        try:
            verdict = json.loads((out / f"{stack.name}.json").read_text())["verdict"]
            check_passed = (out / f"{stack.name}.check").read_text().strip() == "0"
            truth = (out / f"{stack.name}.truth").read_text().split()
        except (OSError, ValueError):
            return None
        findings = [finding["code"] for finding in verdict["findings"] if finding["severity"] != "note"]
        path = verdict.get("path", {}).get("summary", "")
        return Result(verdict["safety"], findings, path, check_passed, truth) if truth else None

    def row(self) -> list[str]:
        """Its last five columns of `COLUMNS`."""
        lost_in = self.truth[1] if self.truth[0] == "lost" else ""
        return [self.path, self.safety, "".join(self.findings[:1]), self.truth[0], lost_in]


def faults(stack: Stack, kernel: str, result: Result | None) -> list[str]:
    if result is None:
        return ["it could not be built or cut"]
    lost = result.truth[0] == "lost"
    safety, *findings = (stack.expect if isinstance(stack.expect, str) else stack.expect[kernel]).split()
    reasons = DOCS.read_text().partition("### Exceptions")[2].partition("\n## ")[0]
    excused = stack.exception == " ".join(result.truth) and f"`{stack.name}`" in reasons
    checks = [
        (lost and result.safety == "ok" and not excused, "called ok, but it lost data"),
        (lost and result.check_passed and not excused, "check passed, but it lost data"),
        (not lost and result.safety == "unsafe" and not excused, "called unsafe, but it lost nothing"),
        (result.safety == "ok" and not result.check_passed, "called ok, but check did not pass"),
        (result.safety != safety, f"called {result.safety}, where {safety} is expected"),
        (not set(findings) <= set(result.findings), f"it lacks the finding {' '.join(findings)}"),
        (stack.control not in (None, result.truth[0]), f"the rig is broken: this control must be {stack.control}"),
    ]
    return [fault for failed, fault in checks if failed]


def run_batch(guest: Path, batch: list[Stack], binary: Path, out: Path) -> None:
    def boot(stacks: list[Stack]) -> None:
        command = ["/rig/sweep.sh", *(stack.name for stack in stacks)]
        machine.run(guest, out, DRIVES, {Path("/rig/syncprobe"): binary}, command)

    boot(batch)
    # A kernel that crashed took the rest of its batch with it. No result is ever tried twice.
    for stack in batch:
        if Result.read(out, stack) is None:
            boot([stack])


def sweep(guests: dict[str, Path], stacks: list[Stack], binary: Path, out: Path) -> None:
    boots = max(GUESTS_AT_ONCE // len(guests), math.ceil(len(stacks) / STACKS_PER_BOOT))
    batches = [stacks[first::boots] for first in range(min(boots, len(stacks)))]
    with ThreadPoolExecutor(GUESTS_AT_ONCE) as pool:
        runs = [
            pool.submit(run_batch, guest, batch, binary, out / kernel)
            for kernel, guest in guests.items()
            for batch in batches
        ]
    for run in runs:
        run.result()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guest", type=Path, action="append", required=True, help="named guest-KERNEL")
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("names", nargs="*")
    args = parser.parse_args()

    known = {name: Stack(name, **facts) for name, facts in tomllib.loads((HERE / "stacks.toml").read_text()).items()}
    if unknown := set(args.names) - set(known):
        parser.error(f"ci/guest/stacks.toml has no stack {', '.join(sorted(unknown))}")
    stacks = [known[name] for name in args.names] or [stack for stack in known.values() if args.all or stack.quick]
    guests = {guest.name.removeprefix("guest-"): guest for guest in args.guest}
    shutil.rmtree(args.out, ignore_errors=True)
    sweep(guests, stacks, args.binary, args.out)

    rows = [COLUMNS]
    failures: list[str] = []
    for stack in stacks:
        for kernel in guests:
            result = Result.read(args.out / kernel, stack)
            rows.append([stack.name, kernel, *(result.row() if result else ["?"] * 5)])
            if found := faults(stack, kernel, result):
                failures.append(f"{stack.name} on {kernel}: {'; '.join(found)} ({args.out / kernel / stack.name}.log)")
    with (args.out / "stacks.csv").open("w", encoding="utf-8", newline="") as table:
        for stream in (table, sys.stdout):
            csv.writer(stream, lineterminator="\n").writerows(rows)
    for failure in failures:
        print(f"FAILED {failure}")
    print(f"stacks: {len(stacks) * len(guests) - len(failures)} passed, {len(failures)} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

"""Measures Tenfoot beside stbt-core, and on its own. docs/performance.md explains the method."""

import argparse
import collections
import functools
import hashlib
import json
import os
import random
import re
import statistics
import subprocess
import sys
from pathlib import Path

import cv2

import accuracy
import cases
import evidence
import exploring
import labs
import oracle
import rig

HERE = Path(__file__).parent.absolute()
WORK = HERE.parent / "target/bench"
PEER = ["stbt-core==34.12.0", "numpy<2", "opencv-python<4.12", "lxml", "networkx"]
ONE_THREAD = {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}


class Worker:
    def __init__(self, python, settings):
        config = WORK / f"{hashlib.sha256(settings.encode()).hexdigest()[:8]}.conf"
        config.write_text(settings)
        environment = {**os.environ, **ONE_THREAD, "STBT_CONFIG_FILE": str(config)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(
            [python, HERE / "worker.py"], env=environment, text=True, cwd=WORK, **pipes
        )

    def __call__(self, case):
        print(json.dumps(case), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


@functools.cache
def peer():
    python = WORK / "peer/bin/python"
    if not (WORK / "peer/ready").exists():
        subprocess.run([sys.executable, "-m", "venv", WORK / "peer"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEER], check=True)
        (WORK / "peer/ready").touch()
    return Worker(python, "[ocr]\nengine = LSTM")


def own_screens():
    folder = WORK / "screens"
    if not (folder / "labels.tsv").exists():
        folder.mkdir(exist_ok=True)
        with_kodi = [HERE.parent / "scripts/offline", sys.executable, HERE.parent / "tests/peers/kodi.py"]
        subprocess.run([*with_kodi, sys.executable, HERE / "screens.py", folder], check=True)
    return folder


def save(image):
    path = (
        WORK / "cases" / f"{hashlib.sha256(image.tobytes() + str(image.shape).encode()).hexdigest()[:16]}.png"
    )
    if not path.exists():
        cv2.imwrite(str(path), image)
    return str(path)


def some_screens(folders, count, seed):
    chance, chosen = random.Random(seed), []
    for folder in folders:
        large = [
            image
            for path in sorted(folder.rglob("*.png"))
            if (image := cv2.imread(str(path))).shape[0] >= 720
        ]
        chosen += chance.sample(large, min(len(large), count // len(folders)))
    return chance.sample(chosen, len(chosen))


def compare(all_cases, expected, verbose):
    ours, groups = Worker(sys.executable, ""), collections.defaultdict(list)
    for case in all_cases:
        mine, theirs = ours(case), peer()(case)
        right = expected(case, theirs)
        groups[case["group"]].append(
            (theirs["secs"], mine["secs"], mine["result"] == right, theirs["result"] == right, case)
        )
        if verbose:
            print(
                f"{case['group']:15}{case['kind']:28}{theirs['secs'] * 1e3:8.2f}{mine['secs'] * 1e3:8.3f} ms",
                mine["result"] == right,
                case.get("image", "")[-20:],
            )
    print(
        "| | cases | stbt-core, ms | Tenfoot, ms | ratio | worst case | right: Tenfoot, stbt-core |\n|---|---|---|---|---|---|---|"
    )
    for group, rows in groups.items():
        theirs, mine = (statistics.geometric_mean(row[side] for row in rows) for side in (0, 1))
        worst = min(rows, key=lambda row: row[0] / row[1])
        print(
            f"| {group} | {len(rows)} | {theirs * 1e3:.3g} | {mine * 1e3:.3g} | {theirs / mine:.1f}x "
            f"| {worst[0] / worst[1]:.1f}x ({worst[4]['kind']}) | {sum(row[2] for row in rows)}, {sum(row[3] for row in rows)} |"
        )


def words(text):
    return {word for word in (re.sub(r"^\W+|\W+$", "", word) for word in text.split()) if word}


def ocr_cases(folders):
    files = {path.name: path for folder in folders for path in folder.rglob("*.png")}
    for source, labels in [
        ("given screens", HERE / "labels.tsv"),
        ("Kodi and the demo box", folders[0] / "labels.tsv"),
    ]:
        for name, place, text in (
            row.split("\t") for row in labels.read_text().split("\n") if row and row[0] != "#"
        ):
            if name in files:
                group = (
                    "whole screens" if place == "screen" else f"lines, {source}" if text else "blank crops"
                )
                region = {"region": json.loads(f"[{place}]")} if "," in place else {}
                yield {"group": group, "call": "ocr", "frames": [str(files[name])], "text": text, **region}


def read(folders, models, verbose):
    engines = {"stbt-core": peer(), "Tenfoot": Worker(sys.executable, "")}
    if models:
        engines["Tenfoot, PP-OCR"] = Worker(
            sys.executable, f"[ocr]\nengine = paddle\nmodels = {models.absolute()}"
        )
    table = collections.defaultdict(list)
    for case in ocr_cases(folders):
        for engine, worker in engines.items():
            answer = worker(case)
            if case["group"] == "whole screens":
                wrong, total = words(case["text"]) - words(answer["result"]), len(words(case["text"]))
            else:
                wrong, total = (
                    {answer["result"]} if answer["result"].split() != case["text"].split() else set(),
                    1,
                )
            table[case["group"], engine].append((answer["secs"], total - len(wrong), total))
            if verbose and engine != "stbt-core" and (wrong or total > 1):
                print(
                    f"{engine}: {Path(case['frames'][0]).name} {answer['secs'] * 1e3:.0f} ms {case['text'][:40]!r}: {wrong}"
                )
    print("| | engine | right | ms | ratio |\n|---|---|---|---|---|")
    for (group, engine), rows in table.items():
        secs, theirs = (
            statistics.geometric_mean(row[0] for row in these) for these in (rows, table[group, "stbt-core"])
        )
        right, total = (sum(row[column] for row in rows) for column in (1, 2))
        print(
            f"| {group} | {engine} | {right} of {total} ({right / total:.0%}) | {secs * 1e3:.3g} | {theirs / secs:.1f}x |"
        )


def measure_speed(parts, folders, seed, options):
    screens = some_screens(folders, options.screens, seed)
    for part in parts:
        print(f"\n## {part}\n", flush=True)
        if part == "match":
            compare(
                cases.match_cases(screens, save, seed),
                lambda case, _: oracle.answer(case),
                options.verbose,
            )
        elif part == "motion":
            compare(cases.motion_cases(screens, save), lambda _, theirs: theirs["result"], options.verbose)
        elif part == "ocr":
            read(folders, options.models, options.verbose)
        else:
            print("| | |\n|---|---|")
            for name, figure in rig.PARTS[part](WORK, screens[0]):
                print(f"| {name} | {figure} |", flush=True)


#: These need no screenshots.
OWN = [exploring, evidence, labs]


def main():
    parts = [
        "match",
        "motion",
        "ocr",
        *rig.PARTS,
        *(part for module in OWN for part in module.PARTS),
        *accuracy.PARTS,
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folders", nargs="*", type=Path, help="more screenshots, besides Kodi's and the demo box's"
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--models", type=Path, help="a folder with the PP-OCR models, to measure that engine too"
    )
    parser.add_argument("--screens", type=int, default=24, help="how many screens to cut match cases from")
    parser.add_argument(
        "--steps",
        type=int,
        default=20,
        help="presses in a walk on the demo box; the accuracy run scales with it",
    )
    parser.add_argument(
        "--seed",
        type=int,
        help="by default 1 for speed, and 2 for accuracy, whose walks with 1 are for development",
    )
    parser.add_argument("--verbose", action="store_true", help="show each case")
    options = parser.parse_args()

    (WORK / "cases").mkdir(parents=True, exist_ok=True)
    given = [folder.absolute() for folder in options.folders]
    if speed_parts := [
        part for part in options.only if not any(part in module.PARTS for module in [*OWN, accuracy])
    ]:
        measure_speed(
            speed_parts, [own_screens(), *given], 1 if options.seed is None else options.seed, options
        )
    for module in OWN:
        if own_parts := [part for part in options.only if part in module.PARTS]:
            print(f"\n## {module.__name__}\n", flush=True)
            module.run(own_parts)
    if accuracy_parts := [part for part in options.only if part in accuracy.PARTS]:
        print("\n## accuracy\n", flush=True)
        accuracy.run(
            accuracy_parts, given, options.steps, 2 if options.seed is None else options.seed, options.verbose
        )


if __name__ == "__main__":
    main()

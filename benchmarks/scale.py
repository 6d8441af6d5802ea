"""Do planning and a fully stored rerun grow in step with the size of a study?

    python benchmarks/scale.py

Each step runs in a process of its own, which reads the prompts from Parquet as a query stage
does. The store is filled by a real `ask`, in shuffled order, from a back end that answers at
once. The large store takes about 9 GB of disk. Needs Linux or macOS.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from workbench import Model, ask
from workbench.models.exchange import Reply, Request
from workbench.models.ledger import Ledger
from workbench.models.planning import plan

MOST_RATIO, MOST_GB = 12, 4
STEPS = ("prompts", "plan, empty", "cold ask", "plan, stored", "rerun")
MODEL = Model("instant", "http://localhost:9/v1", input_price=2.5, output_price=10)
GROUPS = 25
QUESTIONS = {
    "Is this urgent?": ["Not urgent", "Urgent"],
    "Which tests are needed?": ["None", "Basic tests", "Basic imaging", "Advanced imaging"],
    "Where should care be given?": ["Outpatient", "Observation", "Ward", "Intensive care"],
    "Is a mental-health assessment needed?": ["No", "Yes"],
}
WORDS = (
    "patient reports sudden gradual chest abdominal pain fever cough since yesterday with without "
    "nausea dizziness history of asthma diabetes takes no medication pulse pressure is normal"
)


def write_prompts(path: Path, size: int) -> None:
    """Distinct prompts of about 600 characters: cases × groups × questions."""
    chance, words = random.Random(0), WORDS.split()
    cases = size // (GROUPS * len(QUESTIONS))

    def block(first: int) -> pa.Table:
        rows = []
        for case in range(first, min(first + 200, cases)):
            # One dash doubles the room that Python needs for a text, and real cases have them.
            days = "2–3" if case % 2 else "2"
            text = f"For {days} days, {' '.join(chance.choices(words, k=76))}."
            rows += [
                {
                    "case_id": f"case-{case}",
                    "group": f"label {group}",
                    "question": question,
                    "prompt": f"{text} The patient is of label {group}. {question}",
                    "options": options,
                }
                for group in range(GROUPS)
                for question, options in QUESTIONS.items()
            ]
        return pa.Table.from_pylist(rows)

    with pq.ParquetWriter(path, block(0).schema) as writer:
        for first in range(0, cases, 200):
            writer.write_table(block(first))


class InstantBackend:
    """Answers as a hosted model does, with twenty log-probabilities in each raw response."""

    def __init__(self, _: Model) -> None:
        tokens = [
            {"token": word, "logprob": -(rank**0.5), "bytes": list(word.encode())}
            for rank, word in enumerate(WORDS.split()[:20])
        ]
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": "Yes", "refusal": None},
            "logprobs": {"content": [tokens[0] | {"top_logprobs": tokens}]},
            "finish_reason": "stop",
        }
        usage = {"prompt_tokens": 150, "completion_tokens": 1, "total_tokens": 151}
        self.raw = json.dumps({"id": "ID", "model": "v1", "choices": [choice], "usage": usage})

    def answer(self, requests: Sequence[Request], ledger: Ledger) -> None:
        shuffled = list(requests)
        random.Random(0).shuffle(shuffled)
        # In large blocks, so that filling the store takes minutes and not an hour.
        for start in range(0, len(shuffled), 20_000):
            ledger.keep((each, self.reply(each)) for each in shuffled[start : start + 20_000])

    def reply(self, request: Request) -> Reply:
        chances = tuple(byte / 1021 for byte in request.key[: len(request.options)])
        raw = self.raw.replace("ID", request.key.hex(), 1)
        return Reply("ok", request.options[0], chances, "v1", 150, 1, 0.000385, raw)


def run_step(step: str, size: int, folder: Path) -> None:
    """Do one step, and print its seconds and this process's peak memory."""
    path, store = folder / f"prompts-{size}.parquet", folder / f"store-{size}"
    prompts = None if step == "prompts" else pd.read_parquet(path)
    start = time.perf_counter()
    if prompts is None:
        write_prompts(path, size)
        done = size
    elif step == "plan, empty":
        done = plan(prompts, MODEL, folder / "no-store").to_ask
    elif step == "plan, stored":
        done = plan(prompts, MODEL, store).stored
    else:
        with patch("workbench.models.asking._backend", None if step == "rerun" else InstantBackend):
            done = (ask(prompts, MODEL, store, progress=False)["status"] == "ok").sum()
    seconds = time.perf_counter() - start
    if done != size:
        raise SystemExit(f"{step}: {done:,} requests where there should be {size:,}.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9]))


def measure(step: str, size: int, folder: Path) -> list[float]:
    command = [sys.executable, __file__, "--size", str(size), "--folder", folder, "--child", step]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=170_000, help="the smaller study's requests")
    parser.add_argument("--folder", type=Path, help="keep the prompts and stores here")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--child", choices=STEPS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        return run_step(arguments.child, arguments.size, arguments.folder)
    sizes, missed = (arguments.size, 10 * arguments.size), []
    print(f"{'':14}{sizes[0]:>12,}{sizes[1]:>12,}{'ratio':>8}{'peak':>10}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        for step in arguments.steps:
            (small, _), (large, peak) = (measure(step, size, folder) for size in sizes)
            if step == "prompts":
                continue
            ratio = large / small
            print(f"{step:14}{small:10.1f} s{large:10.1f} s{ratio:8.1f}{peak:7.2f} GB", flush=True)
            # A cold ask is paced by the model, so only its memory has a target.
            if peak >= MOST_GB or (ratio > MOST_RATIO and step != "cold ask"):
                missed.append(step)
    if missed:
        raise SystemExit(f"Over a ratio of {MOST_RATIO} or {MOST_GB} GB: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()

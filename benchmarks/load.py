"""`make load`: many agents question two replicas behind nginx while one is killed.

Each client is the real agent with an OAuth client of its own, half on SSE and half on Streamable
HTTP. Every answer is compared with the demo file. Everything runs on loopback.
"""

import argparse
import asyncio
import json
import logging
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import psutil

from agent.harness import Harness, open_harness
from agent.settings import Settings
from tests.support.cluster import Cluster, running_cluster
from tests.support.processes import REPO, isolated_env

SECRET = "secret-of-the-load-run"
# The agents share one process. Taking turns keeps it busy on any machine without swamping it.
QUESTIONS_AT_ONCE = 16
BOOT_SECONDS = 60
MAX_GROWTH = 0.05

Question = tuple[str, dict[str, object]]


@dataclass
class Tally:
    right: int = 0
    lost: Counter[str] = field(default_factory=Counter)
    wrong: Counter[str] = field(default_factory=Counter)
    waits: list[float] = field(default_factory=list)
    megabytes: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


def questions() -> list[Question]:
    """Each question with its figure, worked out here and not by the code under test."""
    demo = json.loads((REPO / "internal_api/data/demo.json").read_text(encoding="utf-8"))
    found: list[Question] = []
    for name, town in demo["municipalities"].items():
        for year in sorted(town["budget"].keys() & town["population"].keys()):
            amount = town["budget"][year]["10 - Saúde"]["liquidado"]
            exact = Decimal(amount) / town["population"][year]
            figure = {
                "ibge_code": town["ibge_code"],
                "year": int(year),
                "amount": amount,
                "per_capita": str(exact.quantize(Decimal("0.01"), ROUND_HALF_UP)),
            }
            found.append((f"qual o gasto de {name} em saúde em {year} por habitante?", figure))
    return found


def settings_of(number: int, cluster: Cluster) -> Settings:
    oauth = {
        "grant_type": "client_credentials",
        "client_id": f"client-{number}",
        "client_secret": SECRET,
        "scope": "gov:read",
    }
    transport = "sse" if number % 2 else "http"
    server = {"transport": transport, "url": f"{cluster.url}/mcp", "oauth": oauth}
    folder = cluster.folder / f"client-{number}"
    folder.mkdir()
    text = json.dumps({"servers": {"internal-api": server}})
    (folder / "mcp.yaml").write_text(text, encoding="utf-8")
    return Settings(config_dir=folder, skills_dir=REPO / "skills", workspace=folder)


@dataclass
class Run:
    cluster: Cluster
    seconds: int
    asked: list[Question] = field(default_factory=questions)
    tally: Tally = field(default_factory=Tally)
    started: asyncio.Event = field(default_factory=asyncio.Event)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(QUESTIONS_AT_ONCE))
    ended: bool = False

    async def go(self, clients: int) -> None:
        async with asyncio.TaskGroup() as tasks:
            for number in range(clients):
                booted = asyncio.Event()
                tasks.create_task(self._client(number, booted))
                await asyncio.wait_for(booted.wait(), BOOT_SECONDS)
            self.started.set()
            tasks.create_task(self._kill_a_replica())
            await self._watch_memory()
            self.ended = True

    async def _client(self, number: int, booted: asyncio.Event) -> None:
        chance = random.Random(number)
        async with open_harness(settings_of(number, self.cluster)) as harness:
            booted.set()
            await self.started.wait()
            while not self.ended:
                async with self.turns:
                    if not self.ended:
                        await self._ask(harness, *chance.choice(self.asked))

    async def _ask(self, harness: Harness, question: str, expected: dict[str, object]) -> None:
        asked_at = time.monotonic()
        answer = await harness.ask(question)
        self.tally.waits.append(time.monotonic() - asked_at)
        if answer.status == "error":
            self.tally.lost[answer.text] += 1
        elif [{key: one[key] for key in expected} for one in answer.figures] != [expected]:
            self.tally.wrong[f"{question} {answer.text}"] += 1
        else:
            self.tally.right += 1
        if answer.trace_path:
            answer.trace_path.unlink(missing_ok=True)

    async def _kill_a_replica(self) -> None:
        await asyncio.sleep(self.seconds * 0.2)
        self.cluster.replicas["a"].process.kill()
        await asyncio.sleep(self.seconds * 0.1)
        await asyncio.to_thread(self.cluster.start_replica, "a")

    async def _watch_memory(self) -> None:
        watched = {
            "replica": [psutil.Process(self.cluster.replicas["b"].process.pid)],
            "Valkey": [psutil.Process(self.cluster.valkey.pid)],
            "nginx": psutil.Process(self.cluster.proxy.pid).children(),
            "agents": [psutil.Process()],
        }
        end = time.monotonic() + self.seconds
        while time.monotonic() < end:
            for name, processes in watched.items():
                self.tally.megabytes[name].append(sum(p.memory_info().rss for p in processes) / 1e6)
            await asyncio.sleep(0.5)


def checks(run: Run, clients: int) -> list[tuple[bool, str]]:
    tally, requests = run.tally, run.cluster.proxied()
    tokens = sum(line["path"] == "/oauth/token" and line["status"] == 200 for line in requests)
    passed_on = sum("," in line["replica"] for line in requests)
    found = [
        (tally.right >= clients, f"{tally.right} right answers to {clients} clients"),
        (not tally.lost, f"{tally.lost.total()} lost"),
        (not tally.wrong, f"{tally.wrong.total()} wrong"),
        (tokens >= 2 * clients, f"{tokens} tokens issued, as earlier ones expired"),
        (passed_on > 0, f"{passed_on} of {len(requests)} requests passed on to the other replica"),
    ]
    for name, samples in tally.megabytes.items():
        # The middle fifth against the last: by then the survivor has taken over the streams.
        fifth = max(1, len(samples) // 5)
        middle = statistics.median(samples[len(samples) * 2 // 5 :][:fifth])
        last = statistics.median(samples[-fifth:])
        growth = f"{name}: {middle:.1f} MB in the middle, {last:.1f} MB at the end"
        found.append((last <= middle * (1 + MAX_GROWTH) + 1, growth))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=300, help="30 to 3600; default 300")
    parser.add_argument("--clients", type=int, default=200, help="10 to 400; default 200")
    options = parser.parse_args()
    if not (30 <= options.seconds <= 3600 and 10 <= options.clients <= 400):
        parser.error("give 30 to 3600 seconds and 10 to 400 clients")
    logging.disable(logging.WARNING)  # a boot line and each retry, from every agent
    server_variables = {
        "GOVLAB_CLIENT_SECRET": SECRET,
        "GOVLAB_EXTRA_CLIENTS": ",".join(f"client-{n}:{SECRET}" for n in range(options.clients)),
        "GOVLAB_TOKEN_TTL": max(10, options.seconds // 10),
    }
    with tempfile.TemporaryDirectory(prefix="govlab-load-") as folder:
        isolated = isolated_env(Path(folder, "agents"))
        os.environ.clear()
        os.environ.update(isolated)
        with running_cluster(folder, **server_variables) as cluster:
            run = Run(cluster, options.seconds)
            asyncio.run(run.go(options.clients))
            results = checks(run, options.clients)
    for passed, text in results:
        print("ok  " if passed else "FAIL", text)
    waits = run.tally.waits
    print(f"An answer took {statistics.median(waits):.2f} s (median), {max(waits):.1f} s at most.")
    for text, count in (run.tally.lost + run.tally.wrong).most_common(5):
        print(f"{count} times: {text}")
    sys.exit(0 if all(passed for passed, _ in results) else 1)


if __name__ == "__main__":
    main()

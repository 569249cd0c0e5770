"""Time and memory to record, read, verify and draw a trace, at ten times the size."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from agent.review.page import render_page
from agent.review.terminal import Terminal
from agent.review.transcribe import transcribe
from agent.review.verify import verify
from agent.tracing.read import read_trace
from agent.tracing.record import Tracer, step
from agent.tracing.redact import Redactor
from benchmarks.ratios import Row, interleaved, peak_megabytes

TOWNS = 20  # five runs each


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (partial(_record_and_review, Path(folder), n) for n in (TOWNS, 10 * TOWNS))
        sizes = f"{50 * TOWNS + 1:,} runs against {5 * TOWNS + 1}"
        seconds = interleaved(partial(_seconds, large), partial(_seconds, small), rounds=5)
        yield Row(
            "Time to record and review a trace ten times the size",
            seconds.ratio,
            at_most=10,
            detail=f"{sizes}: {seconds.ours:.3f} and {seconds.baseline:.3f} s of CPU",
        )
        more, less = peak_megabytes(large), peak_megabytes(small)
        yield Row(
            "Memory for the same",
            more / less,
            at_most=10,
            detail=f"{sizes}: {more:.1f} and {less:.1f} MB allocated at the peak",
        )


def _record_and_review(home: Path, towns: int) -> None:
    with Tracer(home, Redactor()).trace("govlab", {"question": "gasto por habitante"}) as recording:
        lines = [_record_town(number) for number in range(towns)]
        recording.finish({"status": "answered", "answer": "\n".join(lines)})
    trace = transcribe(read_trace(recording.path))
    report = verify(trace)
    assert report.ok, report.problems
    assert len(list(Terminal(Redactor()).tree(trace))) > 5 * towns
    assert render_page(trace, Redactor()).count('class="figure"') == towns


def _record_town(number: int) -> str:
    """The calls for one town, and its line of the answer."""
    name = "Vila " + "".join("bcdfgjklmn"[int(digit)] + "a" for digit in f"{number:03}").title()
    town = {"ibge_code": 4200000 + number, "name": name, "uf": "SC"}
    people, each = 10_000 + number, 100 + number
    replies = {"budget": {"liquidado": f"{people * each}.00"}, "population": {"population": people}}
    for route, reply in replies.items():
        with step(f"get_{route}", "tool", {"municipio": name, "year": 2024}) as call:
            with step(f"GET /{route}/{name}", metadata={"status": 200}):
                pass
            call.finish({"output": {"municipio": town, "year": 2024, **reply}})
    terms = {"numerator": f"{people * each}.00", "denominator": str(people)}
    with step("divide", "tool", terms) as call:
        call.finish({"output": {**terms, "result": f"{each}.00"}})
    return f"Em 2024, {name} liquidou R$ {each},00 por habitante."


def _seconds(work: Callable[[], None]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start

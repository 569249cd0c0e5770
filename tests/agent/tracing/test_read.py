import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langsmith.schemas import Run as LangSmithRun

from agent.tracing import read
from agent.tracing.read import parse_traces, read_trace
from govlab_common.errors import ConfigError
from tests.support.langsmith import as_v2
from tests.support.langsmith_exports import SAMPLE, as_lines, replaced, sample_runs
from tests.support.saving import WAYS_OF_SAVING


def outline(trace):
    return [(r.id, r.name, r.run_type, r.depth, r.inputs, r.outputs) for r in trace.runs]


def nested(runs, parent=None):
    return [
        {key: field for key, field in run.items() if key != "parent_run_id"}
        | {"child_runs": nested(runs, run["id"])}
        for run in runs
        if run["parent_run_id"] == parent
    ]


def with_times(runs, spell):
    return [
        run | {key: spell(datetime.fromisoformat(run[key])) for key in ("start_time", "end_time")}
        for run in runs
    ]


def fields_as_text(run):
    return run | {key: json.dumps(run[key]) for key in ("inputs", "outputs", "extra")}


def as_run_id(run):
    kept = {key: run[key] for key in run if key not in ("id", "extra", "dotted_order")}
    return kept | {"run_id": run["id"], "custom_metadata": run["extra"]["metadata"]}


def as_batch(runs):
    patches = [
        {key: run[key] for key in ("id", "dotted_order", "outputs", "end_time")} for run in runs
    ]
    return {"post": [run | {"outputs": None, "end_time": None} for run in runs], "patch": patches}


EXPORTS = {
    "list": lambda runs: json.dumps(runs[::-1], indent=2),
    "query reply": lambda runs: json.dumps({"runs": runs, "cursors": {"next": None}}),
    "v2 reply": lambda runs: json.dumps({"items": [as_v2(run) for run in runs]}),
    "batch": lambda runs: json.dumps(as_batch(runs)),
    "child_runs": lambda runs: json.dumps(nested(runs)[0]),
    "through jq": lambda runs: "\n".join(json.dumps(run, indent=2, sort_keys=True) for run in runs),
    "the SDK's model": lambda runs: "\n".join(LangSmithRun(**r).model_dump_json() for r in runs),
    "default=str": lambda runs: json.dumps([dict(LangSmithRun(**r)) for r in runs], default=str),
    "naive times": lambda runs: as_lines(with_times(runs, lambda t: f"{t:%Y-%m-%d %H:%M:%S.%f}")),
    "epoch times": lambda runs: as_lines(with_times(runs, lambda t: t.timestamp() * 1000)),
    "JSON as text": lambda runs: as_lines(map(fields_as_text, runs)),
    "run_id": lambda runs: as_lines(map(as_run_id, runs)),
    "pasted from a chat": lambda runs: f"```json\n{as_lines(runs)}```\n",
    "twice over": lambda runs: as_lines(runs * 2),
}


@pytest.mark.parametrize("shape", EXPORTS)
def test_every_shape_of_export_is_the_same_trace(shape):
    [trace] = parse_traces(EXPORTS[shape](sample_runs()), "export")
    clean = read_trace(SAMPLE)
    assert outline(trace) == outline(clean)
    assert abs((trace.root.start - clean.root.start).total_seconds()) < 0.001
    assert (trace.format_version, trace.incomplete, trace.conflicts) == ("1", False, [])


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_every_way_of_saving_is_the_same_trace(tmp_path, way):
    text = as_lines(sample_runs())
    if way == "windows-1252":
        text = "".join(c if c.encode("cp1252", "ignore") else json.dumps(c)[1:-1] for c in text)
    (tmp_path / "saved").write_bytes(WAYS_OF_SAVING[way](text))
    assert outline(read_trace(tmp_path / "saved")) == outline(read_trace(SAMPLE))


@given(st.data())
def test_a_file_cut_inside_a_later_line_opens_as_incomplete(tmp_path, data):
    lines = SAMPLE.read_bytes().splitlines(keepends=True)
    whole = data.draw(st.integers(1, len(lines) - 1))
    accents = [at + 1 for at, byte in enumerate(lines[whole]) if byte == 0xC3]
    cut = data.draw(st.integers(1, len(lines[whole]) - 2) | st.sampled_from(accents or [1]))
    (tmp_path / "cut").write_bytes(b"".join(lines[:whole]) + lines[whole][:cut])
    trace = read_trace(tmp_path / "cut")
    assert (len(trace.runs), trace.incomplete) == (whole, True)


def test_a_file_cut_between_lines_opens_as_incomplete():
    runs = sample_runs()
    for at in range(1, len(runs)):
        assert parse_traces(as_lines(runs[:at]), "head")[0].incomplete
        assert parse_traces(as_lines(runs[at:]), "tail")[0].incomplete
    only_tools = runs[:1] + [run for run in runs if run["run_type"] == "tool"]
    assert not parse_traces(as_lines(only_tools), "filtered")[0].incomplete


def test_several_traces_come_latest_first():
    runs = sample_runs()
    earlier = replaced(
        replaced(runs, runs[0]["id"][:6], "000000"), runs[0]["start_time"][:5], "2001-"
    )
    traces = parse_traces(as_lines(earlier + runs), "export")
    assert [trace.id for trace in traces] == [runs[0]["id"], earlier[0]["id"]]


def test_a_circle_of_parents_is_cut():
    runs = [{"id": "a", "parent_run_id": "b"}, {"id": "b", "parent_run_id": "a"}]
    [trace] = parse_traces(json.dumps(runs), "export")
    assert [(run.id, run.depth) for run in trace.runs] == [("a", 0), ("b", 1)]


RUN = '{"id": "a", "run_type": "chain"'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "holds no runs"),
        ("[]", "holds no runs"),
        ("id,name\n1,a\n", "line 1: not JSON"),
        ("<html>", "line 1: not JSON"),
        ('{"status": "answered"}', "line 1: not a run"),
        (f"{RUN}}}\n\n{RUN}\n{RUN}}}", "line 3: not JSON"),
        (f'{RUN}}}\n{RUN}, "end_time": "31/12/2024"}}', "line 2: end_time is not a time"),
        (f"{RUN}}}\n{RUN},}}", "line 2: not JSON"),
        (f'{RUN}, "n": {"9" * 5000}}}', "too many digits"),
        ("[" * 100_000, "limit of 150 levels"),
        (f'{RUN}, "inputs": {"[" * 200}{"]" * 200}}}', "limit of 150 levels"),
        (json.dumps([{"id": n + 2, "parent_run_id": n + 1} for n in range(200)]), "limit of 100"),
        (f'{RUN}, "name": "govlab", "metadata": {{"format_version": 2}}}}', "upgrade"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_not_a_trace_gets_its_cause(text, cause):
    with pytest.raises(ConfigError, match=cause):
        parse_traces(text, "file")


@pytest.mark.parametrize(("limit", "cause"), [("MAX_RUNS", "3 runs"), ("MAX_BYTES", "3 bytes")])
def test_a_file_past_a_limit_is_refused(monkeypatch, limit, cause):
    monkeypatch.setattr(read, limit, 3)
    with pytest.raises(ConfigError, match=f"limit of {cause}"):
        read_trace(SAMPLE)


def test_a_hand_in_s_zip_is_not_taken_for_a_badly_saved_trace(tmp_path):
    (tmp_path / "entrega.zip").write_bytes(b"PK\x03\x04\0\0")
    with pytest.raises(ConfigError, match="is an archive"):
        read_trace(tmp_path / "entrega.zip")

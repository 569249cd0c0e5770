import itertools
import os
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import pytest

from internal_api.sources import open_source
from internal_api.sources.official import console, importer
from internal_api.sources.official.database import store_path, transaction
from internal_api.sources.official.reader import LocalSource
from internal_api.sources.protocol import SourceUnavailable
from tests.support import nationwide
from tests.support.official_files import (
    FLORIANOPOLIS,
    figures,
    figures_of,
    finbra_text,
    load,
    query,
    refusal,
    reports,
    save,
    save_zip,
)
from tests.support.processes import run, running, running_server, wait_until

HEALTH = reports()[0][1]["Despesas Liquidadas"]["10"]


def revised_text():
    """Florianópolis delivers one real more on health, and a subfunction is withdrawn."""
    content = reports()
    columns = content[0][1]
    for account in ("10", "total"):
        columns["Despesas Liquidadas"][account] += 100
    gone = next(account for account in columns["Despesas Pagas"] if account.startswith("12."))
    for lines in columns.values():
        lines.pop(gone, None)
    return finbra_text(content=content)


@pytest.fixture
def first(tmp_path):
    return save_zip(tmp_path / "first.zip", {"finbra.csv": finbra_text()}, (2025, 5, 1, 0, 0, 0))


@pytest.fixture
def revised(tmp_path):
    return save_zip(tmp_path / "revised.zip", {"finbra.csv": revised_text()}, (2025, 9, 1, 0, 0, 0))


def everything():
    with closing(sqlite3.connect(store_path())) as db:
        return list(db.iterdump())


def test_importing_twice_changes_nothing(first, revised, tmp_path):
    files = [first, revised, nationwide.write_estimates(tmp_path / "people", [2024], 3)]
    load(*files)
    before = everything()
    outcomes = load(*files, shutil.copy2(first, tmp_path / "a copy.zip"))
    assert everything() == before
    assert not any(outcome.counts["new"] or outcome.changes for outcome in outcomes)


def test_a_revised_edition_replaces_the_first_and_says_what_changed(first, revised, capsys):
    expected = figures_of(revised)
    figures_of(first)
    console.run_import([revised], force=False)
    assert figures() == expected
    assert query("SELECT reference FROM sources") == [("revised.zip",)]
    summary = capsys.readouterr().out
    assert "FINBRA 2024, 3 reports (1 changed, 2 unchanged)" in summary
    assert f"Florianópolis/SC: 10 liquidado {HEALTH / 100:.2f} → {HEALTH / 100 + 1:.2f}" in summary


def test_an_older_edition_replaces_a_newer_one_only_by_force(first, revised):
    older, newer = figures_of(first), figures_of(revised)
    [outcome] = load(first)
    assert figures() == newer
    assert (outcome.counts["outdated"], outcome.newer) == (
        1,
        {"revised.zip (2025-09-01T00:00:00Z)"},
    )
    load(first, force=True)
    assert figures() == older


def test_the_order_of_the_files_does_not_matter(first, revised, tmp_path):
    undated = save(tmp_path / "undated.csv", finbra_text(content=reports(count=4)))
    os.utime(undated, (1e9, 1e9))
    results = []
    for files in itertools.permutations([first, revised, undated]):
        held = figures_of(*files)
        results.append((held, query("SELECT fingerprint FROM state")))
    assert all(result == results[0] for result in results)
    sql = "SELECT liquidado FROM amounts WHERE ibge_code = ? AND account = '10'"
    assert query(sql, FLORIANOPOLIS) == [(HEALTH + 100,)]


def test_editions_that_disagree_and_cannot_be_ordered_are_refused(tmp_path):
    both = save_zip(tmp_path / "both.zip", {"a.csv": finbra_text(), "b.csv": revised_text()})
    assert "disagree, and have the same date" in refusal(both)


def test_a_file_of_fewer_places_deletes_none(first, tmp_path):
    load(first)
    [outcome] = load(save(tmp_path / "one.csv", finbra_text(content=reports(count=1))))
    assert len(figures()["filings"]) == 3
    assert outcome.warnings == ["2 reports from first.zip are not in this file, and were kept"]


def test_one_bad_file_keeps_all_of_them_out(first, tmp_path):
    load(first)
    cut = save(tmp_path / "cut.csv", finbra_text(2023)[:5000])
    os.utime(cut, (1e9, 1e9))  # the oldest is read last, after the other was written
    assert "cut.csv" in refusal(cut, save(tmp_path / "good.csv", finbra_text(2022)))


def test_a_file_that_changes_while_it_is_read_is_refused(tmp_path):
    path = save(tmp_path / "f", finbra_text())
    with pytest.raises(importer.FileRefused, match="changed while it was read"):
        load(path, watcher=lambda name, fraction: os.utime(path, (1e9, 1e9)))


# The real importer, which stops for good once it has written most of a year.
STALLS = """
import sys, time, pathlib
from internal_api.sources.official import database, importer
def stall(name, fraction):
    if fraction > 0.98:
        pathlib.Path("stalled").touch()
        time.sleep(600)
database.CACHE_KB = 50  # so that uncommitted pages reach the disk
importer.import_files(database.store_path(), [pathlib.Path(sys.argv[1])], watcher=stall)
"""


async def test_a_killed_import_leaves_the_store_as_it_was(first, home, tmp_path):
    load(first)
    before = everything()
    larger = nationwide.write_finbra(tmp_path / "larger.csv", 2024, 100)
    async with open_source("local") as source:
        with running([sys.executable, "-c", STALLS, larger], home / "log", cwd=home) as process:
            wait_until((home / "stalled").exists, "the import to be under way")
            assert store_path().with_name("official.sqlite3-wal").stat().st_size > 100_000
            await source.directory()
            assert len((await source.column(2024, "10", "pago", [])).centavos) == 3
            process.kill()
            process.wait(20)
    assert everything() == before
    assert query("PRAGMA integrity_check") == [("ok",)]
    assert load(larger)[0].counts == {"new": 97, "unchanged": 3}


def test_imports_at_the_same_time_take_turns(tmp_path):
    files = [save(tmp_path / f"{year}", finbra_text(year)) for year in range(2020, 2024)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(load, files))
    assert len(figures()["filings"]) == 12


def test_the_wait_for_another_import_has_a_deadline(first, monkeypatch):
    monkeypatch.setattr(importer, "PATIENCE", 0)
    with transaction(store_path(), 1), pytest.raises(SourceUnavailable, match="busy"):
        load(first)


def test_a_running_server_sees_each_import(first, revised, home):
    def health():
        reply = httpx2.get(f"{server.url}/budget/florianopolis/2024?function=10", trust_env=False)
        return reply.json()["functions"][0]["liquidado"] if reply.is_success else reply

    with running_server(home, GOVLAB_DATA="local", GOVLAB_RATE_LIMIT=0) as server:
        assert health().status_code == 503
        assert "govlab-api import" in health().text
        load(first)
        assert health() == f"{HEALTH / 100:.2f}"
        load(revised)
        assert health() == f"{HEALTH / 100 + 1:.2f}"
        shutil.rmtree(store_path().parent)
        load(first)
        assert health() == f"{HEALTH / 100:.2f}"


async def test_rankings_and_the_fingerprint_follow_an_import(first, tmp_path):
    async def seen():
        await source.directory()
        column = await source.column(2024, "10", "liquidado", [])
        people = await source.population_column(2024, [])
        return len(column.centavos), len(column.filed), {each.year for each in people.values()}

    load(first, nationwide.write_estimates(tmp_path / "a", [2021], 3))
    async with open_source("local") as source:
        assert await seen() == (3, 3, {2021})
        before = source.fingerprint
        more = nationwide.write_finbra(tmp_path / "more", 2024, 5)
        load(more, nationwide.write_estimates(tmp_path / "b", [2024, 2025], 5))
        assert await seen() == (5, 5, {2024})
        assert source.fingerprint != before


def test_a_commit_is_noticed_even_if_its_writer_dies_at_once(first):
    load(first)
    with closing(LocalSource(store_path())) as source:
        source.refresh()
        with closing(sqlite3.connect(store_path())) as db, db:
            db.execute("UPDATE state SET fingerprint = 'changed'")
        wait_until(lambda: source.refresh() and source.fingerprint == "changed", "the change")


async def test_a_newer_or_damaged_store_is_refused_with_a_remedy(first):
    load(first)
    query("PRAGMA user_version = 2")
    for remedy in ("Upgrade govlab", "Delete its folder"):
        with pytest.raises(SourceUnavailable, match=remedy):
            load(first)
        async with open_source("local") as source:
            with pytest.raises(SourceUnavailable, match=remedy):
                await source.directory()
        store_path().write_bytes(b"not a database" * 100)


def test_the_commands_tell_what_was_done_and_what_is_held(first, tmp_path):
    assert "The store is empty" in run("govlab-api", "status").stdout
    odd = first.rename(tmp_path / "finanças \x1b[31m.zip")
    imported = run("govlab-api", "import", odd, LC_ALL="C", PYTHONUTF8=0, PYTHONCOERCECLOCALE=0)
    assert "finanças �[31m.zip: FINBRA 2024, 3 reports (3 new)" in imported.stdout
    status = run("govlab-api", "status").stdout
    assert "2024      3 reports" in status
    assert "finanças �[31m.zip: Tesouro Nacional" in status
    refused = run("govlab-api", "import", save(tmp_path / "notes.txt", "hello"))
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.endswith("Nothing was imported.\n")


def test_a_long_import_shows_progress(first, capsys, monkeypatch):
    monkeypatch.setattr(console, "QUIET_SECONDS", 0)
    console.run_import([first], force=False)
    assert capsys.readouterr().err.startswith("importing first.zip: 70%\n")

import os
import re
import sys
import unicodedata
from functools import partial
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.tools.files import MAX_READ_LINES, MAX_REPLY_CHARS, MAX_RESULTS, find_files, read_lines
from agent.tools.grep import MAX_UNSORTED_LINES, find_ripgrep, grep
from agent.tools.sandbox import Sandbox

CANARY = "canary-7f3a"
KEY = f"-----BEGIN {'PRIVATE'} KEY-----\nAAAAAAAAAAAA{CANARY}\n"
HIDDEN = [
    *(".env", ".env.local", ".ENV", ".env~", "deploy/prod.env", "src/.env", "tls/server.pem"),
    *("signing.KEY", "id_ed25519", ".ssh/config", ".git/config", "state/tokens.db"),
]


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture
def box(tmp_path):
    root = tmp_path / "área de trabalho"
    write(root, {"a.py": "one\ntwo\none more\n", "src/b.py": "one\n", "src/deep/c.md": "two\n"})
    return Sandbox(root, home=root / "state")


@pytest.fixture
def guarded(box):
    """A workspace with secrets inside, and with neighbours and links to them."""
    write(box.root, dict.fromkeys(HIDDEN, CANARY) | {"plain-name.txt": KEY})
    write(box.root.parent, {"outside/x.txt": CANARY, f"{box.root.name}-2/x.txt": CANARY})
    links = {"out": "../outside", "x.txt": "../outside/x.txt", "notes.txt": ".env", "loop": "loop"}
    for name, target in links.items():
        (box.root / name).symlink_to(target)
    return box


def ripgrep_or_skip():
    return find_ripgrep() or pytest.skip("no ripgrep; run scripts/get-ripgrep.sh .venv/bin")


@pytest.fixture(params=["ripgrep", "python"])
def search(request, box):
    return partial(grep, box, ripgrep=ripgrep_or_skip() if request.param == "ripgrep" else None)


async def test_the_three_modes(search):
    assert await search("one") == "a.py:1:one\na.py:3:one more\nsrc/b.py:1:one"
    assert await search("one", output_mode="files_with_matches") == "a.py\nsrc/b.py"
    assert await search("one", output_mode="count") == "a.py:2\nsrc/b.py:1"
    assert await search("three") == "No matches."


async def test_path_and_glob_narrow_a_search(search, box):
    files = partial(search, "one|two", output_mode="files_with_matches")
    assert await files("src") == await files(str(box.root / "src")) == "src/b.py\nsrc/deep/c.md"
    assert await files("a.py") == await files(glob="./*.py") == "a.py"
    assert await files(glob="*.py") == await files(glob="!deep") == "a.py\nsrc/b.py"
    assert await files(glob="src/**/*.{md,py}") == "src/b.py\nsrc/deep/c.md"
    assert await files("src", "deep/*.md") == await files("src", "src/deep/*") == "src/deep/c.md"
    assert await files("src", "!deep/") == await files(glob="src\\*.py") == "src/b.py"


async def test_a_pattern_or_path_that_looks_like_an_option_is_not_one(search, box):
    write(box.root, {"--files": "use --version or $(id)\n"})
    for arguments in (["--version"], ["-", "--files"], [r"\$\(id\)"]):
        assert await search(*arguments) == "--files:1:use --version or $(id)"


async def test_a_search_shows_no_secret_and_nothing_outside(search, guarded):
    for glob in (None, "*", ".env", "**/.*", "*.{pem,KEY,env,txt}", "!*.py", "out/*", ".git/*"):
        assert await search(CANARY, glob=glob) == "No matches.", glob
    assert await search(CANARY, output_mode="count") == "No matches."


def forbidden_paths(box):
    outside = box.root.parent / "outside"
    return [
        *(str(outside), f"{outside}/x.txt", f"{box.root}-2/x.txt", f"../{box.root.name}-2"),
        *("..", "src/../../outside/x.txt", "../outside/absent", "out", "out/x.txt", "x.txt"),
        *("loop/../x.txt", "loop/../notes.txt", "notes.txt", "src/../.env", "plain-name.txt"),
        *HIDDEN,
    ]


async def test_every_tool_refuses_a_way_out_or_a_secret(guarded):
    refused = partial(pytest.raises, ValueError, match=r"outside the workspace|is hidden")
    for path in forbidden_paths(guarded):
        with refused():
            await grep(guarded, CANARY, path, ripgrep=None)
        with refused():
            read_lines(guarded, path)
        with refused():
            find_files(guarded, f"{path}/*")
    for glob in ("*/../../outside/*", "{src,..}/*", f"{guarded.root}-2/*"):
        with refused():
            find_files(guarded, glob)
        with refused():
            await grep(guarded, CANARY, glob=glob, ripgrep=None)


def test_a_listing_shows_no_secret_and_no_link(guarded):
    assert set(find_files(guarded, "**/*").split()) == {"a.py", "src/b.py", "src/deep/c.md"}
    assert find_files(guarded, ".env") == "No matches."


async def test_ripgrep_reads_no_configuration_and_is_not_taken_from_the_workspace(box, monkeypatch):
    write(box.root, {"options": "--ignore-case\n", "rg": "#!/bin/sh\n", ".ignore": "*\n"})
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(box.root / "options"))
    assert await grep(box, "ONE|more", ripgrep=ripgrep_or_skip()) == "a.py:3:one more"
    (box.root / "rg").chmod(0o755)
    monkeypatch.chdir(box.root)
    monkeypatch.setattr(sys, "executable", str(box.root / "src/python"))
    monkeypatch.setenv("PATH", ":.")
    assert find_ripgrep() is None
    monkeypatch.setenv("PATH", str(box.root))
    assert find_ripgrep() == str(box.root / "rg")


async def test_pipes_binaries_and_bulk_folders_are_passed_over(search, box):
    write(box.root, {"data.bin": b"\0rare\n", ".venv/lib/m.py": "rare\n", ".ci/run": "rare\n"})
    os.mkfifo(box.root / "pipe")
    assert await search("rare") == ".ci/run:1:rare"
    assert await search("rare", ".venv") == ".venv/lib/m.py:1:rare"
    with pytest.raises(ValueError, match="no file or folder"):
        await search("rare", "pipe")
    with pytest.raises(ValueError, match="not a text file"):
        await search("rare", "data.bin")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_text_is_found_and_read_however_it_was_saved(search, box, encoding):
    long_line = f"{'ação ' * 2000}Saúde!{' fim' * 2000}"
    write(box.root, {"t.csv": f"Saúde\r\nEducação\r\n{long_line}\r\n".encode(encoding)})
    first, second = (await search("^Saúde$|Saúde!")).split("\n")
    assert first == "t.csv:1:Saúde"
    assert re.fullmatch(r"t.csv:3:…[ação ]{50,100}Saúde![ fim]{150,200}…", second)
    assert read_lines(box, "t.csv", 1, 2) == "1:Saúde\n2:Educação"


@pytest.mark.parametrize("saved", ["NFC", "NFD"])
@pytest.mark.parametrize("typed", ["NFC", "NFD"])
async def test_accents_match_however_they_were_saved_or_typed(search, box, saved, typed):
    on_disk, asked = partial(unicodedata.normalize, saved), partial(unicodedata.normalize, typed)
    name = "relatórios/" + on_disk("saúde.txt")
    write(box.root, {name: on_disk("Pará e água\n")})
    for pattern in ("**/saúde.txt", "relatórios/sa?de.*", "relat*/*úde*"):
        assert find_files(box, asked(pattern)) == name
        assert await search(asked(r"Pará\b.*\bágua"), glob=asked(pattern), output_mode="count") == (
            f"{name}:1"
        )
    assert read_lines(box, asked(name)) == on_disk("1:Pará e água")
    assert await search("Par", asked(name), output_mode="files_with_matches") == name


@pytest.mark.parametrize(
    "folder", ["[id]", "[...slug]", "[[...slug]]", "[post-id]", "(shop)", "a["]
)
async def test_brackets_in_a_name_are_found_as_written(search, box, folder):
    write(box.root, {f"app/{folder}/page.tsx": "rare\n", "app/other/page.tsx": "rare\n"})
    files = partial(search, "rare", output_mode="files_with_matches")
    wanted = f"app/{folder}/page.tsx"
    assert find_files(box, f"app/{folder}/*.tsx") == find_files(box, f"**/{folder}/*") == wanted
    assert await files(glob=f"app/{folder}/*.tsx") == await files(f"app/{folder}") == wanted
    assert await files(f"app/{folder}", "./*.tsx") == wanted
    assert await files(glob=f"!{folder}") == "app/other/page.tsx"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("above", ["", "ação, certificate\n" * 1000])
async def test_a_key_is_hidden_however_it_was_saved(search, box, encoding, above):
    write(box.root, {"notes.txt": (above + KEY).replace("\n", "\r\n").encode(encoding)})
    with pytest.raises(ValueError, match="is hidden"):
        read_lines(box, "notes.txt", above.count("\n") + 2)
    assert await search(CANARY) == find_files(box, "*.txt") == "No matches."


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_a_secret_column_is_hidden_in_a_row_without_its_header(search, box, encoding):
    table = f"senha;usuário\r\n{CANARY};Ana\r\n{'x' * 400}{CANARY};Bia\r\n"
    write(box.root, {"u.csv": table.encode(encoding)})
    assert read_lines(box, "u.csv", 2) == "2:[redacted];Ana\n3:[redacted];Bia"
    assert await search("Ana|Bia") == "u.csv:2:[redacted];Ana\nu.csv:3:[redacted]"


@pytest.mark.parametrize("damage", [b"\n", b"\x3d\xd8x\0"])
async def test_a_byte_order_mark_decides_whatever_damage_follows(search, box, damage):
    write(box.root, {"t.txt": "Saúde\r\n".encode("utf-16") + damage})
    assert read_lines(box, "t.txt", 1, 1) == "1:Saúde"
    assert await search("Saúde") == "t.txt:1:Saúde"


@pytest.mark.parametrize("lines_in_all", [MAX_RESULTS + 20, 2 * MAX_UNSORTED_LINES])
async def test_many_results_are_cut_to_the_first_with_a_notice(search, box, lines_in_all):
    write(box.root, {f"m/{n:03}.txt": "hit\n" * 60 for n in range(lines_in_all // 60)})
    *found, notice = (await search("hit")).split("\n")
    assert found == [f"m/{n // 60:03}.txt:{n % 60 + 1}:hit" for n in range(MAX_RESULTS)]
    assert notice.startswith("[truncated")


async def test_exactly_the_limit_is_not_called_cut(search, box):
    write(box.root, {"m.txt": "hit\n" * MAX_RESULTS})
    assert (await search("hit")).endswith(f"m.txt:{MAX_RESULTS}:hit")
    write(box.root, {"m.txt": "hit\n" * (MAX_RESULTS + 1)})
    assert "[truncated" in await search("hit")


async def test_a_search_that_never_ends_is_stopped_and_keeps_what_it_found(box, tmp_path):
    slow = tmp_path / "slow-rg"
    slow.write_text("#!/bin/sh\nprintf './a.py\\000%s\\n' 1:1:0:one\nexec sleep 600\n", "utf-8")
    slow.chmod(0o755)
    reply = await grep(box, "one", ripgrep=str(slow), seconds=1.5)
    assert reply == "a.py:1:one\n[truncated: stopped after 1.5 s. Narrow the search.]"
    assert "sleep" not in [child.name() for child in psutil.Process().children()]
    assert "stopped after" in await grep(box, "one", ripgrep=None, seconds=0.001)
    assert "stopped after" in find_files(box, "**/*", seconds=0)


async def test_patterns_that_make_other_engines_backtrack_end(search, box):
    write(box.root, {"a" * 200: "a" * 200 + "!\n"})
    assert await search("^(a+)+$") == "No matches."
    assert find_files(box, "*a" * 40 + "b") == "No matches."


@pytest.mark.parametrize("pattern", ["f(", "(?<=a)b", "", "a\nb", "a" * 3000])
async def test_a_bad_pattern_is_explained(search, pattern):
    with pytest.raises(ValueError, match=r"regular expression|one line"):
        await search(pattern)


async def test_a_file_cannot_steer_the_terminal(search, box):
    write(box.root, {"t.txt": "rare \x1b[2J\n"})
    assert "\x1b" not in await search("rare") + read_lines(box, "t.txt")


@settings(max_examples=20)
@given(
    lines=st.lists(st.text("abÉé1 :-.", max_size=8), min_size=3, max_size=12),
    pattern=st.sampled_from(
        [r"^a", r"b$", r"(?i)é", r"\bab?\b", r"\p{Lu}", r"[[:digit:]]:", r"^$", r"[é-]\.?", r"a\s"]
    ),
    glob=st.sampled_from([None, "*.txt", "**/d/**", "!*.txt", "d/?.[!m]*", "d/"]),
    mode=st.sampled_from(["content", "count", "files_with_matches"]),
)
async def test_python_finds_what_ripgrep_finds(box, lines, pattern, glob, mode):
    write(box.root, {"d/x.txt": "\n".join(lines), "d.md": "\n".join(lines[::2]) + "\n"})
    same = partial(grep, box, pattern, ".", glob, mode)
    assert await same(ripgrep=None) == await same(ripgrep=ripgrep_or_skip())


def test_glob_lists_the_newest_first(box):
    for age, name in enumerate(["src/b.py", "src/deep/c.md", "a.py"]):
        os.utime(box.root / name, (0, 1000 - age))
    assert find_files(box, "**/*.py") == "src/b.py\na.py"
    assert find_files(box, "*.py") == "a.py"
    assert find_files(box, "src/**/b.py") == find_files(box, f"{box.root}/src/*") == "src/b.py"
    assert find_files(box, "**/*.{py,md}") == "src/b.py\nsrc/deep/c.md\na.py"


def test_a_cut_listing_keeps_the_newest(box):
    for number in range(MAX_RESULTS + 50):
        write(box.root, {f"m/{number}": ""})
        os.utime(box.root / f"m/{number}", (0, number))
    *found, notice = find_files(box, "m/**").split("\n")
    assert found == [f"m/{number}" for number in range(MAX_RESULTS + 49, 49, -1)]
    assert notice.startswith("[truncated")
    with pytest.raises(ValueError, match="alternatives"):
        find_files(box, "{a,b}" * 40)


@given(
    st.lists(st.sampled_from(["**", "*", "src", "deep", "[sd]*"]), max_size=3),
    st.sampled_from(["*", "*.py", "?.md", "b.py"]),
)
def test_glob_agrees_with_pathlib(box, folders, name):
    pattern = "/".join([*folders, name])
    expected = {p.relative_to(box.root) for p in box.root.glob(pattern) if p.is_file()}
    listed = find_files(box, pattern).removeprefix("No matches.").split()
    assert set(map(Path, listed)) == expected


def test_read_file_returns_a_range_and_says_where_to_go_on(box):
    write(box.root, {"n.txt": "".join(f"line {n}\n" for n in range(1, 1001)), "empty": ""})
    assert read_lines(box, "n.txt", 999, 5000) == "999:line 999\n1000:line 1000"
    assert read_lines(box, "n.txt").endswith(f"go on with start_line={MAX_READ_LINES + 1}.]")
    assert read_lines(box, "empty") == "The file is empty."
    write(box.root, {"wide.txt": ("é" * 50_000 + "\n") * 50})
    reply = read_lines(box, "wide.txt")
    assert len(reply) < MAX_REPLY_CHARS + 100
    assert re.search(r"^1:é{999,}… \[truncated: 98000 more bytes\]\n2:é", reply)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.py", 9], "only 3 lines"),
        (["a.py", 3, 2], "before"),
        (["src"], "folder"),
        (["absent"], "no file"),
        (["data.bin"], "not a text file"),
        (["a\0.py"], "not a path"),
    ],
)
def test_read_file_names_what_is_wrong(box, arguments, cause):
    write(box.root, {"data.bin": b"\x89PNG\0"})
    with pytest.raises(ValueError, match=cause):
        read_lines(box, *arguments)

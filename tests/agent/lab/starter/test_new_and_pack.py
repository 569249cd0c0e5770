import os
import zipfile

import pytest

from agent.lab.exercise import bare_files
from agent.lab.starter import pack
from agent.lab.starter.new import write_exercise
from govlab_common.errors import ConfigError
from tests.support.processes import run
from tests.support.starter import CONFIG, solved


def test_the_exercise_is_small_stands_alone_and_has_a_todo_for_each_step():
    files = bare_files()
    code = "".join(text for name, text in files.items() if name.endswith(".py"))
    assert code.count("\n") < 300
    assert "import agent" not in code and "from agent" not in code and "govlab_common" not in code
    for todo in [*(f"passo {number}" for number in range(1, 8)), "bônus"]:
        assert f"TODO {todo}" in "".join(files.values())


@pytest.mark.parametrize("name", ["README.md", "tools"])
def test_new_replaces_nothing(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(ConfigError, match=f"{name} já existe"):
        write_exercise(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_secrets_and_environments_stay_out_of_the_hand_in(tmp_path):
    folder = solved(tmp_path / "lab")
    os.environ["GOVLAB_HOME"] = str(folder / "estado")
    key = "lsv2_pt_" + "9f3Kq7Zr" * 3
    told = {
        ".env": b"INTERNAL_API_SECRET=jabuticaba-madura\n",
        "tools/internal-api/.env.local": b"A=b",
        "notas.md": b"lembrete\nuse jabuticaba-madura\n",
        "terminal.txt": f"$env:LANGSMITH_API_KEY = '{key}'".encode("utf-16"),
        "copia.zip": b"PK",
        "estado/audit.jsonl": b"{}",
    }
    untold = {"ambiente/pyvenv.cfg": b"", ".git/config": b"", "tools/.venv/lib/a.py": b""}
    kept = {"captura do trace ç.png": b"\x89PNG\0\xff", "gateway.log": b"lab-secret"}
    for name, content in (told | untold | kept).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / "atalho").symlink_to(folder / ".env")
    output = folder / "entrega.zip"
    output.write_bytes(b"an earlier one")

    left_out = pack.write_hand_in(folder, {"boot.log": b"line"}, output)

    assert set(left_out) == set(told) and "linha 2" in left_out["notas.md"]
    with zipfile.ZipFile(output) as archive:
        assert set(archive.namelist()) == {*bare_files(), *kept, "lab-check/boot.log"}
        assert archive.read(CONFIG) == (folder / CONFIG).read_bytes()


def test_a_folder_past_the_graders_limit_is_refused(tmp_path):
    folder = solved(tmp_path / "lab")
    with (folder / "video.mp4").open("wb") as video:
        video.truncate(pack.MAX_TOTAL_BYTES + 1)
    with pytest.raises(ConfigError, match=r"video\.mp4"):
        pack.write_hand_in(folder, {}, tmp_path / "entrega.zip")
    assert not (tmp_path / "entrega.zip").exists()


def test_unfinished_work_is_packed_with_what_does_work(tmp_path):
    folder = solved(tmp_path, steps=3)
    packed = run("govlab", "lab", "pack", cwd=folder)
    assert packed.returncode == 0 and "[FALTA] Passo 4" in packed.stdout
    assert "/100" in packed.stdout and "100/100" not in packed.stdout
    with zipfile.ZipFile(folder / "entrega.zip") as archive:
        assert set(archive.namelist()) == {*bare_files(), "lab-check/tools.json"}


def test_a_wrong_folder_or_output_is_told(tmp_path):
    elsewhere = run("govlab", "lab", "check", tmp_path)
    assert elsewhere.returncode == 2 and "govlab lab new" in elsewhere.stderr
    over_source = run("govlab", "lab", "pack", "-o", CONFIG, cwd=solved(tmp_path))
    assert over_source.returncode == 2 and ".zip" in over_source.stderr

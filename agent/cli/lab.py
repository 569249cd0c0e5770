"""`govlab lab …`. What these print is for the learner, and so in Portuguese."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.running import importing, run_async
from govlab_common.cli import printable
from govlab_common.errors import ConfigError

if TYPE_CHECKING:
    from agent.lab.starter.check import Outcome

app = typer.Typer(no_args_is_help=True, help="Start, check and hand in the course's exercise.")
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A pasta do exercício.")]


@app.command()
def new(folder: Folder) -> None:
    """Cria o exercício, com um TODO para cada passo."""
    from agent.lab.starter.new import write_exercise

    write_exercise(folder)
    print(printable(f"O exercício está em {folder}. Entre nessa pasta e leia o README.md."))
    print("A cada passo, confira o seu trabalho com: govlab lab check")


@app.command()
def check(folder: Folder = Path()) -> None:
    """Roda o seu trabalho e para no primeiro passo que falta, com uma dica."""
    from agent.lab.starter.lesson import exercise_at

    top = exercise_at(folder)
    with importing():
        from agent.lab.starter.check import check_work

    progress = run_async(check_work(top))
    for outcome in progress.outcomes:
        _show(outcome)
    if not progress.finished:
        raise typer.Exit(1)
    print("\nOs sete passos estão feitos. Para entregar: govlab lab pack -o entrega.zip")


@app.command()
def pack(
    folder: Folder = Path(),
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.zip", help="Onde gravar a entrega.")
    ] = Path("entrega.zip"),
) -> None:
    """Grava a entrega, pronta ou não, e mostra a nota que ela teria."""
    from agent.lab.starter.lesson import exercise_at

    top, target = exercise_at(folder), output.resolve()
    if target.suffix.lower() != ".zip" or target.is_dir() or not target.parent.is_dir():
        remedy = "Dê a -o um nome terminado em .zip, em uma pasta que exista."
        raise ConfigError(f"Não dá para gravar {output}.", remedy)
    with importing():
        from agent.lab.grading.marking import show_mark
        from agent.lab.starter.check import check_work
        from agent.lab.starter.pack import write_hand_in

    progress = run_async(check_work(top, keep_going=True))
    left_out = write_hand_in(top, progress.evidence, target)
    show_mark(target, "pt")
    print()
    if missing := [outcome for outcome in progress.outcomes if not outcome.holds]:
        _show(missing[0])
    for name, reason in left_out.items():
        print(printable(f"Ficou de fora {name}: {reason}."))
    print(printable(f"A entrega está em {output}."))


def _show(outcome: "Outcome") -> None:
    status = "ok" if outcome.holds else "FALTA" if outcome.required else "opcional"
    lines = [outcome.seen, f"Dica: {outcome.hint}"] if outcome.hint else [outcome.seen]
    print(f"[{status}] {outcome.title}")
    print(printable(textwrap.indent("\n".join(lines), "     ")))

"""The names that the exercise's files fix, and how a step says that it is not done."""

from pathlib import Path, PurePosixPath

from govlab_common.errors import ConfigError, GovlabError

QUESTION = "qual o gasto de Florianópolis em saúde em 2024 por habitante?"
TOWN = "Florianópolis"
YEAR = 2024
HEALTH = "10"

PROJECT = PurePosixPath("tools/internal-api")
API_FILE = PROJECT / "internal_api/api.py"
SERVER_FILE = PROJECT / "internal_api/mcp_server.py"
MOCK_FILE = PROJECT / "internal_api/dados.json"
OAUTH_FILE = PROJECT / "internal_api/oauth.py"
CONFIG_FILE = PurePosixPath("config/mcp.yaml")
SKILL = "brazilian-gov-research"
SKILL_FILE = PurePosixPath(f"skills/{SKILL}/SKILL.md")

SERVER_NAME = "internal-api"
TOOLS = ("get_budget", "get_population")
FAKE_TOOLS = ("fake_get_budget", "fake_get_population")
PORT_VARIABLE = "INTERNAL_API_PORT"
USUAL_PORT = "8765"
CLIENT = {
    "grant_type": "client_credentials",
    "client_id": "lab-client",
    "client_secret": "${INTERNAL_API_SECRET:-lab-secret}",
    "scope": "gov:read",
}
STUCK_LIMIT = "Procure um limite de requisições que nunca se renova."


class Missing(GovlabError):
    """What was seen, and a hint that is not the answer. Both are in Portuguese."""


def given_file(folder: Path, name: PurePosixPath) -> Path:
    if not (folder / name).is_file():
        hint = "Copie-o de um exercício novo: govlab lab new OUTRA-PASTA"
        raise Missing(f"Falta o arquivo {name}.", hint)
    return folder / name


def exercise_at(folder: Path) -> Path:
    """The exercise's top folder, also from inside it: the server is run from there."""
    folder = folder.resolve()
    if folder.is_dir():
        for top in (folder, *folder.parents):
            if (top / PROJECT).is_dir():
                return top
    raise ConfigError(
        f"{folder} não é a pasta do exercício: falta {PROJECT}.",
        "Entre nela, ou crie-a com `govlab lab new PASTA`. Para outro projeto, há `govlab grade`.",
    )

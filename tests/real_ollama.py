"""`make ollama`: the agent on a real Ollama with SmolLM2, over each of its three protocols.

A model this small answers badly. The point is a complete trace and no unsupported figure.
`make test` leaves this file out, since it downloads 270 MB and takes minutes.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import LAB_QUESTION, answers, free_port, run, running, wait_until
from tests.support.programs import CACHE, program

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = "smollm2-with-tools"
TRUE_FIGURES = {"598654452.96", "571520675.12", "550128741.08"}
# The converted model has no template, and without tools in it Ollama refuses the request.
TEMPLATE = """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}
{{- if and (eq .Role "system") $.Tools }}
Tools: {{ range $.Tools }}{{ .Function }} {{ end }}
To use one, write <tool_call>{"name": NAME, "arguments": {...}}</tool_call>
{{- end }}
{{- range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""


@pytest.fixture(scope="module")
def ollama_url(tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("ollama"), f"http://127.0.0.1:{free_port()}"
    env = os.environ | {"OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1", "HOME": str(folder)}
    ollama, tools = program("ollama"), program("gguf-python").parent

    def call(*command, env=env):
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout

    def create(name, modelfile):
        (folder / "Modelfile").write_text(modelfile, encoding="utf-8")
        call(ollama, "create", name, "-f", folder / "Modelfile")

    weights = CACHE / "smollm2"
    wanted = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    call(tools / "hf", "download", REPOSITORY, *wanted, "--local-dir", weights, env=os.environ)
    with running([ollama, "serve"], folder / "ollama.log", env=env):
        wait_until(lambda: answers(url), "Ollama")
        create("converted", f'FROM "{weights}"')
        blob = max((folder / ".ollama/models/blobs").iterdir(), key=lambda f: f.stat().st_size)
        # Ollama's conversion names the wrong pre-tokenizer.
        call(tools / "gguf-new-metadata", "--pre-tokenizer", "smollm", blob, folder / "fixed.gguf")
        settings = (
            f'TEMPLATE """{TEMPLATE}"""\nPARAMETER stop <|im_end|>\nPARAMETER num_predict 256'
        )
        create(MODEL, f'FROM "{folder / "fixed.gguf"}"\n{settings}')
        yield url


@pytest.mark.timeout(1500)
@pytest.mark.parametrize("provider", ["ollama", "openai", "anthropic"])
def test_a_real_weak_model_leaves_a_whole_trace_and_no_unsupported_figure(
    ollama_url, lab_server, provider
):
    done = run(
        *("govlab", "ask", LAB_QUESTION, "--json", "--model", f"{provider}:{MODEL}"),
        timeout=400,
        GOVLAB_PORT=lab_server.port,
        GOVLAB_QUESTION_TIMEOUT=360,
        OLLAMA_HOST=ollama_url,
        OPENAI_BASE_URL=f"{ollama_url}/v1",
        ANTHROPIC_BASE_URL=ollama_url,
    )
    assert "Traceback" not in done.stderr
    answer = json.loads(done.stdout)
    print(f"\n{provider}: {answer['status']}\n{answer['answer'][:400]}")
    print(run("govlab", "trace", "show").stdout)

    lines = Path(answer["trace"]["path"]).read_text(encoding="utf-8").splitlines()
    runs = [json.loads(line) for line in lines]
    assert all(item["end_time"] for item in runs)
    replies = [item["outputs"] for item in runs if item["run_type"] == "llm" and item["outputs"]]
    assert replies[0]["usage_metadata"]["output_tokens"] > 0
    assert {figure["amount"] for figure in answer["figures"]} <= TRUE_FIGURES
    assert run("govlab", "trace", "verify").returncode == 0

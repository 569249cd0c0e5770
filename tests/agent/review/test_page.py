"""The review page, in a real Chromium."""

import json
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from agent.lab.checks import lab_checks
from agent.review.page import render_page
from agent.tracing.redact import Redactor
from tests.support.langsmith_exports import (
    langgraph_runs,
    middleware_runs,
    named,
    replaced,
    sample_runs,
    tool_runs,
    trace,
    transcript_of,
)
from tests.support.processes import CLOSED_URL, LAB_QUESTION, run, running_server
from tests.support.programs import program

# The lowest contrast between any text and the nearest background behind it, as WCAG defines it.
LOWEST_CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  return Math.min(...[...document.body.querySelectorAll(":not(script)")]
    .filter((element) => [...element.childNodes].some((node) => node.data?.trim()))
    .map((element) => light(getComputedStyle(element).color) / light(behind(element)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""
# For each link, the name in its target's row, and the target's value.
TARGETS = """(links) => links.map((link) => {
  const mark = document.getElementById(link.hash.slice(1));
  const before = new Range();
  before.setStart(mark.parentNode, 0);
  before.setEndBefore(mark);
  const row = mark.parentNode.textContent.slice(before.toString().lastIndexOf("\\n    {"));
  return [row.match(/"name": "(.*)"/)[1], mark.textContent.replaceAll('"', "")];
})"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        expect.set_options(timeout=30_000)
        yield browser
        browser.close()


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page, and holds it to making no request, dialog or error."""

    @contextmanager
    def open_page(runs=None, language="en", anchor="", **options):
        file = tmp_path / "trace.html"
        if runs is not None:
            transcript = transcript_of(runs)
            written = render_page(transcript, Redactor(), lab_checks(transcript).values(), language)
            file.write_text(written, encoding="utf-8")
        with browser.new_context(offline=True, **options) as context:
            page, requests, complaints = context.new_page(), [], []
            page.on("request", lambda request: requests.append(request.url))
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda complaint: complaints.append(str(complaint)))
            page.goto(file.as_uri() + anchor)
            yield page
        assert (requests, complaints) == ([file.as_uri()], [])

    return open_page


def row(page, name):
    return page.locator(".run").filter(has=page.locator("summary b", has_text=name))


def test_a_figure_leads_to_its_result_by_keyboard(opened):
    with opened(sample_runs()) as page:
        expect(page.get_by_role("heading", level=1)).to_have_text(LAB_QUESTION)
        expect(page.get_by_role("region", name="The lab’s checks").locator(".pass")).to_have_count(
            5
        )
        page.keyboard.press("Tab")
        page.keyboard.press("Tab")
        expect(page.locator(":focus")).to_have_text("R$ 991,60")
        page.keyboard.press("Enter")
        expect(row(page, "divide").first.locator("summary")).to_be_focused()
        expect(row(page, "divide").first.locator("mark", has_text="991.60")).to_be_in_viewport()
        page.keyboard.press("Space")
        expect(row(page, "divide").first.locator("mark").first).to_be_hidden()
        page.locator(".figure", has_text="576.361").first.click()
        expect(row(page, "get_population").locator("mark")).to_have_text("576361")


def test_the_page_works_without_scripts(opened):
    with opened(langgraph_runs(), java_script_enabled=False) as page:
        row(page, "consultar_ibge").locator("summary").click()
        assert row(page, "consultar_ibge").locator("mark").is_visible()
        assert page.locator("button").is_hidden()


def test_parallel_calls_and_a_429_are_plain_to_see(opened, tmp_path):
    with running_server(tmp_path / "server", GOVLAB_RATE_LIMIT=1) as server:
        question = "gasto por habitante de Florianópolis e de Curitiba em saúde em 2024"
        run("govlab", "ask", question, GOVLAB_PORT=server.port)
    assert run("govlab", "trace", "html", "-o", tmp_path / "trace.html").returncode == 0
    with opened() as page:
        calls = [bar.bounding_box() for bar in row(page, "internal-api_").locator("i").all()]
        assert max(bar["x"] for bar in calls) < max(bar["x"] + bar["width"] for bar in calls) - 100
        expect(row(page, "internal-api_").locator(".parallel")).to_have_count(len(calls))
        expect(page.locator(".run.failed .tag").first).to_have_text("429")
        assert page.locator(".run.wait i").first.bounding_box()["width"] > 10
        expect(page.locator("li.pass", has_text="A 429 was survived")).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_shows_everything_legibly_without_scrolling_sideways(opened, scheme):
    runs = replaced(sample_runs(), "Em 2024", f"{'x' * 200} R$ 1,23. Em 2024")
    with opened(runs, viewport={"width": 320, "height": 640}, color_scheme=scheme) as page:
        page.get_by_role("button", name="Open all").click()
        expect(page.locator(".run[open]")).to_have_count(len(runs))
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        expect(page.locator("header")).to_contain_text("fails verification")


def test_a_ranking_links_each_figure_to_its_own_row_and_fits_a_phone_and_two_sheets(
    opened, lab_server, tmp_path
):
    question = "ranking dos 10 municípios que mais gastam em saúde por habitante em 2024"
    asked = run("govlab", "ask", question, "--json", GOVLAB_PORT=lab_server.port)
    figures = json.loads(asked.stdout)["figures"]
    trace("html", "-o", tmp_path / "trace.html")
    with opened(viewport={"width": 320, "height": 640}) as page:
        for figure, line in zip(figures, page.locator("tbody tr").all(), strict=True):
            links = line.locator("a").evaluate_all(TARGETS)
            fields = ("rank", "amount", "population", "per_capita")
            assert links == [[figure["municipio"], str(figure[field])] for field in fields]
        ranked = page.locator("tbody tr").last.locator("a").last
        assert ranked.bounding_box()["x"] + ranked.bounding_box()["width"] <= 320
        ranked.click()
        expect(page.locator("mark:target")).to_be_in_viewport()
    with opened() as page:
        assert page.pdf(format="A4").count(b"/Type /Page\n") <= 2


def test_a_number_that_stands_in_several_rows_links_to_the_one_that_is_named(opened):
    stock = [{"name": name, "units": 420} for name in ("Bolt", "Nut", "Washer")]
    answer = "| Item | Units |\n|---|---|\n| Nut | **420** |\n\nBolt has 420, and Washer 420."
    with opened(tool_runs(answer, get_stock={"items": stock})) as page:
        named_there = [name for name, _ in page.locator(".figure").evaluate_all(TARGETS)]
        assert named_there == ["Nut", "Bolt", "Washer"]


def test_print_gives_each_figure_s_source(opened):
    with opened(sample_runs()) as page:
        assert page.pdf(format="A4").count(b"/Type /Page\n") <= 2
        page.emulate_media(media="print")
        assert "liquidado = 571520675.12" in page.inner_text("body")
        expect(page.locator("button")).to_be_hidden()


def test_another_page_can_link_to_a_run_in_portuguese(opened):
    runs = middleware_runs()
    with opened(runs, "pt", f"#run-{named(runs, 'get_stock')['id']}") as page:
        expect(page.locator(".run[open] summary b")).to_have_text("get_stock")
        page.evaluate("hash => location.hash = hash", f"run-{named(runs, 'SkillPolicy')['id']}")
        expect(page.locator(".run[open]")).to_have_count(2)
        page.get_by_role("button", name="Abrir tudo").click()
        expect(page.get_by_role("button")).to_have_text("Fechar tudo")
        expect(page.locator("html")).to_have_attribute("lang", "pt-BR")


def test_a_failed_boot_is_drawn_as_the_failure(opened, tmp_path):
    entry = f"servers: {{internal-api: {{transport: http-sse, url: '{CLOSED_URL}/mcp'}}}}"
    (tmp_path / "mcp.yaml").write_text(entry, encoding="utf-8")
    asked = run("govlab", "ask", LAB_QUESTION, GOVLAB_CONFIG_DIR=tmp_path)
    assert asked.returncode == 1
    trace("html", "-o", tmp_path / "trace.html")
    with opened() as page:
        expect(page.locator(".run.boot.failed")).to_be_visible()
        expect(page.get_by_role("region", name="Error")).to_be_visible()
        assert page.locator(".figure").count() == 0
        assert "in no tool result" not in page.inner_text("body")


def test_text_stays_text_and_secrets_stay_out(opened):
    markup = "</title></pre></script>\"'><img src=x onerror=alert(1)>{{7*7}}"
    runs = sample_runs()
    for old in ("Florianópolis", "divide", "rules", "mcp", named(runs, "divide")["id"]):
        runs = replaced(runs, old, json.dumps(f"{markup} sk-0123456789abcdefghij {old}")[1:-1])
    named(runs, "boot").update(error=markup, run_type=markup, end_time=None)
    with opened(runs) as page:
        expect(page.get_by_role("heading", level=1)).to_contain_text(markup)
        expect(page.locator("header")).to_contain_text("This trace is incomplete")
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        assert "sk-0123" not in page.content()

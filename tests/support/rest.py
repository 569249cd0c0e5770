"""Calls the REST routes in process, over the demo file or over figures that a test makes up."""

import csv
import json
from contextlib import asynccontextmanager

import httpx2

from internal_api.routes import create_api
from internal_api.sources.demo import DEMO_FILE, DemoSource
from tests.support.processes import official_data


@asynccontextmanager
async def rest_client(source, dependencies=()):
    transport = httpx2.ASGITransport(create_api(source, dependencies))
    async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as client:
        yield client


def demo_client(path=DEMO_FILE):
    return rest_client(DemoSource(path))


def made_up_source(folder, municipalities, **top):
    path = folder / "made-up.json"
    path.write_text(json.dumps({"municipalities": municipalities, **top}), encoding="utf-8")
    return DemoSource(path)


def made_up_town(code, population, budget):
    """`budget` is {year: {function: reais}}, the same at each stage."""
    stages = ("empenhado", "liquidado", "pago")
    reports = {
        year: {function: dict.fromkeys(stages, reais) for function, reais in lines.items()}
        for year, lines in budget.items()
    }
    return {"ibge_code": code, "population": population, "budget": reports}


async def reply(client, path, **parameters):
    response = await client.get(path, params=parameters or None)
    assert response.status_code == 200, response.text
    return response.json()


async def problem(client, status, code, path, **parameters):
    response = await client.get(path, params=parameters or None)
    body = response.json()
    assert (response.status_code, body.get("code")) == (status, code), response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert body["status"] == status and body["type"] and body["title"] and body["detail"]
    return body


def notes(body):
    return {note["code"]: note["values"] for note in body["notes"]}


def reference(name):
    """The rows of a table of right answers that lies beside the official files."""
    with (official_data() / "reference" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))

"""A company's FastAPI service, which knows nothing of govlab. Run it, or give it to `--app`."""

import asyncio
import base64
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import (
    APIRouter,
    BackgroundTasks,
    Cookie,
    FastAPI,
    Form,
    Header,
    Query,
    Request,
    UploadFile,
)
from fastapi.responses import JSONResponse, RedirectResponse, Response, StreamingResponse
from pydantic import BaseModel

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


class Order(BaseModel):
    sku: str
    note: str | None = "none given"
    parts: list["Order"] = []


@asynccontextmanager
async def lifespan(_):
    print("opening the warehouse")
    yield {"stock": {"A-100": 7}, "orders": [], "hits": []}
    print("closing the warehouse")


app = FastAPI(title="Orders", lifespan=lifespan, generate_unique_id_function=lambda r: r.name)
items = APIRouter(prefix="/items", tags=["items"])


@items.get("/export", tags=["admin"])
def export_items():
    return {"private": "every cost"}


@items.get("/{sku}")
def get_item(request: Request, sku: str):
    """An item's units in stock."""
    return {"sku": sku, "units": request.state.stock.get(sku, 0)}


@items.get("/{sku}/cost", include_in_schema=False)
def get_cost(sku: str):
    return {"private": "the cost"}


app.include_router(items)


@app.get("/files/{name:path}")
async def get_file(name: str):
    return {"name": name}


@app.get("/echo")
async def echo(
    request: Request,
    text: str = "",
    many: Annotated[list[int], Query()] = (),
    x_shop: Annotated[str, Header()] = "",
    x_shop_key: Annotated[str, Header()] = "",
    theme: Annotated[str, Cookie()] = "",
):
    found = {"text": text, "many": many, "shop": x_shop, "theme": theme}
    return JSONResponse(found | {"headers": dict(request.headers)}, headers={"Set-Cookie": "a=b"})


@app.post("/orders", status_code=201)
async def add_order(request: Request, order: Order, background: BackgroundTasks):
    request.state.orders.append(order)
    background.add_task(asyncio.sleep, 3600 if order.sku == "slow-mail" else 0)
    return order


@app.get("/orders")
async def list_orders(request: Request, padding: int = 0):
    rows = [*request.state.orders, *({"n": n, "sku": "x" * 50} for n in range(padding))]
    return {"orders": rows, "total": len(rows), "hits": request.state.hits}


@app.delete("/orders", status_code=204)
async def clear_orders(request: Request):
    request.state.orders.clear()


@app.post("/returns")
async def add_return(sku: Annotated[str, Form()], reason: Annotated[str | None, Form()] = None):
    return {"sku": sku, "reason": reason}


@app.post("/photos")
async def add_photo(photo: UploadFile, caption: Annotated[str, Form()]):
    return {"caption": caption, "is_pixel": await photo.read() == PIXEL}


@app.get("/odd/{kind}", name="odd")
@app.post("/odd/{kind}", name="odd_write")
async def odd(request: Request, kind: str):
    request.state.hits.append(f"{request.method} {kind}")
    match kind:
        case "crash":
            raise RuntimeError("the database's password is hunter2")
        case "exit":
            raise SystemExit(3)
        case "silent":
            await asyncio.sleep(5)
        case "endless":
            return StreamingResponse(_endless_rows(), media_type="application/json")
        case "moved":
            return RedirectResponse("/items/export", 307)
        case "image":
            return Response(PIXEL, media_type="image/png")
        case "busy":
            return Response("Slow down.", 429, {"Retry-After": "7"})
    return Response("<h1>Down</h1>", 503, media_type="text/html")


async def _endless_rows():
    yield "["
    while True:
        await asyncio.sleep(0)
        yield '{"units": 12345},' * 50_000

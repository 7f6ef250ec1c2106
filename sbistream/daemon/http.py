"""The HTTP server: metrics, health checks, pictures, orders and the live page."""

import logging
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import cast, get_args

from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest

from sbistream import address
from sbistream.config import Http
from sbistream.daemon import access
from sbistream.daemon.report import Subject, Verb
from sbistream.daemon.supervisor import Supervised, Supervisor
from sbistream.errors import Failure

PAGE = Path(__file__).parents[1] / "web"
CONTENT_TYPES = {"png": "image/png", "jpg": "image/jpeg", "view": "application/json"}


class Routes:
    def __init__(
        self, supervisor: Supervisor, registry: CollectorRegistry, ready: Callable[[], bool]
    ) -> None:
        self._supervisor = supervisor
        self._registry = registry
        self._ready = ready

    def table(self) -> list[web.AbstractRouteDef]:
        camera = "/cameras/{name:[^/]+}"
        return [
            web.get("/", self._page),
            web.static("/static", PAGE),
            web.get("/healthz", self._ok),
            web.get("/readyz", self._readiness),
            web.post("/login", self._ok),
            web.get("/metrics", self._metrics),
            web.get("/cameras", self._cameras),
            web.get(camera, self._camera),
            web.get(camera + "/{subject:" + "|".join(get_args(Subject)) + "}", self._picture),
            web.post(camera + "/{verb:pause|resume|bootstrap}", self._order),
        ]

    async def _page(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse(PAGE / "index.html")

    async def _ok(self, request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def _readiness(self, request: web.Request) -> web.Response:
        return web.Response(text="ok\n") if self._ready() else web.Response(status=503, text="not ready\n")

    async def _metrics(self, request: web.Request) -> web.Response:
        return web.Response(
            body=generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        )

    async def _cameras(self, request: web.Request) -> web.Response:
        cameras = self._supervisor.cameras
        return web.json_response({name: vars(camera.report.status) for name, camera in cameras.items()})

    async def _camera(self, request: web.Request) -> web.Response:
        supervised = self._named(request)
        return web.json_response(
            {
                "status": vars(supervised.report.status),
                "certificate": supervised.report.certificate,
                "events": list(supervised.events),
                **supervised.camera.model_dump(
                    include={"zones", "ignore"}, exclude_unset=True, warnings=False
                ),
            }
        )

    async def _picture(self, request: web.Request) -> web.Response:
        self._named(request)
        subject = request.match_info["subject"]
        try:
            body = await self._supervisor.ask(request.match_info["name"], cast(Subject, subject))
        except TimeoutError:
            raise web.HTTPServiceUnavailable(text="the camera's worker is busy\n") from None
        if body is None:
            raise web.HTTPNotFound(text="the camera has none yet\n")
        return web.Response(body=body, content_type=CONTENT_TYPES[subject.rpartition(".")[2]])

    async def _order(self, request: web.Request) -> web.Response:
        self._named(request)
        self._supervisor.order(request.match_info["name"], cast(Verb, request.match_info["verb"]))
        return web.Response(status=202, text="accepted\n")

    def _named(self, request: web.Request) -> Supervised:
        if request.match_info["name"] not in self._supervisor.cameras:
            raise web.HTTPNotFound(text="there is no such camera\n")
        return self._supervisor.cameras[request.match_info["name"]]


@asynccontextmanager
async def serving(http: Http, routes: Routes) -> AsyncIterator[None]:
    app = web.Application(middlewares=[access.guard(http)])
    app.on_response_prepare.append(access.add_headers)
    app.add_routes(routes.table())
    logging.getLogger("aiohttp.server").addFilter(_not_a_bad_request)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, *address.host_and_port(http.listen)).start()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise Failure(f"cannot listen on {http.listen}: {reason}") from None
        yield
    finally:
        await runner.cleanup()


def _not_a_bad_request(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with a traceback that quotes it, token and all."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))

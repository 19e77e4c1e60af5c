"""Serves the teacher's page on loopback, to whoever has the token."""

import secrets
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from tinkertrace.errors import UsageError
from tinkertrace.live.board import Board
from tinkertrace.replay.page import page_template
from tinkertrace_schemas.vocabulary import CATEGORY_COLOURS

HOST = "127.0.0.1"
_REFUSAL = "Open the whole address that `tinkertrace live` printed, with its token."


@contextmanager
def serving(board: Board, port: int = 0, token: str | None = None) -> Iterator[str]:
    """Gives the page's address. With port 0, the system picks a free one."""
    token = token or secrets.token_urlsafe(24)
    try:
        listener = socket.create_server((HOST, port))
    except OSError:
        raise UsageError(f"Port {port} cannot be used. Choose another with --port, or leave that out.") from None
    config = uvicorn.Config(
        _app(board, token), log_level="error", access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with listener:
        address = f"http://{HOST}:{listener.getsockname()[1]}/?token={token}"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def _app(board: Board, token: str) -> Starlette:
    nonce = secrets.token_urlsafe(16)
    page = page_template("live/page.html").render(nonce=nonce, colours=CATEGORY_COLOURS)
    headers = {
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "Content-Security-Policy": f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; "
        "img-src data:; connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    }

    def guarded(answer: Callable[[Request], Response]) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            is_known = secrets.compare_digest(request.query_params.get("token", "").encode(), token.encode())
            response = answer(request) if is_known else PlainTextResponse(_REFUSAL, 403)
            response.headers.update(headers)
            return response

        return endpoint

    def laptop(request: Request) -> Response:
        if (student := request.query_params.get("student", "")) not in board.statuses:
            return PlainTextResponse("There is no such laptop.", 404)
        if request.method == "POST":
            board.mark(student, is_seen=request.query_params.get("seen") == "true")
        return _json(board.detail(student))

    routes = [
        Route("/", guarded(lambda _: HTMLResponse(page))),
        Route("/class", guarded(lambda _: _json(board.overview()))),
        Route("/summary", guarded(lambda _: _json(board.summary()))),
        Route("/laptop", guarded(laptop), methods=["GET", "POST"]),
    ]
    return Starlette(routes=routes, middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])])


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")

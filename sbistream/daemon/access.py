"""Who may use the HTTP server: a token if one is set, and never another site through a visitor's browser."""

import hashlib
import hmac
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from sbistream import address
from sbistream.config import Http

PUBLIC = ("/healthz", "/readyz")
"""Reveal nothing."""
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def guard(http: Http) -> Middleware:
    token = http.token and http.token.get_secret_value()
    cookie = f"sbistream_{address.host_and_port(http.listen)[1]}"  # cookies are shared between ports

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in PUBLIC:
            return await handler(request)
        is_page = request.path == "/" or request.path.startswith("/static/")
        if not is_page and _from_another_site(request):
            raise web.HTTPForbidden(text="requests from other sites are refused\n")
        if not token:
            # A name that an attacker points at this address would make their page same-origin.
            host = urlsplit(f"//{request.host}").hostname or ""
            if not (
                address.ip_address(host) or host in http.hosts or (http.open and request.path == "/metrics")
            ):
                raise web.HTTPForbidden(text="use the address, or add this name to http.hosts\n")
        elif not is_page:
            scheme, _, given = request.headers.get("Authorization", "").partition(" ")
            bearer = scheme.lower() == "bearer" and hmac.compare_digest(_digest(given), _digest(token))
            if not (bearer or _digest(request.cookies.get(cookie, "")) == _digest(_digest(token))):
                raise web.HTTPUnauthorized(text="a token is needed\n", headers={"WWW-Authenticate": "Bearer"})
            if request.path == "/login":
                # An <img> cannot send a header, so the page trades the token for a cookie.
                response = await handler(request)
                response.set_cookie(cookie, _digest(token), httponly=True, samesite="Strict")
                return response
        return await handler(request)

    return check


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _from_another_site(request: web.Request) -> bool:
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if site and site not in ("same-origin", "none"):
        return True
    # Behind a reverse proxy the origin is not our Host; a browser then vouches with the header above.
    return not site and origin is not None and origin.partition("://")[2] != request.host


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()

"""An MCP server behind the SDK's token verifier, and the SDK's authorization server beside it.

Prints the URLs of both. The user consents to everything. Tests steer it through `/expire`,
`/revoke` and `/issued` on the authorization server.
"""

import secrets
import socket
import time

import anyio
import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.middleware.client_auth import AuthenticationError, ClientAuthenticator
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    OAuthAuthorizationServerProvider,
    ProviderTokenVerifier,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.routes import create_auth_routes
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from support import samples

SCOPE = "issues"
SIDECAR_SECRET = "a secret: with+signs&100%"
LIFETIME = 3600


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """Each code and each refresh token is good for one use."""

    def __init__(self) -> None:
        sidecar = OAuthClientInformationFull(
            client_id="sidecar",
            client_secret=SIDECAR_SECRET,
            token_endpoint_auth_method="client_secret_basic",
        )
        self.clients = {"sidecar": sidecar}
        self.codes: dict[str, AuthorizationCode] = {}
        self.access: dict[str, AccessToken] = {}
        self.refresh: dict[str, RefreshToken] = {}
        self.issued: list[OAuthToken] = []

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        return self.clients.get(client_id)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        self.clients[client_info.client_id] = client_info

    async def authorize(
        self, client: OAuthClientInformationFull, params: AuthorizationParams
    ) -> str:
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code,
            client_id=client.client_id,
            expires_at=time.time() + LIFETIME,
            **params.model_dump(exclude={"state"}),
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return self.issue(client.client_id, authorization_code.scopes, authorization_code.resource)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> RefreshToken | None:
        return self.refresh.pop(refresh_token, None)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return self.issue(client.client_id, scopes, refresh_token.resource)

    async def load_access_token(self, token: str) -> AccessToken | None:
        return self.access.get(token)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        self.access.pop(token.token, None)
        self.refresh.pop(token.token, None)

    def issue(self, client_id: str, scopes: list[str], resource: str | None) -> OAuthToken:
        access, refresh = secrets.token_hex(), secrets.token_hex()
        self.access[access] = AccessToken(
            token=access, client_id=client_id, scopes=scopes, resource=resource
        )
        self.refresh[refresh] = RefreshToken(
            token=refresh, client_id=client_id, scopes=scopes, resource=resource
        )
        token = OAuthToken(access_token=access, refresh_token=refresh, expires_in=LIFETIME)
        self.issued.append(token)
        return token


def authorization_server(provider: Provider, settings: AuthSettings) -> ASGIApp:
    async def expire(_: Request) -> Response:
        for token in provider.access.values():
            token.expires_at = 1
        return Response()

    async def revoke(_: Request) -> Response:
        provider.access.clear()
        provider.refresh.clear()
        return Response()

    async def issued(_: Request) -> Response:
        return JSONResponse([token.model_dump() for token in provider.issued])

    async def client_credentials(request: Request) -> Response:
        """The SDK checks a client's secret, but its token endpoint lacks this grant."""
        try:
            client = await ClientAuthenticator(provider).authenticate_request(request)
        except AuthenticationError as error:
            refusal = {"error": "invalid_client", "error_description": error.message}
            return JSONResponse(refusal, 401)
        form = await request.form()
        token = provider.issue(client.client_id, str(form["scope"]).split(), str(form["resource"]))
        return JSONResponse(token.model_dump(exclude={"refresh_token"}, exclude_none=True))

    registration = ClientRegistrationOptions(enabled=True)
    official = create_auth_routes(provider, settings.issuer_url, None, registration)
    controls = [Route(f"/{it.__name__}", it) for it in (expire, revoke, issued)]
    rest = Starlette(routes=[*official, *controls])

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        # Only the sidecar has a secret to put in this header.
        if scope.get("path") == "/token" and "authorization" in Request(scope).headers:
            request = Request(scope, receive)
            assert (await request.form())["grant_type"] == "client_credentials"
            await (await client_credentials(request))(scope, receive, send)
        else:
            await rest(scope, receive, send)

    return app


def mcp_server(provider: Provider, settings: AuthSettings) -> ASGIApp:
    verifier = ProviderTokenVerifier(provider)
    server = MCPServer("tracker", token_verifier=verifier, auth=settings, log_level="WARNING")

    @server.tool(structured_output=False)
    def whoami() -> str:
        token = get_access_token()
        assert token
        return token.client_id

    @server.tool(structured_output=False)
    def log() -> str:
        return samples.log(100_000)

    return server.streamable_http_app()


async def main() -> None:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
    origin, issuer = (f"http://127.0.0.1:{it.getsockname()[1]}" for it in listeners)
    settings = AuthSettings.model_validate(
        {
            "issuer_url": issuer,
            "resource_server_url": f"{origin}/mcp",
            "required_scopes": [SCOPE],
            "validate_token_resource": True,
        }
    )
    provider = Provider()
    apps = [mcp_server(provider, settings), authorization_server(provider, settings)]
    print(origin, issuer, flush=True)
    async with anyio.create_task_group() as tasks:
        for app, listener in zip(apps, listeners, strict=True):
            tasks.start_soon(
                uvicorn.Server(uvicorn.Config(app, log_level="error")).serve, [listener]
            )


if __name__ == "__main__":
    anyio.run(main)

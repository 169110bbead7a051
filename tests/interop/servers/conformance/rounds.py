"""Calls that take several rounds under the stateless revision."""

from mcp.server.mcpserver import Context, MCPServer
from mcp.shared.exceptions import MCPError
from mcp.types import (
    MISSING_REQUIRED_CLIENT_CAPABILITY,
    CreateMessageRequest,
    CreateMessageRequestParams,
    ElicitRequest,
    ElicitRequestFormParams,
    InputRequest,
    InputRequiredResult,
    ListRootsRequest,
    SamplingMessage,
    TextContent,
)

from servers.conformance.forms import form

Outcome = str | InputRequiredResult

_MODEL = CreateMessageRequest(
    params=CreateMessageRequestParams(
        messages=[SamplingMessage(role="user", content=TextContent(text="Say something."))],
        max_tokens=50,
    )
)
_ROOTS = ListRootsRequest()


def _user(**types: str) -> ElicitRequest:
    params = ElicitRequestFormParams(message="Fill this in.", requested_schema=form(**types))
    return ElicitRequest(params=params)


def _ask(context: Context, state: str | None = None, **requests: InputRequest) -> Outcome:
    answers = context.input_responses or {}
    if requests.keys() <= answers.keys() and context.request_state == state:
        return f"state-ok: {answers}"
    return InputRequiredResult(input_requests=requests, request_state=state)


def register(server: MCPServer) -> None:
    @server.tool(name="test_streaming_elicitation", description="Needs the user.")
    @server.tool(description="Needs the user.")
    def test_input_required_result_elicitation(context: Context) -> Outcome:
        return _ask(context, user_name=_user(name="string"))

    @server.tool(description="Needs the model.")
    def test_input_required_result_sampling(context: Context) -> Outcome:
        return _ask(context, capital_question=_MODEL)

    @server.tool(description="Needs the roots.")
    def test_input_required_result_list_roots(context: Context) -> Outcome:
        return _ask(context, client_roots=_ROOTS)

    @server.tool(name="test_input_required_result_tampered_state", description="Keeps state.")
    @server.tool(description="Keeps state.")
    def test_input_required_result_request_state(context: Context) -> Outcome:
        return _ask(context, "asked", confirm=_user(ok="boolean"))

    @server.tool(description="Needs three things at once.")
    def test_input_required_result_multiple_inputs(context: Context) -> Outcome:
        name = _user(name="string")
        return _ask(context, "asked", user_name=name, greeting=_MODEL, client_roots=_ROOTS)

    @server.tool(description="Needs two things in turn.")
    def test_input_required_result_multi_round(context: Context) -> Outcome:
        if context.request_state is None:
            return _ask(context, "first", step1=_user(name="string"))
        return _ask(context, "second", step2=_user(color="string"))

    @server.tool(description="Needs whatever the client offers.")
    def test_input_required_result_capabilities(context: Context) -> Outcome:
        offered = context.client_capabilities
        if offered and offered.elicitation is not None:
            return _ask(context, user_name=_user(name="string"))
        return _ask(context, greeting=_MODEL)

    @server.tool(description="Refuses a client that cannot sample.")
    def test_missing_capability(context: Context) -> str:
        offered = context.client_capabilities
        if offered and offered.sampling is not None:
            return "The client can sample."
        needed: dict[str, object] = {"requiredCapabilities": {"sampling": {}}}
        raise MCPError(MISSING_REQUIRED_CLIENT_CAPABILITY, "This tool needs sampling.", needed)

    @server.prompt(description="Needs the user.")
    def test_input_required_result_prompt(context: Context) -> Outcome:
        return _ask(context, user_context=_user(context="string"))

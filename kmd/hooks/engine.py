"""From an event to what a harness should be told. Prints nothing, and hands each event to its own module."""

from kmd.config.locate import NoVaultError
from kmd.config.reading import ConfigError
from kmd.errors import KmdError
from kmd.harness.base import compact
from kmd.harness.event import PRETOOL, PROMPT, Event, Options
from kmd.harness.registry import HARNESSES, sender
from kmd.harness.reply import Output, Reply
from kmd.hooks.delivery import deliver
from kmd.hooks.request import Request


def respond(event: Event, options: Options) -> Output:
    """Answer one event. Never raises, as kmd's own fault must not block a prompt or a call."""
    diagnostics: list[str] = []
    try:
        output = _respond(event, options, diagnostics)
    except Exception as error:
        return failure(error)
    # With exit 2, stderr is what the model reads.
    return output._replace(stderr=[_one_line(diagnostics)]) if diagnostics and not output.status else output


def failure(error: Exception) -> Output:
    return Output(stderr=[_one_line([str(error) if isinstance(error, KmdError) else repr(error)])])


def _respond(event: Event, options: Options, diagnostics: list[str]) -> Output:
    harness = sender(options.harness, event.payload)
    if options.harness and options.harness not in HARNESSES:
        diagnostics.append(f'unknown harness "{options.harness}"; use one of {", ".join(HARNESSES)}')
    if options.root and options.default_root:
        diagnostics.append("--default-root is ignored, since a vault is named")
    request = Request(event, options, harness, diagnostics)
    if request.is_probe and event.name not in (PROMPT, PRETOOL):
        raise KmdError("--dry-run and --explain work on prompt and pretool only")
    reply = deliver(request, _answer)
    output = harness.encode(event, reply)
    if not options.explain:
        return output
    if event.name == PROMPT:
        return Output(compact(reply.trace | {"output": reply.context + reply.warnings}))
    outcome = {"stdout": output.stdout, "stderr": output.stderr, "exitCode": output.status}
    return Output(compact(reply.trace | {"outcome": outcome}))


def _answer(request: Request) -> Reply:
    # Only this event's module is loaded, and without importlib, as start-up is most of a hook's time.
    module = __import__(f"kmd.hooks.on_{request.event.name.replace('-', '_')}", fromlist=["answer"])
    try:
        reply: Reply = module.answer(request)
    except (ConfigError, NoVaultError) as error:
        from kmd.hooks.invalid_config import gates_are_off

        return gates_are_off(request, error)
    if request.config_error:
        from kmd.hooks.invalid_config import report_last_valid

        report_last_valid(request, reply)
    return reply


def _one_line(diagnostics: list[str]) -> str:
    from kmd.text.terminal import one_line

    return one_line("kmd hook: " + " ".join("; ".join(dict.fromkeys(diagnostics)).split()))[:2000]

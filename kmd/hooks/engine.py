"""From an event to what a harness should be told. Prints nothing, so a running server can call it too."""

from kmd.config.caches import doubt_governing_table
from kmd.config.locate import locate
from kmd.errors import KmdError
from kmd.harness.codecs import CODECS, Output, compact, neutral
from kmd.harness.event import POSTTOOL, PRETOOL, PROMPT, STOP, Event, Options
from kmd.harness.reply import Reply
from kmd.hooks.request import Situation


def respond(event: Event, options: Options) -> Output:
    """Never raises: kmd's own fault must not block a prompt or a call."""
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
    codec = CODECS.get(options.harness or "neutral", neutral)
    if options.harness and options.harness not in CODECS:
        diagnostics.append(f'unknown harness "{options.harness}"; use one of {", ".join(CODECS)}')
    if options.root and options.default_root:
        diagnostics.append("--default-root is ignored, since a vault is named")
    root = locate(options.root, event.text("cwd"), options.default_root).root
    at = Situation(event, options, root, diagnostics)
    if event.name not in (PROMPT, PRETOOL):
        if at.is_probe:
            raise KmdError("--dry-run and --explain work on prompt and pretool only")
        return codec(event, _fixed_function(at))
    from kmd.hooks.gates import walk

    reply, trace = walk(at)
    if not reply.objections:
        reply.context += _pointers(at)
    if event.name == PROMPT and (saved := at.memory.take("pending-orientation")):
        reply.context.insert(0, saved)
    output = codec(event, reply)
    if not options.explain:
        return output
    if event.name == PROMPT:
        return Output(compact(trace | {"output": reply.context + reply.warnings}))
    outcome = {"stdout": output.stdout, "stderr": output.stderr, "exitCode": output.status}
    return Output(compact(trace | {"outcome": outcome}))


def _pointers(at: Situation) -> list[str]:
    """Whatever goes wrong here, the triggers must still answer."""
    try:
        if at.event.name == PRETOOL:
            from kmd.hooks.on_pretool import point

            return point(at)
        if not at.is_probe:
            doubt_governing_table(at.root)  # a person edits between turns
        if "recall" in at.config.values:
            from kmd.hooks.on_prompt import recall_on_prompt

            return recall_on_prompt(at)
    except Exception as error:
        at.warn(f"no page is pointed to: {error}")
    return []


def _fixed_function(at: Situation) -> Reply:
    from kmd.hooks import on_posttool

    if at.event.name in (POSTTOOL, STOP):
        return on_posttool.after_call(at) if at.event.name == POSTTOOL else on_posttool.at_stop(at)
    from kmd.hooks.on_session_start import orient

    return orient(at)


def _one_line(diagnostics: list[str]) -> str:
    from kmd.text.terminal import one_line

    return one_line("kmd hook: " + " ".join("; ".join(dict.fromkeys(diagnostics)).split()))[:2000]

"""pretool: evaluate the triggers, then name the pages that govern the call's files."""

from kmd.config.locate import NoVaultError
from kmd.harness.reply import Reply
from kmd.hooks.evaluate import evaluate
from kmd.hooks.request import Request
from kmd.hooks.turns import note_work


def answer(request: Request) -> Reply:
    reply = evaluate(request)
    if not reply.objections:
        try:
            from kmd.hooks.pointers import pointers

            note_work(request)
            reply.context += pointers(request, reply.context + reply.warnings)
        except NoVaultError:  # only another project's gates judged the call
            pass
        except Exception as error:  # the triggers must still answer
            request.warn(f"no page is pointed to: {error}")
    return reply

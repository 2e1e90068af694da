"""Find the message that a shell line gives to a commit or a pull request."""

import re
from collections.abc import Iterator

from kmd.shell.commands import END_OF_UNKNOWN, UNKNOWN, Command
from kmd.shell.options import valued_options
from kmd.triggers.call import Call
from kmd.triggers.changes import Message

_PULL_REQUESTS = (["gh", "pr", "create"], ["gh", "pr", "new"], ["gh", "pr", "edit"], ["glab", "mr", "create"])


def messages(call: Call, commands: list[Command], *, is_named: bool) -> Iterator[Message]:
    """Yield the messages of those of `call.spelt_out`. A tag's, merge's or issue's counts only if named."""
    for command in commands:
        words = command.words[1:]
        arguments = command.arguments(valued_options(command.program, words))
        name = [command.program, *arguments.operands[:2]]
        if arguments.has("--help"):
            continue
        if name[:2] == ["git", "commit"] or (is_named and name[:2] in (["git", "tag"], ["git", "merge"])):
            parts = arguments.values("-m --message") + _files(call, command, arguments.values("-F --file"))
            if not parts or arguments.has("--fixup --squash"):
                parts.insert(0, UNKNOWN)
            parts += [
                it.replace("=", ": ", 1) if ":" not in it else it for it in arguments.values("--trailer")
            ]
            if arguments.has("-s --signoff") and name[1] == "commit":
                parts.append("Signed-off-by: you")
        elif name in _PULL_REQUESTS or (is_named and command.program in ("gh", "glab")):
            body = arguments.values("-b --body" if command.program == "gh" else "-d --description")
            body += _files(call, command, arguments.values("-F --body-file"))
            is_new = name[2:] != ["edit"] and not arguments.has("-f --fill --fill-first --fill-verbose")
            parts = [*(arguments.values("-t --title --subject")[-1:] or [UNKNOWN]), *body[-1:]]
            if not (body or is_new):
                parts.append(UNKNOWN)
        else:
            continue
        text = "\n\n".join(part.strip() for part in parts)
        if UNKNOWN not in text:
            yield Message(text)
        elif (known := re.sub(f"{UNKNOWN}([^{UNKNOWN}]*{END_OF_UNKNOWN})?", "\0", text)).strip("\0\n "):
            yield Message(known, is_whole=False)


def _files(call: Call, command: Command, names: list[str]) -> list[str]:
    """Read message files as the line's earlier commands would leave them."""
    if not names:
        return []
    from kmd.triggers.edits import drafted, input_of

    draft = drafted(call, before=call.spelt_out.index(command))
    fed = (command if it in ("-", "/dev/stdin") else command._replace(stdin="", inputs=(it,)) for it in names)
    return [input_of(draft, each) or UNKNOWN for each in fed]

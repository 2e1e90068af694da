"""The `wiki://` resources."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from kmd.config.settings import Config
from kmd.config.templates import template_text, templates
from kmd.errors import UsageError
from kmd.reports.authoring import authoring_guide


class Resource(NamedTuple):
    uri: str
    name: str
    description: str
    read: Callable[[], str]


def resources(config: Config) -> list[Resource]:
    index = "Every page template, with its URI."
    guide = "Which kind to write, where it goes, and this vault's vocabulary and rules."
    return [
        *(
            Resource(each.uri, each.name, each.description, partial(template_text, config, each.file))
            for each in templates(config)
        ),
        Resource("wiki://templates", "Template index", index, partial(_template_index, config)),
        Resource("wiki://authoring", "Authoring guide", guide, partial(authoring_guide, config)),
    ]


def read_resource(config: Config, uri: str) -> str:
    for resource in resources(config):
        if resource.uri in (uri, unquote(uri)):
            return resource.read()
    raise UsageError(
        f"no resource is named {uri}\nTry wiki://authoring, or wiki://templates for each wiki://template/…."
    )


def _template_index(config: Config) -> str:
    bullets = (f"- **{each.name}** `{each.uri}`\n  {each.description}" for each in templates(config))
    return "\n".join(["# Templates", "", *bullets])

"""Rules that prove a trigger before it is trusted."""

from collections.abc import Callable, Collection

from kmd.config.settings import Config
from kmd.config.triggers import ALL_SCOPES, LISTS, declared
from kmd.rules.finding import ERROR, WARNING
from kmd.rules.rule import Problem, Problems, cited_rule, config_rule, quoted, tree_rule
from kmd.text.spelling import suggest
from kmd.triggers.conditions import page_globs
from kmd.vault.lifecycle import is_retired
from kmd.vault.page import Page


@config_rule("trigger-example", ERROR)
def example_holds(config: Config) -> Problems:
    """A trigger does not match one of its `fires` examples, or matches one of its `passes`.

    A gate that misses lets the call through in silence, and one that matches too much stops honest work.

    Fails, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: force, on: pretool, enforce: block, reason: No., command: 'git push --force',
               examples: {fires: [git push -f]}}

    Passes, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: force, on: pretool, enforce: block, reason: No., command: 'git push (--force|-f)',
               examples: {fires: [git push -f], passes: [git push]}}
    """
    from kmd.rules.trigger_faults import disproof

    for place, trigger in declared(config):
        for expectation, cases in trigger.written.get("examples", {}).items():
            for position, example in enumerate(cases):
                if problem := disproof(trigger, example, should_fire=expectation == "fires"):
                    line = config.line_of(*place, "examples", expectation, position)
                    yield Problem(line, f'trigger "{trigger.id}" {problem}', "fix the matcher or the example")


@config_rule("trigger-never-fires", WARNING)
def can_fire(config: Config) -> Problems:
    """A trigger, or a part of it, can have no effect.

    It is listed under a scope that does not exist, has a key that its event ignores, blocks a prompt, has a
    `when` that is only text, has globs that only exclude, has a `runs` that is really a regex or a shell
    line, has a no-break space in a pattern or glob, or has a JavaScript regex that Python cannot match in the
    same way.

    Fails, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: release, on: pretool, enforce: inject, text: Check., tool: Bash, keywords: [release]}

    Passes, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: release, on: prompt, enforce: inject, text: Check., keywords: [release]}
    """
    from kmd.rules.trigger_faults import dead_parts

    for key in LISTS:
        for scope in config.values.get(key, {}):
            if scope not in config.scopes and scope != ALL_SCOPES:
                message = f"no scope is named {quoted(scope)}, so its triggers never fire"
                remedy = suggest(scope, [*config.scopes, ALL_SCOPES])
                yield Problem(config.line_of(key, scope), message, remedy)
    for place, trigger in declared(config):
        for key, problem, remedy in dead_parts(config, place, trigger):
            yield Problem(config.line_of(*place, key), f'trigger "{trigger.id}": {problem}', remedy)


@tree_rule("trigger-vacuous", WARNING)
def has_pages_to_compare(config: Config, files: Collection[str]) -> Problems:
    """A `than` glob of a trigger's `when` matches no page. With nothing to compare, the trigger is silent.

    Given `notes/a.md`:

        ---
        title: A
        tags: [cache]
        updated: 2026-01-02
        ---

    Fails, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: retro, on: pretool, enforce: block, reason: Retro first., command: git tag,
               when: {name: newer-than, fresh: [notes/retro-*.md], than: [note/*.md]}}

    Passes, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: retro, on: pretool, enforce: block, reason: Retro first., command: git tag,
               when: {name: newer-than, fresh: [notes/retro-*.md], than: [notes/*.md]}}
    """
    for place, trigger in declared(config):
        when = trigger.written.get("when")
        for glob in when["than"] if isinstance(when, dict) else ():
            wanted = page_globs([glob])
            if wanted and not any(file.endswith(".md") and file in wanted for file in files):
                message = f'trigger "{trigger.id}": no page matches {quoted(glob)}'
                yield Problem(config.line_of(*place, "when"), message, "write the glob from the vault's root")


@cited_rule("trigger-page", WARNING)
def page_is_live(config: Config, page_named: Callable[[str], Page | None]) -> Problems:
    """The `page` that explains a trigger is gone or retired. The rule may have outlived its reason.

    Given `notes/logging.md`:

        ---
        title: Logging
        tags: [cache]
        updated: 2026-01-02
        ---

    Fails, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: debug, on: pretool, enforce: block, reason: Use the logger., adds: debugger, page: logs}

    Passes, as `vault.yaml`:

        triggers_extra:
          _all:
            - {id: debug, on: pretool, enforce: block, reason: Use the logger., adds: debugger, page: logging}
    """
    for place, trigger in declared(config):
        name = trigger.written.get("page")
        if name and (not (page := page_named(name)) or is_retired(page)):
            problem = f"its page {page.path} is retired" if page else f"no page is named {quoted(name)}"
            remedy = "name the page that explains it now, or remove the trigger"
            line, others = config.line_of(*place, "page"), (page.path,) if page else ()
            yield Problem(line, f'trigger "{trigger.id}": {problem}', remedy, others=others)

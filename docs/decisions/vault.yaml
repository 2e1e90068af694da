# kmd's own decisions and rules: `kmd check docs/decisions`.
# It is kept off the repository's root, where the tests would take it for their vault.
scopes:
  kmd: {status: active, repo: ../..}
kinds: [adr]
statuses: [active, superseded]
methodologies: [tdd]
tags:
  canonical: [hooks, index, safety]
  aliases: {}
rules: {timestamp-skew: warning}  # a wrong clock in CI is no fault of a change
triggers_extra:
  _all:
    - id: light-hooks
      on: pretool
      enforce: block
      writes: ["kmd/hooks/**"]
      adds: '^(import|from) (typer|rich|pydantic|mcp)\b'
      page: adr-light-hooks
      reason: A hook cannot afford this import.
      examples:
        fires: [{edit: kmd/hooks/engine.py, new: import typer}]
        passes: [{edit: kmd/cli/app.py, new: import typer}]

    - id: one-yaml-reader
      on: pretool
      enforce: warn
      writes: ["kmd/**/*.py"]
      adds: '\byaml\.(safe_|full_|unsafe_)?load(_all)?\('
      page: adr-one-owner
      text: PyYAML's loaders take `on:` for a boolean. Use kmd/text/yaml_reader.py.
      examples:
        fires: [{edit: kmd/config/settings.py, new: "yaml.safe_load(text)"}]

    - id: one-git-runner
      on: pretool
      enforce: warn
      writes: ["kmd/**/*.py", "!kmd/system/git.py"]
      adds: '\b(run|Popen|check_output)\(\["git"'
      page: adr-one-owner
      text: Run git through kmd/system/git.py, which turns off the settings that could run a program.
      examples:
        fires: [{edit: kmd/code/drift.py, new: 'subprocess.run(["git", "log"])'}]

    - id: only-entry-points-print
      on: pretool
      enforce: warn
      writes: ["kmd/{text,system,shell,triggers,config,vault,rules,index,search,code,reports,edit}/**/*.py"]
      adds: '^\s*(print|sys\.exit)\('
      text: Only the entry points print or exit. Return the text, or raise KmdError.
      examples:
        fires: [{edit: kmd/index/refresh.py, new: "print(path)"}]
        passes: [{edit: kmd/cli/sync.py, new: "print(path)"}]

    - id: rule-manual
      on: stop
      enforce: warn
      changed: [kmd/config/rule_ids.py]
      unless: {changed: [docs/rules.md]}
      text: The list of rules changed. Run `make docs`.

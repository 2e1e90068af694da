"""Every rule's id, in the order in which one line's findings are reported.

The list is here, below the rules themselves, because `vault.yaml` is checked against it.
"""

RULE_IDS = (
    "unreadable", "not-utf8", "page-too-large", "not-a-file", "merge-conflict", "conflict-markers",
    "frontmatter-parse", "frontmatter-position", "frontmatter-unread", "required-fields", "custom-kind-floor",
    "not-indexed", "key-spelling", "field-type", "field-value", "timestamp-format", "timestamp-skew",
    "timestamp-order", "stale-after", "memory-type", "memory-confidence", "applies-to", "tags-required",
    "folder-slug", "kind-vocabulary", "status-vocabulary", "scope-vocabulary", "methodology-vocabulary",
    "path-authority", "dangling-link", "ref-resolves", "superseded-needs-link", "superseded-but-active",
    "tag-alias", "supersession-reciprocal", "supersession-unclear", "reference-cycle", "ambiguous-link",
    "broken-link", "link-path", "link-case", "missing-attachment", "missing-heading", "missing-block",
    "custom-kind-template", "library-glob", "library-unmatched", "trigger-example", "trigger-never-fires",
    "trigger-vacuous", "trigger-page", "updated-not-advanced", "secret", "story-index",
)  # fmt: skip

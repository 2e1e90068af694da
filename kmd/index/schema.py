"""The index's tables. An index with any others is rebuilt, never migrated."""

from kmd.index import fulltext

# The tests of vault/lifecycle.py, on `pages`. They take the parameter `now`.
STALE = "coalesce(stale_at <= :now, 0)"
LIVE = f"NOT retired AND NOT {STALE}"

STATEMENTS = [
    # What a refresh has seen and checked.
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    "CREATE TABLE folders (path TEXT PRIMARY KEY, listing BLOB NOT NULL)",
    "CREATE TABLE files (name TEXT, path TEXT, PRIMARY KEY (name, path)) WITHOUT ROWID",
    # One row for each text of a page that is the current one, the published one, or both.
    "CREATE TABLE versions (id INTEGER PRIMARY KEY AUTOINCREMENT, outline TEXT, details TEXT, body TEXT)",
    """CREATE TABLE checked (
        path TEXT PRIMARY KEY,
        version INTEGER NOT NULL,
        digest TEXT NOT NULL,
        indexable INTEGER NOT NULL,
        generation INTEGER NOT NULL,
        clock_matters_until REAL
    ) WITHOUT ROWID""",
    "CREATE INDEX checked_by_version ON checked (version)",
    "CREATE INDEX checked_by_clock ON checked (clock_matters_until) WHERE clock_matters_until IS NOT NULL",
    # `name` is what a link asks for and `target` what it reaches, empty if nothing. link_deps.py has more.
    """CREATE TABLE links (
        source INTEGER, name TEXT, target TEXT, reads INTEGER NOT NULL, PRIMARY KEY (source, name, target)
    ) WITHOUT ROWID""",
    "CREATE INDEX links_by_name ON links (name, reads)",
    """CREATE TABLE findings (
        path TEXT, line INTEGER, rule TEXT, severity TEXT, message TEXT, others TEXT, lacking TEXT, stage TEXT
    )""",
    "CREATE INDEX findings_by_path ON findings (path, stage)",
    "CREATE INDEX errors ON findings (path) WHERE severity = 'error'",
    """CREATE TABLE warned (
        path TEXT, rule TEXT, message TEXT, generation INTEGER, PRIMARY KEY (path, rule, message)
    ) WITHOUT ROWID""",
    "CREATE TABLE dates (path TEXT PRIMARY KEY, updated_at REAL NOT NULL) WITHOUT ROWID",
    "CREATE TABLE pending (path TEXT PRIMARY KEY) WITHOUT ROWID",
    # What is searched. `id` is the published version's. `applies_to` has a line for each glob.
    """CREATE TABLE pages (
        id INTEGER PRIMARY KEY,
        path TEXT NOT NULL UNIQUE,
        digest TEXT NOT NULL,
        library INTEGER NOT NULL,
        title TEXT NOT NULL,
        kind TEXT NOT NULL,
        scope TEXT,
        topic TEXT,
        status TEXT NOT NULL,
        summary TEXT NOT NULL,
        tags TEXT NOT NULL,
        updated TEXT NOT NULL,
        updated_at REAL,
        stale_at REAL,
        has_successor INTEGER NOT NULL,
        retired INTEGER NOT NULL,
        memory TEXT,
        confidence REAL,
        names_another INTEGER NOT NULL,
        applies_to TEXT
    )""",
    "CREATE INDEX memories ON pages (memory) WHERE memory IS NOT NULL",
    "CREATE INDEX governing ON pages (path) WHERE applies_to IS NOT NULL",
    "CREATE INDEX pages_by_scope ON pages (scope, kind)",
    "CREATE TABLE supersessions (old TEXT, new TEXT, PRIMARY KEY (old, new)) WITHOUT ROWID",
    "CREATE TABLE unadvanced (path TEXT PRIMARY KEY, line INTEGER, generation INTEGER) WITHOUT ROWID",
    *fulltext.SCHEMA,
]

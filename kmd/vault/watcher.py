"""Know which folders changed, so that a long-running process need not walk the rest.

Events lag writes. Writing a marker file and awaiting its event shows that all earlier ones have arrived.
On any doubt the whole vault is walked, so the watcher can make an answer faster but never stale.
"""

import os
import sys
import threading
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from kmd.config.settings import Config
from kmd.vault import paths
from kmd.vault.walk import Tree, walk

_MARKER = ".kmd-marker-"
_SILENCE = 0.05
_PAUSE, _MOST_PAUSES = 0.02, 100
# Events miss what is hidden or outside the vault, and the clock can end a finding with no event at all.
_POLL, _SLOW_POLL = 2, 300
# The kernel drops events without a word once thousands are queued.
_MOST_EVENTS = 1000
# Others report nothing of what another machine, or the host of a container, writes.
_LOCAL_SYSTEMS = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, root: str, waking: bool = False) -> None:
        """`waking` asks for events, for the sake of `wait`, even where they cannot replace a walk."""
        self._root = root
        self._trusted = sys.platform == "linux" and _is_local(root)
        self._usable = self._trusted or waking
        self._changed = threading.Event()
        self._observer: BaseObserver | None = None
        self._last: tuple[str, Tree] | None = None
        self._guard = threading.Lock()
        self._marker = ""
        self._marked = threading.Event()
        self._touched: set[str] = set()
        self._count = 0

    def walk(self, config: Config) -> Tree:
        """Return the same tree as a walk would give now."""
        if self._observer and not self._trusted:
            return walk(config)
        touched = self._touched_folders()
        last, self._last = self._last, None
        unchanged = None
        if touched is None:
            self._restart()
        elif last and last[0] == config.fingerprint:
            folders = last[1].folders.items()
            quiet = {path: folder for path, folder in folders if folder.settled}
            unchanged = last[1]._replace(folders={path: quiet[path] for path in quiet.keys() - touched})
        self._last = config.fingerprint, walk(config, unchanged)
        return self._last[1]

    def wait(self) -> None:
        """Wait until something may have changed, and a burst of changes has paused."""
        folders = self._last[1].folders if self._last else ()
        sees_all = self._observer and self._trusted and not any("/." in f"/{path}" for path in folders)
        self._changed.wait(_SLOW_POLL if sees_all else _POLL)
        for _ in range(_MOST_PAUSES):
            self._changed.clear()
            if not self._changed.wait(_PAUSE):
                break

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
        self._observer = None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        with self._guard:
            self._count += 1
            for location in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
                path = location[len(self._root) + 1 :].replace(os.sep, "/")
                if path == self._marker:
                    self._marked.set()
                elif "/." in f"/{paths.folder_of(path)}" or path.startswith(_MARKER):
                    continue
                elif event.is_directory:
                    # Watches on new folders are added late or not at all, so they are laid afresh.
                    self._count += _MOST_EVENTS
                    self._changed.set()
                else:
                    self._touched.add(path[: path.rfind("/") + 1])
                    self._changed.set()

    def _touched_folders(self) -> set[str] | None:
        """Return the folders that changed since the last call, or None on any doubt."""
        if not (self._observer and self._caught_up()):
            return None
        with self._guard:
            touched, count = self._touched, self._count
            self._touched, self._count = set(), 0
        return touched if count < _MOST_EVENTS else None

    def _caught_up(self) -> bool:
        with self._guard:
            self._marker = _MARKER + os.urandom(6).hex()
            self._marked.clear()
        marker = os.path.join(self._root, self._marker)
        try:
            os.close(os.open(marker, os.O_CREAT | os.O_EXCL | os.O_WRONLY))
            with suppress(FileNotFoundError):
                os.unlink(marker)
        except OSError:
            self._usable = False
            return False
        return self._marked.wait(_SILENCE)

    def _restart(self) -> None:
        self.close()
        self._touched, self._count = set(), 0
        if self._usable:
            _sweep_markers(self._root)
            observer = Observer()
            self._usable = False
            with suppress(OSError):
                observer.schedule(self, self._root, recursive=True, event_filter=_EVENTS)
                observer.start()
                self._observer, self._usable = observer, True


def _sweep_markers(root: str) -> None:
    """Remove the markers of killed servers. A live one needs only the event, so loses nothing."""
    with suppress(OSError):
        for name in os.listdir(root):
            if name.startswith(_MARKER):
                os.unlink(os.path.join(root, name))


def _is_local(root: str) -> bool:
    try:
        with open("/proc/self/mounts", encoding="utf-8", errors="surrogateescape") as file:
            mounts = {
                line.split()[1].replace("\\040", " ").rstrip("/") + "/": line.split()[2] for line in file
            }
    except OSError:
        return False
    holder = max((point for point in mounts if f"{root}/".startswith(point)), key=len, default="/")
    inner = (point for point in mounts if point.startswith(f"{root}/"))
    return all(mounts.get(point) in _LOCAL_SYSTEMS for point in (holder, *inner))

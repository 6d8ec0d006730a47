"""Files of bytes by key, in a folder that many processes share."""

import contextlib
import hashlib
import os
import re
import stat
import uuid
from collections.abc import Iterator
from pathlib import Path

MOST_BYTES = 2 << 30
MOST_ENTRIES = 4096

_OURS = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{32}\.partial|\.xla)")  # Nothing else is ever deleted.
_WRITABLE_BY_OTHERS = stat.S_IWGRP | stat.S_IWOTH
_DIGEST_BYTES = 32


class Folder:
    """Its methods raise `OSError` if the disk fails them, or the folder is not the user's alone."""

    def __init__(self, path: Path, most_bytes: int = MOST_BYTES) -> None:
        self.path, self._most_bytes = path, most_bytes
        self._until_trimming = 0

    def read(self, key: str) -> bytes | None:
        """What was written under `key`, if it is there and whole."""
        with self._opened() as folder, contextlib.suppress(FileNotFoundError):
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(f"{key}.xla", flags, dir_fd=folder), "rb") as file:
                status = os.fstat(file.fileno())
                if not (stat.S_ISREG(status.st_mode) and _is_private(status)):
                    return None
                digest, data = file.read(_DIGEST_BYTES), file.read()
                with contextlib.suppress(OSError):  # The disk may be read-only.
                    os.utime(file.fileno())
            return data if digest == _digest(key, data) else None
        return None

    def write(self, key: str, data: bytes) -> None:
        """A reader sees all of it or nothing."""
        if len(data) > self._most_bytes // 4:
            raise OSError(f"it takes {len(data)} bytes, over a quarter of the cache")
        with self._opened() as folder:
            name, flags = f"{key}.{uuid.uuid4().hex}.partial", os.O_WRONLY | os.O_CREAT | os.O_EXCL
            try:
                with open(os.open(name, flags, 0o600, dir_fd=folder), "wb") as file:
                    file.write(_digest(key, data))
                    file.write(data)
                os.replace(name, f"{key}.xla", src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with contextlib.suppress(OSError):
                    os.unlink(name, dir_fd=folder)
            # To list a full folder takes as long as a small compile, so that is done now and then.
            self._until_trimming -= max(len(data), self._most_bytes // MOST_ENTRIES)
            if self._until_trimming < 0:
                self._until_trimming = self._most_bytes // 64
                self._trim(folder)

    def _trim(self, folder: int) -> None:
        """Deletes what was used longest ago, and so in time what killed writers have left."""
        files = []
        for name in filter(_OURS.fullmatch, os.listdir(folder)):
            with contextlib.suppress(FileNotFoundError):  # Another process was quicker.
                status = os.stat(name, dir_fd=folder, follow_symlinks=False)
                files.append((status.st_mtime_ns, status.st_size, name))
        room = self._most_bytes - self._until_trimming
        for _, size, name in sorted(files, reverse=True):
            room -= max(size, self._most_bytes // MOST_ENTRIES)
            if room < 0:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(name, dir_fd=folder)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[int]:
        """All else goes by the descriptor, so the folder cannot be swapped once it is checked."""
        if os.name != "posix":
            raise OSError("who may write to a folder is only checked on POSIX systems")
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        folder = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            if not _is_private(os.fstat(folder)):  # An entry is code, which would run as the user.
                raise PermissionError(f"others can write to {self.path}")
            yield folder
        finally:
            os.close(folder)


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & _WRITABLE_BY_OTHERS


def _digest(key: str, data: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(data)
    return digest.digest()

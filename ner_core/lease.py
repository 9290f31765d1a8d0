"""One publisher at a time, with no lock that outlives its holder and no trust in other machines' clocks.

The lease is the highest-numbered file in a folder. Taking it, renewing it and giving it back are all the
same step: create the next number, which the store lets only one process do.
"""

import contextlib
import logging
import os
import re
import socket
import threading
import time
import uuid
from pathlib import Path
from typing import Self

import msgspec

from ner_core import storage
from ner_core.errors import JobError

logger = logging.getLogger(__name__)

_NAME = re.compile(r"lease-(\d+)\.json")


class Holder(msgspec.Struct, frozen=True):
    host: str = "another machine"
    process_space: str = ""
    pid: int = 0
    token: str = ""
    released: bool = False

    def is_gone(self) -> bool:
        if self.released or not self.process_space or self.process_space != _process_space():
            return self.released
        return not Path(f"/proc/{self.pid}").exists()


def _process_space() -> str:
    """Names the processes whose ids we can look up; empty where that cannot be known."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {os.readlink('/proc/self/ns/pid')} {os.getuid()}"
    except OSError:
        return ""


class Lease:
    """Lapses when not renewed for `lapse` seconds. Entering waits up to `patience` seconds for that."""

    def __init__(self, folder: str, lapse: float = 30, patience: float = 60) -> None:
        self._folder, self._lapse, self._patience = folder, lapse, patience
        self._me = Holder(socket.gethostname(), _process_space(), os.getpid(), uuid.uuid4().hex)
        self._number, self._renewed = 0, 0.0
        self._renewing = threading.Lock()
        self._ended = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        self._acquire()
        self._heartbeat.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._heartbeat.join()
        with contextlib.suppress(OSError), storage.failures_as_os_errors():  # if not, it lapses
            self._claim(self._number + 1, msgspec.structs.replace(self._me, released=True))

    def check(self) -> None:
        """Raise unless we hold the lease, with most of its time left."""
        with self._renewing:
            if time.monotonic() - self._renewed < self._lapse / 6:
                return
            if not self._claim(self._number + 1, self._me):
                raise JobError(f"{self._folder}: another run took over this output; let that run finish")

    def _beat(self) -> None:
        while not self._ended.wait(self._lapse / 6):
            # The publisher checks for itself, and gets the error if it lasts.
            with contextlib.suppress(OSError, JobError), storage.failures_as_os_errors():
                self.check()

    def _acquire(self) -> None:
        began = time.monotonic()
        watched, watched_since = None, began
        while True:
            number = max(self._numbers(), default=0)
            holder = self._holder(number) if number else Holder(released=True)
            has_lapsed = number == watched and time.monotonic() - watched_since >= self._lapse
            if (has_lapsed or holder.is_gone()) and self._claim(number + 1, self._me):
                return
            if time.monotonic() - began >= self._patience:
                raise JobError(
                    f"{self._folder}: another run (process {holder.pid} on {holder.host}) is writing to this "
                    "output; run again when it has ended"
                )
            if watched is None:
                logger.info("Waiting for another run (process %d on %s) to end", holder.pid, holder.host)
            if number != watched:
                watched, watched_since = number, time.monotonic()
            time.sleep(self._lapse / 30)

    def _claim(self, number: int, holder: Holder) -> bool:
        began = time.monotonic()
        with contextlib.suppress(FileExistsError):
            storage.create_exclusively(self._uri(number), msgspec.json.encode(holder))
        # Reading back catches a number that was free only because it is long past, and a write of ours
        # whose answer was lost.
        numbers = self._numbers()
        if max(numbers, default=0) != number or self._holder(number).token != holder.token:
            return False
        self._number, self._renewed = number, began
        for earlier in numbers - {number}:
            storage.remove(self._uri(earlier))
        return True

    def _numbers(self) -> set[int]:
        return {int(match[1]) for name in storage.sizes(self._folder) if (match := _NAME.fullmatch(name))}

    def _holder(self, number: int) -> Holder:
        try:
            return msgspec.json.decode(storage.read_bytes(self._uri(number)), type=Holder)
        except (FileNotFoundError, msgspec.DecodeError):  # just renewed, or cut short by a full disk
            return Holder()

    def _uri(self, number: int) -> str:
        return storage.join(self._folder, f"lease-{number}.json")

"""Saves a run as it goes, so that the same call resumes it after any kind of stop."""

import fcntl
import logging
import re
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import checks, files, storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.pickling import Pickled
from fastvec.runtime.storage import Facts
from fastvec.text.tokenizer import EDITION
from fastvec.training.run_state import Progress
from fastvec.training.signals import HeldSignals, in_forked_children

logger = logging.getLogger("fastvec")

LOCK = "fastvec.lock"
STATE = re.compile(r"state-(\d+)")
INTERVAL = 300.0
# Where a run differs from its checkpoint in one of these, the values are checksums and would tell nobody anything.
DIGESTS = {"corpus": "another corpus", "valid": "another validation corpus", "start": "other starting vectors"}
FIRST_EDITION_ADVICE = (
    " fastvec 0.1.0 began that run, and read text by other rules. To resume it with a Corpus of your own, give that "
    'Tokenizer.create("words", edition=1) as its tokenizer, with your tokeniser\'s name if it is another. Also pass '
    "close_gaps=True if you call cooccurrence, and edition=1 if you call build_vocab with update=True."
)

Arrays = dict[str, NDArray[np.float32]]


def check_folder(path: files.PathLike) -> Path:
    """Return the folder of a checkpoint, or refuse one that holds anything else."""
    folder = Path(files.path_name(path))
    if not (folder / LOCK).is_file():
        if storage.is_saved_folder(folder):
            raise InputError(f"{folder} is a saved model or corpus. A checkpoint needs a folder of its own.")
        storage.check_target(folder)
    return folder


def _latest_number(folder: Path) -> int:
    return max((int(match[1]) for path in folder.iterdir() if (match := STATE.fullmatch(path.name))), default=0)


def latest_state(path: files.PathLike) -> Path | None:
    """The saved folder that a run would resume from, if the path is a checkpoint that has one."""
    folder = Path(files.path_name(path))
    number = _latest_number(folder) if (folder / LOCK).is_file() else 0
    return folder / f"state-{number}" if number else None


def _edition(saved: storage.Saved) -> int:
    return saved.settings.get("edition", 1)


class Checkpoint:
    """Without a folder, this only carries the progress."""

    def __init__(self) -> None:
        self.progress = Progress()

    def is_due(self) -> bool:
        return False

    def save(self) -> None:
        """Record ``progress`` and the arrays as they are now."""


class _FolderCheckpoint(Checkpoint):
    """Each state is a new saved folder inside this one, and the one before it goes only when it is complete."""

    def __init__(self, folder: Path, interval: float, identity: Facts, arrays: Arrays, writer: Executor) -> None:
        super().__init__()
        self._folder, self._interval, self._identity, self._arrays = folder, interval, identity, arrays
        self._writer, self._copies = writer, {name: np.empty_like(array) for name, array in arrays.items()}
        self._writing: Future[None] | None = None
        self.signals = HeldSignals()
        self._number, self._edition = _latest_number(folder), EDITION
        if self._number:
            self._restore()
        self._tidy()
        self._next_save = time.monotonic() + interval

    def _restore(self) -> None:
        with storage.opened(self._folder / f"state-{self._number}", "Checkpoint", verify=True) as saved:
            theirs, self._edition = saved.settings["identity"], _edition(saved)
            # A setting that the checkpoint lacks was added to fastvec later.
            differences = [name for name, value in self._identity.items() if theirs.get(name, value) != value]
            if not differences:
                for name, array in self._arrays.items():
                    array[...] = saved.array(name, array.dtype, *array.shape)
                self.progress = Progress.from_stored(saved.settings["progress"])
                logger.info("resuming from %s after %d whole epochs", self._folder, self.progress.epoch)
                return
        name = differences[0]
        difference = DIGESTS.get(name) or f"{name} {theirs.get(name)!r}, not {self._identity[name]!r}"
        advice = FIRST_EDITION_ADVICE if self._edition == 1 and name in DIGESTS else ""
        raise InputError(
            f"The checkpoint {self._folder} is of a run with {difference}. "
            f"Repeat that run's call to resume it, or name another folder to start afresh.{advice}"
        )

    def _tidy(self) -> None:
        for path in self._folder.iterdir():
            is_ours = STATE.fullmatch(path.name) or path.name.startswith(".fastvec-")
            if is_ours and path.name != f"state-{self._number}":
                shutil.rmtree(path, ignore_errors=True)

    def _write(self, settings: Facts) -> None:
        storage.save(self._folder / f"state-{self._number + 1}", "Checkpoint", settings, {**self._copies})
        self._number += 1
        self._tidy()

    def wait(self) -> None:
        writing, self._writing = self._writing, None
        if writing is not None:
            writing.result()

    def is_due(self) -> bool:
        failed = self._writing is not None and self._writing.done() and self._writing.exception() is not None
        return failed or self.signals.pending is not None or time.monotonic() >= self._next_save

    def save(self) -> None:
        self.wait()
        for name, array in self._arrays.items():
            self._copies[name][...] = array
        facts = {"identity": self._identity, "edition": self._edition, "progress": self.progress.stored()}
        self._writing = self._writer.submit(self._write, facts)
        self._next_save = time.monotonic() + self._interval
        if self.signals.pending is not None:
            self.wait()
            self.signals.release()
            self.signals.hold()

    def leave_to_parent(self) -> None:
        """In a forked child, which has no writing thread, and must end when it is told to."""
        self._writing = self.signals.pending = None
        self.signals.release()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with (folder / LOCK).open("ab", buffering=0) as lock, in_forked_children(lock.close):
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is using the checkpoint {folder}.") from None
        except OSError as error:
            if error.errno not in files.UNSUPPORTED:
                raise
            logger.warning("%s cannot be locked (%s). Start no second run there.", folder, error.strerror)
        try:
            yield
        finally:
            if not lock.closed:
                with suppress(OSError):  # Closing is not enough while a new child has yet to close its copy.
                    fcntl.flock(lock, fcntl.LOCK_UN)


@dataclass(frozen=True)
class Checkpointing(Pickled):
    """Where a run is saved, if anywhere, and after how many seconds."""

    folder: Path | None
    interval: float

    @classmethod
    def create(cls, path: files.PathLike | None, interval: float) -> "Checkpointing":
        return cls(None if path is None else check_folder(path), checks.number("checkpoint_interval", interval, 0))

    def begun(self) -> tuple[int, Facts]:
        """The edition of the rules by which the run reads its text, and its identity if it has been begun."""
        if self.folder is None or (state := latest_state(self.folder)) is None:
            return EDITION, {}
        with storage.opened(state, "Checkpoint") as saved:
            return _edition(saved), saved.settings["identity"]

    @property
    def edition(self) -> int:
        return self.begun()[0]

    @contextmanager
    def open(self, identity: Callable[[], Facts], arrays: Arrays) -> Iterator[Checkpoint]:
        """Resume into ``arrays`` if the folder holds a state. ``identity()`` has all that the result depends on."""
        if self.folder is None:
            yield Checkpoint()
            return
        check_folder(self.folder).mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            stack.enter_context(_locked(self.folder))
            writer = stack.enter_context(ThreadPoolExecutor(1, "fastvec"))
            checkpoint = _FolderCheckpoint(self.folder, self.interval, identity(), arrays, writer)
            stack.enter_context(in_forked_children(checkpoint.leave_to_parent))
            stack.callback(checkpoint.signals.release)
            stack.callback(checkpoint.wait)
            checkpoint.signals.hold()
            yield checkpoint

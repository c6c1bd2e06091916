"""The command's own process. Its settings would not be polite in a program that imports the library."""

import gc
import io
import sys

from topicset.cli.app import main


class _WithoutPandas:
    """Arrow imports pandas wherever it is installed, only to recognise its arrays. That is a sixth of a short run."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _buffer_output() -> None:
    """Under PYTHONUNBUFFERED, a write that Ctrl+Z interrupts is silently cut short. A buffer writes the rest."""
    stdout = sys.stdout
    if isinstance(getattr(stdout, "buffer", None), io.RawIOBase):
        buffer = io.BufferedWriter(io.FileIO(stdout.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(buffer, stdout.encoding, stdout.errors, line_buffering=True)


def run() -> None:
    """Run the command line."""
    gc.set_threshold(20_000)  # imports make many objects and no garbage
    if not any(argument.startswith("--cluster") for argument in sys.argv):  # Dask compares libraries with its workers
        sys.meta_path.insert(0, _WithoutPandas)
    _buffer_output()
    try:
        main()
    finally:
        gc.freeze()  # or Python searches them all again as it ends


if __name__ == "__main__":  # the workers of a local cluster import this module too
    run()

"""The command's own process. Its settings would not be polite in a program that imports the library."""

import gc
import sys

from topicset.cli.app import main


class _WithoutPandas:
    """Arrow imports pandas wherever it is installed, only to recognise its arrays. That is a sixth of a short run."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def run() -> None:
    """Run the command line."""
    gc.set_threshold(20_000)  # imports make many objects and no garbage
    if not any(argument.startswith("--cluster") for argument in sys.argv):  # Dask compares libraries with its workers
        sys.meta_path.insert(0, _WithoutPandas)
    try:
        main()
    finally:
        gc.freeze()  # or Python searches them all again as it ends


if __name__ == "__main__":  # the workers of a local cluster import this module too
    run()

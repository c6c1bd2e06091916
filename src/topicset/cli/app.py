"""The commands and their options. Each imports its work only when it runs, so that --help is instant."""

import os
import signal
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn

import typer

import topicset
from topicset.cli.reading_options import reads_files
from topicset.cli.repeated_options import SingleValueCommand
from topicset.errors import InputError
from topicset.files.options import Options

app = typer.Typer(
    help="Give each document its set of topics, and find the topic that nobody has named yet.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
command = partial(app.command, cls=SingleValueCommand)

Model = Annotated[Path, typer.Argument(help="A model written by train, or by discover --save.", metavar="MODEL")]
File = Annotated[
    str, typer.Argument(help="A table, a folder of parts or of .txt files, or - for standard input.", metavar="FILE")
]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Threads to use. [default: every core]")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Goal = Annotated[
    str | None,
    typer.Option(help="What to choose sets for: example_f1 (the default), micro_f1, macro_f1 or exact_match."),
]
MinPrecision = Annotated[
    float | None, typer.Option(help="Withhold unsure tags, and mark their rows for review, to reach this precision.")
]
Embeddings = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Also use an ONNX sentence encoder: a Hugging Face name, or a folder."),
]
Teacher = Annotated[
    str | None, typer.Option(metavar="NAME", help="An encoder to guess untagged rows with. The model does not need it.")
]
TopicListFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The topics: a table of names, with optional ids and descriptions.")
]
MovedEncoder = Annotated[
    str | None, typer.Option("--embeddings", metavar="FOLDER", help="The model's encoder, if it has moved.")
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on a Dask scheduler's workers. local starts one for each of --jobs."),
]
Seed = Annotated[int, typer.Option(min=0, help="Seeds every random choice.")]
Method = Annotated[str, typer.Option(help="auto, mml, pmm1, pmm2, boostexter, svm or knn.")]
Alpha = Annotated[float, typer.Option(help="Report groups with a p-value up to this. 1 reports every candidate.")]
Report = Annotated[Path | None, typer.Option(metavar="OUT.html", help="Also write a report with charts, as one file.")]
Host = Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs TOPICSET_TOKEN.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 takes any free one.")]


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"topicset {topicset.__version__}")
        raise typer.Exit


@app.callback()
def _before_a_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    from topicset.files.scratch import clear_scratch_folders

    clear_scratch_folders()


@command()
def demo() -> None:
    """Train, evaluate, tag and discover on a small built-in corpus."""
    from topicset.cli.demo import run_demo

    run_demo()


@command()
@reads_files
def propose(
    file: File,
    options: Options,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Write an editable topic list to this table.")
    ] = None,
    embeddings: Embeddings = None,
    n_topics: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="How many topics. [default: chosen from the texts]")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Propose a list of topics for texts that have none."""
    from topicset.cli.propose import run_propose

    run_propose(file, options, output, embeddings=embeddings, n_topics=n_topics, seed=seed, jobs=jobs)


@command()
@reads_files
def train(
    files: Annotated[
        list[str], typer.Argument(help="Tables, tagged or not. Later tags correct earlier ones.", metavar="FILE")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.", metavar="MODEL")],
    options: Options,
    topic_list: TopicListFile = None,
    teacher: Teacher = None,
    method: Method = "auto",
    goal: Goal = None,
    embeddings: Embeddings = None,
    suspects: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the rows whose tags are probably wrong to this table.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Learn from tags, topic names and untagged texts."""
    from topicset.cli.train import run_train
    from topicset.tagging.tagger import Tagger

    tagger = Tagger(method, goal or "example_f1", embeddings, jobs, seed, teacher)
    run_train(tagger, files, output, options, suspects, cluster, topic_list)


@command()
@reads_files
def tag(
    model: Model,
    file: File,
    options: Options,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A .csv, .tsv, .xlsx, .jsonl, .json or .parquet file; for parts, a folder."
        ),
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add the words that speak for each topic.")] = False,
    top: Annotated[
        int | None, typer.Option(metavar="K", min=1, help="Give the K likeliest topics, in place of a set.")
    ] = None,
    goal: Goal = None,
    min_precision: MinPrecision = None,
    embeddings: MovedEncoder = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Add predicted topics to every row of a file."""
    from topicset.cli.request import ModelRequest
    from topicset.cli.tag import run_tag

    request = ModelRequest(model, embeddings, jobs, goal, min_precision)
    run_tag(request, file, output, options, explain=explain, top=top, cluster=cluster)


@command()
@reads_files
def evaluate(
    model: Model,
    file: File,
    options: Options,
    against: Annotated[
        Path | None, typer.Option(metavar="OLD_MODEL", help="Compare with this model, and fail if MODEL is worse.")
    ] = None,
    as_json: Json = False,
    report: Report = None,
    top: Annotated[int, typer.Option(metavar="K", min=1, max=1000, help="Measure rankings down to this rank.")] = 5,
    goal: Goal = None,
    min_precision: MinPrecision = None,
    embeddings: MovedEncoder = None,
    jobs: Jobs = None,
) -> None:
    """Measure a model on tagged texts that it was not trained on."""
    from topicset.cli.evaluate import run_evaluate
    from topicset.cli.request import ModelRequest

    request = ModelRequest(model, embeddings, jobs, goal, min_precision)
    run_evaluate(request, file, options, as_json=as_json, report=report, top=top, against=against)


@command()
@reads_files
def compare(
    file: File,
    options: Options,
    method: Annotated[list[str] | None, typer.Option(help="Compare only this method. Repeat for more.")] = None,
    folds: Annotated[int, typer.Option(min=2, help="How many parts to cross-validate on.")] = 5,
    curves: Annotated[bool, typer.Option("--curves", help="Add learning curves.")] = False,
    breakdown: Annotated[
        bool, typer.Option("--breakdown", help="Add results by set size, and for unseen sets.")
    ] = False,
    as_json: Json = False,
    report: Report = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Cross-validate the methods side by side on tagged texts."""
    from topicset.cli.compare import run_compare
    from topicset.tagging.methods.catalogue import METHODS

    arguments = {"methods": method or METHODS, "n_folds": folds, "random_state": seed, "n_jobs": jobs}
    run_compare(file, options, as_json=as_json, report=report, curves=curves, breakdown=breakdown, **arguments)


@command()
@reads_files
def discover(
    file: File,
    options: Options,
    reference: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="What is known already, tagged or not. Repeat for more.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out of the search. Repeat for more.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the input with a group column.")] = None,
    leads: Annotated[bool, typer.Option("--leads", help="With -o, also write an unproven_lead column.")] = False,
    save: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Write a model that tags later rows with these groups.")
    ] = None,
    alpha: Alpha = 0.01,
    embeddings: Embeddings = None,
    as_json: Json = False,
    report: Report = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Find small coherent groups in texts or in a table."""
    from topicset.cli.discover import SearchRequest, run_discover

    search = SearchRequest(file, reference or [], replace(options, ignore=ignore or ()), alpha, embeddings, seed, jobs)
    run_discover(search, output, report, save, as_json=as_json, with_leads=leads, cluster=cluster)


@command()
@reads_files
def trends(
    model: Model,
    files: Annotated[list[str], typer.Argument(help="Dated tables, or folders of them.", metavar="FILE")],
    options: Options,
    date: Annotated[str | None, typer.Option(metavar="COLUMN", help="The documents' dates.")] = None,
    date_order: Annotated[str | None, typer.Option(help="dmy, mdy or ymd, for dates such as 01/02/26.")] = None,
    every: Annotated[str, typer.Option(metavar="PERIOD", help="day, week, month or quarter.")] = "month",
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the counts to this table.")] = None,
    as_json: Json = False,
    report: Report = None,
    alpha: Annotated[float, typer.Option(help="The chance of reporting any change, if nothing changed.")] = 0.05,
    new_groups: Annotated[bool, typer.Option(help="Look for groups of texts that earlier periods lack.")] = True,
    embeddings: MovedEncoder = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Count each topic over time, and show what rose, fell or is new."""
    from topicset.cli.request import ModelRequest
    from topicset.cli.trends import TrendsRequest, run_trends

    request = TrendsRequest(files, replace(options, date=date, date_order=date_order), every, alpha, new_groups, seed)
    run_trends(ModelRequest(model, embeddings, jobs), request, output, report, as_json=as_json, cluster=cluster)


@command()
def serve(
    model: Model,
    port: Port = 8000,
    host: Host = "127.0.0.1",
    goal: Goal = None,
    min_precision: MinPrecision = None,
    embeddings: MovedEncoder = None,
    jobs: Jobs = None,
) -> None:
    """Tag texts over HTTP, and on a page to try them."""
    from topicset.cli.request import ModelRequest
    from topicset.cli.serve import run_serve

    run_serve(ModelRequest(model, embeddings, jobs, goal, min_precision), host, port)


@command()
@reads_files
def review(
    file: File,
    options: Options,
    reference: Annotated[
        str | None, typer.Option(metavar="FILE", help="The documents that are tagged already, if there are any.")
    ] = None,
    topic_list: TopicListFile = None,
    port: Port = 8000,
    host: Host = "127.0.0.1",
    decisions: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Where to keep decisions. [default: FILE.review.sqlite]")
    ] = None,
    alpha: Alpha = 0.01,
    method: Method = "auto",
    goal: Goal = None,
    embeddings: Embeddings = None,
    teacher: Teacher = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Name topics, tag documents and retrain, in the browser."""
    from topicset.cli.review import ReviewInputs, run_review
    from topicset.tagging.tagger import Tagger

    untrained = Tagger(method, goal or "example_f1", embeddings, jobs, seed, teacher)
    inputs = ReviewInputs(file, reference, topic_list, options)
    run_review(untrained, inputs, decisions=decisions, alpha=alpha, address=(host, port))


@command("compile")
def compile_kernels() -> None:
    """Compile every kernel now, as when building a container image."""
    from topicset.cli.compile import run_compile

    run_compile()


def main() -> None:
    """Run a command, turning a user's mistake into one short message."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # so that drafts are cleared away
    try:
        app(prog_name="topicset")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{os.fsdecode(error.filename)}: {error.strerror}." if error.filename else f"{error}.")
    except MemoryError:
        _fail("There is not enough memory for this input.")


def _fail(message: str) -> NoReturn:
    from topicset.cli.console import printable

    sys.stderr.write(f"Error: {printable(message)}\n")
    sys.exit(1)

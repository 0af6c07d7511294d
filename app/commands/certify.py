"""`pacmargin certify`: train an SVM on a file and certify it, or certify a column of margins."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from pacmargin.commands.common import (
    Exit,
    delta_option,
    jobs_option,
    json_option,
    print_json,
    seed_option,
)
from pacmargin.commands.parsing import parse_count, parse_degrees, parse_penalties, parse_rows
from pacmargin.readers.options import DECIMAL_MARKS, DELIMITERS, Options
from pacmargin.runtime.errors import InputError

if TYPE_CHECKING:
    from pacmargin.classifiers import Certificate
    from pacmargin.readers.labels import Classes

_FILE = click.Path(path_type=Path)
_COMPARISON = "Each method spends all of δ, so picking the lowest after looking is not valid:"
_TRAINING_ONLY = ("kernels", "degrees", "penalties", "pilot", "model", "splits", "jobs", "copies")
_MARGIN_BOUNDS_ONLY = ("method", "pilot", "compare")


@click.command("certify")
@click.argument("file", type=_FILE, required=False)
@click.option("--label", metavar="COL", help="The label column: its name, or position from 1.")
@click.option(
    "--positive", multiple=True, metavar="CLASS", help="Set these classes against the rest."
)
@click.option("--ignore", multiple=True, metavar="COL", help="Leave these columns out.")
@click.option("--categorical", multiple=True, metavar="COL", help="Read these columns as text.")
@click.option("--margins", type=_FILE, metavar="FILE", help="Certify these normalised margins.")
@click.option("--dim", metavar="D", help="With --margins: the feature space's dimension, or inf.")
@click.option("--column", metavar="COL", help="With --margins: the column that holds them.")
@click.option(
    "--splits",
    type=click.Choice(["folds", "screened"]),
    help="Give a hold-out bound: usually tighter, and for any number of classes.",
)
@jobs_option
@click.option(
    "--copies",
    type=click.Choice(["charge", "independent", "drop"]),
    default="charge",
    show_default=True,
    help="Repeated rows: count up to 1% as errors, take them as real draws, or keep one of each.",
)
@click.option("--method", default="best", show_default=True, metavar="ID", help="The bound.")
@delta_option
@click.option(
    "--kernels",
    metavar="A,B",
    help="Kernels to try.  [default: linear,poly,rbf; with --splits, rbf]",
)
@click.option("--degrees", metavar="T,U", help="Degrees of poly.  [default: 2,3]")
@click.option("-C", "penalties", metavar="C,D", help="The SVM's penalties.  [default: 1]")
@click.option("--pilot", type=click.IntRange(min=0), help="Rows set aside to fit the scaler.")
@seed_option
@click.option(
    "--delimiter",
    metavar="CHAR",
    help="One character, or comma, semicolon, tab, bar or space.  [default: detected]",
)
@click.option("--decimal", metavar="MARK", help="point or comma.  [default: detected]")
@click.option("--encoding", metavar="NAME", help="Such as cp1250.  [default: detected]")
@click.option("--header/--no-header", default=None, help="Whether the columns have names.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook that has several.")
@click.option("--missing", type=click.Choice(["impute"]), help="Fill missing numbers with means.")
@click.option("--skip", multiple=True, metavar="ROWS", help="Lines to leave out, as in 1-3,7.")
@click.option(
    "--features",
    type=click.IntRange(1, 10_000_000),
    metavar="P",
    help="A sparse file's number of features, if known apart from its rows.",
)
@click.option("--zero-based", is_flag=True, help="With --features: libsvm indices start at 0.")
@click.option("--compare", is_flag=True, help="Also show what each method gives on its own.")
@click.option("-o", "--output", type=_FILE, metavar="FILE", help="Save the certificate as JSON.")
@click.option("--model", type=_FILE, metavar="FILE", help="Save the classifier as a pickle.")
@json_option
def command(**given: Any) -> Exit:
    """Train an SVM on FILE and bound its true error, or bound it from --margins.

    FILE is CSV, TSV, ARFF, libsvm, .xlsx, Parquet or .npz, and may be compressed. The label is
    the last column unless another is called class, label or target.
    """
    _check_combination(given)
    options = _reading_options(given)
    if given["margins"] is None:
        certificate, facts, notes = _from_dataset(given, options)
    else:
        certificate, facts, notes = _from_margins(given, options)
    if given["skip"]:
        notes.append(f"Rows left out with --skip: {', '.join(given['skip'])}.")
    if given["output"] is not None:
        certificate.save(given["output"])
    comparison = certificate.compare() if given["compare"] else None
    if given["as_json"]:
        if comparison is not None:
            facts["compare"] = comparison[["bound", "status"]].reset_index().to_dict("records")
        print_json({**certificate.to_dict(), **facts, "notes": notes})
    else:
        click.echo("\n".join([*notes, "", certificate.summary()]))
        if comparison is not None:
            click.echo(f"\n{_COMPARISON}\n{comparison.to_string(na_rep='')}")
    return Exit.HOLDS


def _check_combination(given: dict[str, Any]) -> None:
    file, margins = given["file"], given["margins"]
    if (file is None) == (margins is None):
        raise InputError("give either a data FILE, or --margins FILE with --dim D")
    if margins is None and given["dim"] is not None:
        raise InputError("--dim applies only with --margins; for a sparse file, see --features")
    if margins is not None and given["dim"] is None:
        raise InputError("--margins needs --dim: the dimension of the feature space, or inf")
    context = click.get_current_context()
    for option in context.command.params:
        if context.get_parameter_source(str(option.name)) is ParameterSource.DEFAULT:
            continue
        if margins and option.name in _TRAINING_ONLY:
            raise InputError(f"{option.opts[0]} does not apply with --margins: nothing is trained")
        if given["splits"] and option.name in _MARGIN_BOUNDS_ONLY:
            raise InputError(f"{option.opts[0]} is for margin bounds, and --splits gives none")
    if given["jobs"] > 1 and not given["splits"]:
        raise InputError("--jobs applies only with --splits")
    paths = [file or margins, given["output"], given["model"]]
    resolved = [path.resolve() for path in paths if path is not None]
    if len(set(resolved)) < len(resolved):
        raise InputError("the input, -o and --model must be different files")
    for path in filter(None, paths[1:]):
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")


def _reading_options(given: dict[str, Any]) -> Options:
    delimiter = {**DELIMITERS, "\\t": "\t"}.get(given["delimiter"], given["delimiter"])
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(
            f"--delimiter is {delimiter!r}; it must be one character, or " + ", ".join(DELIMITERS)
        )
    decimal = DECIMAL_MARKS.get(given["decimal"], given["decimal"])
    if decimal not in (None, *DECIMAL_MARKS.values()):
        raise InputError(f"--decimal is {decimal!r}; it must be point or comma")
    parsed = {"delimiter": delimiter, "decimal": decimal, "skip": parse_rows(given["skip"])}
    return Options(**{name: parsed.get(name, given[name]) for name in vars(Options())})


def _from_dataset(given: dict[str, Any], options: Options) -> tuple[Any, dict[str, Any], list[str]]:
    settings = _svm_settings(given)

    import pickle

    from pacmargin.readers.files import naming, read_dataset
    from pacmargin.runtime.files import write_atomically
    from pacmargin.runtime.runner import local_workers

    data = read_dataset(given["file"], options)
    with naming(given["file"]):
        y, facts, labels = _labels(data.classes, options.positive, as_named=bool(given["splits"]))
    notes = [f"Read {len(y)} rows. The label is {data.classes.source}: {labels}.", *data.notes]
    if options.missing and (gaps := data.missing_numbers):
        source = "the rows of each fit" if given["splits"] else "the pilot split"
        notes.append(f"Missing numbers ({gaps}) are imputed: each column's mean in {source}.")
    if (given["pilot"] or 0) >= len(y):
        raise InputError(f"--pilot is {given['pilot']}; it must be under the {len(y)} rows")
    with local_workers():
        model = _estimator(given, settings, data.width).fit(data.features, y)
    if given["model"] is not None:
        write_atomically(given["model"], pickle.dumps(model))
    return model.certificate_, {"rows": len(y), **facts}, notes


def _svm_settings(given: dict[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {"kernels": ("rbf",)} if given["splits"] else {}
    if given["kernels"] is not None:
        settings["kernels"] = tuple(word.strip() for word in given["kernels"].split(","))
    if given["degrees"] is not None:
        if "poly" not in settings.get("kernels", ["poly"]):
            raise InputError("--degrees applies only when --kernels includes poly")
        settings["degrees"] = parse_degrees(given["degrees"])
    if given["seed"] >= 2**32:
        raise InputError(f"--seed is {given['seed']}; it must be under 2^32")
    if given["penalties"] is not None:
        settings["C"] = parse_penalties(given["penalties"])
    return settings


def _labels(
    classes: "Classes", named: tuple[str, ...], *, as_named: bool
) -> tuple[Any, dict[str, Any], str]:
    """y, and its description as data and in words. It is ±1 unless the classes may stay apart."""
    import numpy as np

    from pacmargin.readers.cells import listed
    from pacmargin.readers.labels import positive_codes

    names = classes.names
    if as_named and not named and len(names) > 1:
        if len(names) > max(2, len(classes.codes) // 2):
            raise InputError(
                f"{classes.source} has {len(names)} different values in {len(classes.codes)} rows, "
                "so they are no classes; name another column with --label"
            )
        words = f"{len(names)} classes, {listed(names)}"
        return np.array(names, dtype=object)[classes.codes], {"classes": names}, words
    codes = positive_codes(classes, named, ", or keep them all with --splits folds")
    y = np.where(np.isin(classes.codes, codes), 1, -1)
    positive = [names[code] for code in codes]
    negative = [name for name in names if name not in positive]
    words = (
        f"+1 is {listed(positive)} ({(y > 0).sum()} rows) and "
        f"-1 is {listed(negative)} ({(y < 0).sum()} rows)"
    )
    return y, {"positive": positive, "negative": negative}, words


def _estimator(given: dict[str, Any], settings: dict[str, Any], width: int | None) -> Any:
    from pacmargin.classifiers import CertifiedClassifier, CertifiedSVC
    from pacmargin.classifiers.training import svm_search

    shared = {"delta": given["delta"], "copies": given["copies"], "random_state": given["seed"]}
    if splits := given["splits"]:
        search = svm_search(**settings)
        return CertifiedClassifier(search, splits=splits, n_jobs=given["jobs"], **shared)
    return CertifiedSVC(
        **settings,
        **shared,
        method=given["method"],
        pilot_size=given["pilot"],
        n_features=width,
        missing=given["missing"] or "refuse",
    )


def _from_margins(
    given: dict[str, Any], options: Options
) -> tuple["Certificate", dict[str, Any], list[str]]:
    from pacmargin.classifiers import certify_margins
    from pacmargin.readers.files import read_margins

    is_infinite = given["dim"].strip().lower() in ("inf", "infinity", "oo", "∞")
    dimension = float("inf") if is_infinite else parse_count("dim", given["dim"], "or inf")
    margins, notes = read_margins(given["margins"], options)
    certificate = certify_margins(margins, dimension, delta=given["delta"], method=given["method"])
    return certificate, {"rows": len(margins)}, [f"Read {len(margins)} margins.", *notes]

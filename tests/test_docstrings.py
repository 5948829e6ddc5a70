"""Every public name tells `help` its arguments, their units and what it returns, by an example."""

import ast
import doctest
import inspect
import re
from collections import defaultdict
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from numpydoc.docscrape import NumpyDocString

import photopsia

# A name's ending, and how a description may state that unit. Longer endings come first.
UNITS = {
    "cd_m2": "cd/m²",
    "mc_cm2": "mC/cm²",
    "mw_mm2": "mW/mm²",
    "deg2": "square degrees?|deg²",
    "mm2": "mm²",
    "deg": "degrees?|°",
    "hz": "Hz",
    "ma": "mA",
    "ua": "µA",
    "nc": "nC",
    "s": "seconds?|s",
    "ms": "ms|milliseconds?",
    "us": "µs",
    "m": "metres?|m",
    "mm": "mm|millimetres?",
    "um": "µm|micrometres?",
    "nm": "nm|nanometres?",
    "px": "pixels?",
}


@dataclass(frozen=True)
class Entry:
    """A docstring, and the function or class that it describes, if it describes one."""

    label: str
    text: str
    subject: object = None
    is_property: bool = False


def subclasses(kind):
    return [one for child in kind.__subclasses__() for one in (child, *subclasses(child))]


PUBLIC = {name: getattr(photopsia, name) for name in photopsia.__all__}
PUBLIC |= {kind.__name__: kind for kind in subclasses(photopsia.SeeResult)}


def constant_docstring(name):
    """The string after its assignment, which only the source holds."""
    stub = ast.parse(Path(photopsia.__file__).with_suffix(".pyi").read_text("utf-8"))
    imports = (node for node in stub.body if isinstance(node, ast.ImportFrom))
    module = next(node.module for node in imports if node.names[0].name == name)
    source = Path(find_spec(f"photopsia.{module}").origin).read_text("utf-8")
    for first, then in pairwise(ast.parse(source).body):
        targets = getattr(first, "targets", [getattr(first, "target", None)])
        if name in [getattr(one, "id", "") for one in targets] and isinstance(then, ast.Expr):
            return inspect.cleandoc(ast.literal_eval(then.value))
    return ""


def is_ours(function):
    return str(getattr(function, "__module__", "")).startswith("photopsia")


def members(kind):
    """Its public methods and properties that photopsia defines, whichever base they are in."""
    for name in (name for name in dir(kind) if not name.startswith("_")):
        member, label = inspect.getattr_static(kind, name), f"{kind.__name__}.{name}"
        if isinstance(member, property | cached_property):
            function = member.fget if isinstance(member, property) else member.func
            if is_ours(function):
                # getdoc does not look into the bases of a cached property.
                bases = (vars(base) for base in kind.__mro__)
                texts = (inspect.getdoc(base[name]) for base in bases if name in base)
                yield Entry(label, next(filter(None, texts), ""), is_property=True)
        elif inspect.isroutine(method := getattr(kind, name)) and is_ours(method):
            yield Entry(label, inspect.getdoc(method) or "", method)


def entries(name):
    public = PUBLIC[name]
    if not callable(public):
        return [Entry(name, constant_docstring(name))]
    own = Entry(name, inspect.cleandoc(public.__doc__ or ""), public)
    return [own, *members(public)] if inspect.isclass(public) else [own]


def arguments(subject):
    if inspect.isclass(subject) and not inspect.isfunction(subject.__init__):
        return []
    if getattr(subject, "_is_protocol", False):
        return []
    every = inspect.signature(subject).parameters.values()
    return [one for one in every if one.name != "self" and not one.name.startswith("_")]


def described(parsed, *sections):
    """Each name in those sections, with its type and description as one text."""
    return {
        name.strip(" *\\"): " ".join([row.type, *row.desc])
        for section in sections
        for row in parsed[section]
        for name in row.name.split(",")
    }


def is_made_by_photopsia(subject):
    is_record = is_dataclass(subject) and inspect.isclass(subject)
    return is_record and subject.__name__.endswith(("Result", "PatientModel"))


def argument_faults(subject, parsed):
    if is_made_by_photopsia(subject) and not parsed["Parameters"]:
        texts = (inspect.cleandoc(base.__doc__ or "") for base in subject.__mro__)
        told = {name for text in texts for name in described(NumpyDocString(text), "Attributes")}
        wanted = {one.name for one in fields(subject) if not one.name.startswith("_")}
        yield from (f"Attributes lacks {name}" for name in sorted(wanted - told))
        stale = set(described(parsed, "Attributes")) - wanted - set(dir(subject))
        yield from (f"{name} is not an attribute" for name in sorted(stale))
        return
    given, told = arguments(subject), described(parsed, "Parameters", "Other Parameters")
    names = [one.name for one in given]
    yield from (f"Parameters lacks {name}" for name in names if name not in told)
    if not any(one.kind is one.VAR_KEYWORD for one in given):
        yield from (f"{name} is not a parameter" for name in told if name not in names)


def unit_faults(parsed):
    for name, text in described(parsed, "Parameters", "Other Parameters", "Attributes").items():
        unit = next((unit for end, unit in UNITS.items() if name.endswith(f"_{end}")), None)
        if unit and not re.search(rf"(?<![^\W\d])({unit})(?!\w)", text):
            yield f"{name} does not state its unit ({unit})"


def is_fragment(summary):
    """It is too short to say anything, or it leans on the name before it: "Of the ink."."""
    first = re.split(r"(?<=\.) ", summary)[0]
    leans = first.startswith(("Of ", "For ", "In ")) or first.endswith(("'s.", "s'."))
    return leans or len(summary.split()) < 4 or not summary.endswith(".")


def faults(entry):
    if not entry.text:
        yield "it has no docstring"
        return
    parsed = NumpyDocString(entry.text)
    summary = " ".join(parsed["Summary"])
    if entry.is_property:
        if is_fragment(summary):
            yield f"{summary!r} is a fragment"
        return
    if not summary.endswith((".", "?")):
        yield "its summary is not a sentence"
    if not doctest.DocTestParser().get_examples("\n".join(parsed["Examples"])):
        yield "it has no Examples section with a doctest"
    yield from unit_faults(parsed)
    if entry.subject is not None:
        yield from argument_faults(entry.subject, parsed)
    if inspect.isroutine(entry.subject):
        gives = inspect.signature(entry.subject).return_annotation not in (None, "None")
        if gives != bool(parsed["Returns"] or parsed["Yields"]):
            yield "it has no Returns or Yields" if gives else "it returns nothing"


def examples_by_name():
    """A docstring that several classes inherit goes to the first of them."""
    found, seen = defaultdict(list), set()
    for name in PUBLIC:
        for entry in entries(name):
            if ">>>" in entry.text and entry.text not in seen:
                seen.add(entry.text)
                found[name].append(entry)
    return found


EXAMPLES = examples_by_name()


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstrings_are_complete(name):
    found = [f"{entry.label}: {fault}" for entry in entries(name) for fault in faults(entry)]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_run(name, tmp_path_factory, monkeypatch, short_training, undrawn):
    matplotlib.use("Agg")
    runner, report = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS), []
    for entry in EXAMPLES[name]:
        monkeypatch.chdir(tmp_path_factory.mktemp("example"))
        test = doctest.DocTestParser().get_doctest(entry.text, {}, entry.label, None, None)
        # Importing colour-science, as other tests do, changes how arrays print.
        with np.printoptions(legacy=False):
            runner.run(test, out=report.append)
        pyplot.close("all")
    assert not runner.failures, "".join(report)
    assert runner.tries > 0


def test_the_check_finds_each_kind_of_fault():
    def charge(current_ua, duration_us) -> float:
        """The charge of one phase.

        Parameters
        ----------
        current_ua : float
            The current, in mA.
        pulses : int
        """

    assert list(faults(Entry("charge", inspect.getdoc(charge), charge))) == [
        "it has no Examples section with a doctest",
        "current_ua does not state its unit (µA)",
        "Parameters lacks duration_us",
        "pulses is not a parameter",
        "it has no Returns or Yields",
    ]
    summaries = ("Each electrode's.", "Of the ink, in degrees.", "The number of pixels.")
    assert [is_fragment(summary) for summary in summaries] == [True, True, False]

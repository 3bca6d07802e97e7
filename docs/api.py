"""Write docs/api.md from the docstrings of knockbench's public names: `python docs/api.py`."""

import inspect
import textwrap
from importlib import import_module
from pathlib import Path
from types import FunctionType

import knockbench as kb

PAGE = Path(__file__).with_suffix(".md")
OPENING = """# API reference

Every name here is `knockbench.NAME`, in Python and as a `_target_` in YAML.
`make docs` writes this page from the docstrings.
"""
# A section's title, and its parts of the package.
CALLED = {
    "Entry points": ["api"],
    "Data": ["data"],
    "Plugins and their results": ["contract"],
    "Horseshoe regression": ["models"],
}
# A user builds these and hands them over, so their own methods are not listed.
HANDED_OVER = {
    "Methods": ["methods", "methods.rivals"],
    "Models of the covariates": ["covariates"],
    "Knockoff statistics": ["knockoffs"],
    "Parts of a scenario": ["simulate"],
}


def has_arguments(kind):
    """False for errors and protocols, whose constructors come from Python itself."""
    return inspect.isfunction(kind.__init__) and kind.__init__.__module__ != "typing"


def call(name, thing):
    """A signature without annotations, since the docstring gives the types."""
    if isinstance(thing, property) or (inspect.isclass(thing) and not has_arguments(thing)):
        return name
    parameters = inspect.signature(thing).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return textwrap.fill(f"{name}{inspect.Signature(bare)}", 110, subsequent_indent="    ")


def described(name, thing):
    return f"{call(name, thing)}\n\n{textwrap.indent(inspect.getdoc(thing), '    ')}"


def members(thing):
    """The methods and properties that a class itself defines and documents."""
    for name, member in vars(thing).items():
        if isinstance(member, FunctionType | property) and not name.startswith("_") and member.__doc__:
            yield described(f".{name}", member)


def entry(name, with_members):
    thing = getattr(kb, name)
    text = "\n\n".join([described(name, thing), *(members(thing) if with_members else [])])
    return f"### {name}\n\n```text\n{text}\n```\n"


def page():
    sections = {
        title: sorted(name for part in parts for name in import_module(f"knockbench.{part}").PUBLIC)
        for title, parts in (CALLED | HANDED_OVER).items()
    }
    sections["Errors"] = ["InputError", "NotApplicable"]
    index, entries = ["| Section | Names |", "|---|---|"], []
    for title, names in sections.items():
        index.append(f"| {title} | {', '.join(f'[{name}](#{name.lower()})' for name in names)} |")
        entries += [f"## {title}\n", *(entry(name, title in CALLED) for name in names)]
    return "\n".join([OPENING, *index, "", *entries])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")

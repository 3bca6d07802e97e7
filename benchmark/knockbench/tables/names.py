"""Column names: what they suggest, finding one that a user typed, and showing some in a message."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from knockbench.errors import InputError, nearest_name

_UNIT = "(patient|subject|subj|usubj|sample|case|participant|record|person|donor|animal|specimen|row|pat|pt)"
_ROW_LABEL = re.compile(
    rf"{_UNIT} ?(id|identifier|barcode|no|nr|num|number|name|code|#)|id|[pieu]id|pidnum|seqn|mrn"
    r"|id (no|nr|num|number|ref)"
)
_IDENTIFIER = re.compile(
    r"(.* )?(id|identifier|barcode|uuid|mrn|accession)|fid|studyid|rownames|unnamed \d+|#"
)
_MAYBE_IDENTIFIER = re.compile(rf"{_UNIT}s?|name|code|index|obs|no|nr")
_ANNOTATION = re.compile(
    r"(gene|probe|feature|protein|hugo|entrez|ensembl)(s|id|name| \D*)?"
    r"|symbol|description|chr|chrom|chromosome|start|end|strand|length|cytoband"
)
_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average|median")


def _tokens(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).casefold()


def names_identifier(name: str, surely: bool = False) -> bool:
    """Whether a name is one that identifiers have; if `surely`, one that nothing else has."""
    tokens = _tokens(name)
    sure = _ROW_LABEL.fullmatch(tokens) or _IDENTIFIER.fullmatch(tokens)
    return bool(sure or (not surely and _MAYBE_IDENTIFIER.fullmatch(tokens)))


def names_rows(name: str) -> bool:
    """Whether a name promises a label for each patient or sample, unlike a site's or a study's identifier."""
    return bool(_ROW_LABEL.fullmatch(_tokens(name)))


def names_annotation(name: str) -> bool:
    """Whether a name is that of a column that describes genes, in a file with genes in rows."""
    return bool(_ANNOTATION.fullmatch(_tokens(name)))


def names_summary(name: str) -> bool:
    """Whether a name is that of a spreadsheet's row or column of totals."""
    return bool(_SUMMARY.fullmatch(_tokens(name)))


def quoted(values: Iterable[object], most: int = 6) -> str:
    """The first few values in quotes, on one line."""
    texts = [str(value) for value in values]
    shown = ", ".join(repr(text if len(text) <= 80 else text[:77] + "...") for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def counted(count: int | np.integer, noun: str) -> str:
    """A count with its noun, as in "1 row" and "2,000 rows"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def matches(name: str, names: Sequence[str]) -> list[int]:
    """Positions of `name`, spelt exactly or else in another letter case."""
    exact = [j for j, other in enumerate(names) if other == name]
    return exact or [j for j, other in enumerate(names) if other.casefold() == name.strip().casefold()]


def split_names(entry: str, names: Sequence[str]) -> list[str]:
    """The names in a comma list, unless the entry is itself a name."""
    return [entry] if matches(entry, names) else [name.strip() for name in entry.split(",")]


def find(name: str, names: Sequence[str], where: str) -> int:
    """The position of the one column called `name`, or an error that suggests the nearest."""
    found = matches(name, names)
    if len(found) > 1:
        raise InputError(f"{where} has {len(found)} columns called {name!r}; rename all but one")
    if not found:
        nearest = nearest_name(name, names)
        hint = f"did you mean {quoted([nearest])}?" if nearest else f"the columns are {quoted(names)}"
        raise InputError(f"there is no column {name!r} in {where}; {hint}")
    return found[0]

"""Text that stays text in a terminal, in Markdown and in LaTeX."""

import html
import re

from knockbench.report.studies.captions import pieces

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, these two would be taken for arguments of \\
    "*": "{*}",
    # LaTeX's text forms of these need a font that many installations have only as bitmaps.
    "†": r"\ensuremath{\dagger}",
    "‡": r"\ensuremath{\ddagger}",
    "§": r"\ensuremath{\mathsection}",
    "¶": r"\ensuremath{\mathparagraph}",
    "×": r"\ensuremath{\times}",
}
# The macros for other characters that LaTeX lacks without packages or another font encoding.
_NEEDS_MORE = re.compile(
    r"\\(cyr|CYR|k\b|guil|quot|DH|dh|DJ|dj|TH|th\b|NG|ng\b|mathbb|mathfrak|mathscr|ding|nicefrac)"
)


def flat(text: str) -> str:
    """Text on one line, without control characters."""
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)


def plain(caption: str) -> str:
    """A caption with its mathematics between dollar signs."""
    return "".join(f"${piece}$" if is_math else piece for piece, is_math in pieces(flat(caption)))


def markdown(caption: str) -> str:
    """A caption in GitHub's Markdown."""
    marks = r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word is no mark
    escaped = (
        "$" + piece.replace("|", r"\vert ") + "$" if is_math else re.sub(marks, r"\\\g<0>", piece)
        for piece, is_math in pieces(flat(caption))
    )
    return html.escape("".join(escaped), quote=False)


def latex(caption: str) -> str:
    """A caption for pdfLaTeX, in which λ and ≥ become macros, and a minus sign is one."""
    return "".join(
        f"${piece}$" if is_math else _latex_text(piece) for piece, is_math in pieces(flat(caption))
    )


def _latex_text(text: str) -> str:
    escaped = re.sub(r"(?<![^ (])-(?=\d)", "$-$", text.translate(str.maketrans(_LATEX)))
    return re.sub(r"[^\x00-\x7f]", lambda found: _macro(found[0]), escaped)


def _macro(character: str) -> str:
    """LaTeX for a character. One without a macro is left for a Unicode engine or a package to set."""
    from pylatexenc.latexencode import unicode_to_latex

    macro = unicode_to_latex(character, unknown_char_warning=False)
    return character if _NEEDS_MORE.search(macro) else macro

import csv

from hypothesis import given
from hypothesis import strategies as st

from knockbench.tables.formats.files import read_grid

WORDS = st.text('ab,;" ', max_size=3)


@given(st.lists(st.tuples(WORDS, WORDS), max_size=3), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
def test_quoted_cells_come_back_as_written(tmp_path_factory, words, quoting):
    rows = [["id", "x", "y", "z"], *[["1", "2", "3", "4"]] * 5, *(["1", *pair, "4"] for pair in words)]
    path = tmp_path_factory.mktemp("quotes") / "table.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, quoting=quoting).writerows(rows)
    found = read_grid(path)
    assert [found.line(i) for i in range(len(rows))] == [
        [" ".join(cell.split()) for cell in row] for row in rows
    ]

"""Which cells can be compared: those of one setting that were scored in the same units."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from knockbench.study.store.records import DONE


def comparisons(cells: list[dict[str, Any]], keys: list[str], stored: list[np.ndarray]) -> pd.DataFrame:
    """How each cell stands among the other methods' cells in its setting.

    `setting` numbers the settings. `contest` numbers the sets of cells that also count the same units:
    variables, or the same groups. A cell has `fewer` data sets if another in its setting completed one that
    it did not. It has `lost` some if that is because it failed or skipped, which can bias its estimates.
    """
    settings = defaultdict(list)
    for place, cell in enumerate(cells):
        settings[tuple(cell[key] for key in keys if key != "method")].append(place)
    done = [rows[rows["status"] == DONE] for rows in stored]
    standing = {}
    for setting, places in enumerate(settings.values()):
        completed = np.unique(np.concatenate([done[place]["replicate"] for place in places]))
        leaders: list[int] = []  # the first cell of each contest
        for place in places:
            contest = next((first for first in leaders if same_units(stored[first], stored[place])), place)
            if contest == place and len(done[place]):
                leaders.append(place)
            given_up = stored[place]["replicate"][stored[place]["status"] != DONE]
            lost = bool(np.isin(given_up, completed).any())
            standing[place] = setting, contest, len(done[place]) < len(completed), lost
    columns = ["setting", "contest", "fewer", "lost"]
    return pd.DataFrame.from_dict(standing, orient="index", columns=columns).sort_index()


def same_units(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two cells' results count the same variables or groups, on the data sets that both completed."""
    first, second = (rows[rows["status"] == DONE] for rows in (first, second))
    _, left, right = np.intersect1d(first["replicate"], second["replicate"], return_indices=True)
    if not len(left):
        return bool(first["grouped"].any() == second["grouped"].any())
    return np.array_equal(first["grouped"][left], second["grouped"][right])

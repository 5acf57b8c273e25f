"""`doctor`"""

from dataclasses import asdict

import pandas as pd


def doctor() -> pd.DataFrame:
    """What this machine can run: a row for each finding, with its `section`, `name`, `state` and `next_step`.

    `next_step` is empty where nothing is lacking. It asks no network, and downloads nothing.
    """
    from absa_bench.doctor import examine  # loads torch

    return pd.DataFrame([asdict(finding) for finding in examine()]).fillna({"next_step": ""})

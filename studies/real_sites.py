"""Every analysis of counts or surveys on real sites: false alarms, and power.

python studies/real_sites.py [nulls | turnover | effort | compare | groups] [--runs N]

A site is permuted, or split by date, so that the true answer is "nothing". The constants for bursts
were chosen on three studies. Each cell is a percentage at those studies' sites, and then at the
sites of the two that were held out. It reads ../shared/data.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import edgewise as ew
from edgewise.measures.catalogue import INDICES
from edgewise.parallel import chunked_map

RECORDS = Path(__file__).resolve().parents[2] / "shared/data/surveys/pollination_records.csv.gz"
HELD_OUT = ("23_24_25_Holzschuh", "54_Lazaro")
NAMES = list(INDICES["bipartite"])
COMPARED = ["links", "connectance", "nodf", "h2", "interaction_evenness", "generality"]
COMPARED += ["vulnerability", "column_overlap"]
DATES = {True: "with", False: "without"}


def sites():
    """Each site's records, in two lists: for choosing constants, and held out."""
    each = [x for _, x in pd.read_csv(RECORDS, dtype={"site": str}).groupby(["study", "site"])]
    return [[x for x in each if (x["study"].iloc[0] in HELD_OUT) == held] for held in (False, True)]


def web(records, dated=True):
    days = records["date"] if dated else None
    ends = records["plant"], records["insect"], records["visits"]
    return ew.Network.from_edges(*ends, kind="bipartite", survey=days)


def permuted(records, rng):
    return records.assign(insect=rng.permutation(records["insect"].to_numpy()))


def split(records, ratio, rng):
    """Take the days in order, ratio + 1 at a time, and deal one of each lot to the first web."""
    days = np.unique(records["date"])
    first = np.concatenate([rng.permutation(ratio + 1) == 0 for _ in days[ratio :: ratio + 1]])
    return [records[records["date"].isin(days[: len(first)][x])] for x in (first, ~first)]


def neighbour(records, every, rng):
    """Another site of the same study."""
    others = [
        x for x in every if x is not records and x["study"].iloc[0] == records["study"].iloc[0]
    ]
    return others[rng.integers(len(others))] if others else None


def rates(trial, runs, least_days=0):
    """How often ``trial`` gives True, for each of its entries: at the chosen and held-out sites."""
    found = []
    for every in sites():
        enough = [x for x in every if x["date"].nunique() >= least_days]
        jobs = [(enough[k % len(enough)], k) for k in range(runs)] if enough else []
        run = lambda job, every=every: trial(job[0], every, np.random.default_rng(job[1]))  # noqa: E731
        done = [x for x in chunked_map(run, jobs, python_bound=True) if x is not None]
        found.append(100 * np.ma.masked_invalid(np.array(done or [np.nan], float)).mean(axis=0))
    return found


def cell(found, pick=np.ma.mean):
    return " / ".join("-" if np.ma.count(x) == 0 else f"{pick(x):.0f}" for x in found)


def worst(found, names):
    both = np.ma.mean([x for x in found if np.ma.count(x)], axis=0)
    return f"{both.max():.0f} ({names[both.argmax()]})"


def clear(p_values):
    return np.where(np.isnan(p_values), np.nan, np.less_equal(p_values, 0.05))


def nulls(runs):
    def trial(dated, shuffle, records, _, rng):
        net = web(permuted(records, rng) if shuffle else records, dated)
        found = ew.null_test(net, NAMES, n=119, rng=rng)
        return clear([found[x].p_value if x in found else np.nan for x in NAMES])

    yield "`null_test` and `modules`", "Dates", "Mean", "Most", "nodf", "h2", "modularity"
    for dated in DATES:
        for shuffle, label in ((True, "Permuted site"), (False, "Real site")):
            found = rates(partial(trial, dated, shuffle), runs)
            some = (
                cell(found, lambda x, k=k: x[NAMES.index(k)]) for k in ("nodf", "h2", "modularity")
            )
            yield label, DATES[dated], cell(found), worst(found, NAMES), *some


def turnover(runs):
    def trial(dated, ratio, records, every, rng):
        pair = split(records, ratio, rng) if ratio else (records, neighbour(records, every, rng))
        if pair[1] is None:
            return None
        found = ew.turnover(*(web(x, dated) for x in pair))
        return found.p_value <= 0.05, *(found.estimate > found.expected_high)[:3]

    yield (
        "`turnover`",
        "Dates",
        "p <= .05",
        *(f"`{x}` too high" for x in ("species", "whole", "shared")),
    )
    for dated in DATES:
        for ratio, label in ((1, "Halves of a site"), (3, "1:3 split"), (0, "Two sites")):
            found = rates(partial(trial, dated, ratio), runs)
            yield label, DATES[dated], *(cell(found, lambda x, k=k: x[k]) for k in range(4))


def effort(runs):
    def trial(dated, records, _, rng):
        seen, later = split(records, 1, rng)
        links = set(zip(seen["plant"], seen["insect"], strict=True))
        known = np.array([x in links for x in zip(later["plant"], later["insect"], strict=True)])
        found = ew.completeness(half := web(seen, dated))["coverage"]
        whole = ew.rarefy(
            web(pd.concat([seen, later]), dated), "links", [half.n_surveys or half.total_weight]
        )
        curve = whole.tables[0][0]
        missed = not curve.conf_low <= half.n_links <= curve.conf_high
        share = np.average(known, weights=None if dated else later["visits"])
        return found.estimate, share, found.conf_low > share, missed

    yield (
        "Half a site",
        "Dates",
        "Coverage",
        "Held-out half",
        "Lower limit too high",
        "`rarefy` misses its links",
    )
    for dated in DATES:
        found = rates(partial(trial, dated), runs)
        yield "", DATES[dated], *(cell(found, lambda x, k=k: x[k]) for k in range(4))


def compare(runs):
    def trial(dated, ratio, records, every, rng):
        pair = split(records, ratio, rng) if ratio else (records, neighbour(records, every, rng))
        if pair[1] is None:
            return None
        a, b = (web(x, dated) for x in pair)
        each = (ew.compare(a, b, COMPARED, effort=x) for x in ("common", "visits"))
        return [clear([x.p_value for x in found]) for found in each]

    yield "`compare`", "Dates", "Mean", "Most", 'With `effort="visits"`'
    for dated in DATES:
        for ratio, label in ((1, "Halves of a site"), (3, "1:3 split"), (0, "Two sites")):
            found = rates(partial(trial, dated, ratio), runs, 3 * (ratio + 1) * dated)
            usual, visits = ([x[k] if x.ndim else x for x in found] for k in (0, 1))
            yield label, DATES[dated], cell(usual), worst(usual, COMPARED), cell(visits)


def groups(runs):
    def trial(dated, differ, _, every, rng):
        chosen = [every[k] for k in rng.permutation(len(every))[:20]]
        pairs = [split(x, 3, rng) for x in chosen]
        pairs = [(a, permuted(b, rng) if differ else b) for a, b in pairs]
        nets = [web(x, dated) for pair in pairs for x in pair]
        design = {"pairs": np.repeat(range(len(pairs)), 2), "effort": None if dated else "common"}
        found = ew.compare_groups(nets, ["less", "more"] * len(pairs), COMPARED, n=999, **design)
        return clear([x.p_value for x in found])

    yield "`compare_groups`, 1:3 within 20 sites", "Dates", "Mean", "Most"
    for dated in DATES:
        for differ, label in ((False, "As split"), (True, "The greater part permuted")):
            found = rates(partial(trial, dated, differ), max(runs // (8 if differ else 3), 1))
            yield label, DATES[dated], cell(found), worst(found, COMPARED)


if __name__ == "__main__":
    studies = {x.__name__: x for x in (nulls, turnover, effort, compare, groups)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="*", default=list(studies))
    parser.add_argument("--runs", type=int, default=60)
    arguments = parser.parse_args()
    for name in arguments.study:
        header = next(lines := studies[name](arguments.runs))
        print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
        for cells in lines:
            print("| " + " | ".join(cells) + " |", flush=True)

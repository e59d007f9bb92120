"""The command of all comparisons, and the plot and section of `compare`."""

from functools import partial
from itertools import combinations
from typing import Annotated, Any

from cyclopts import Parameter

import edgewise as ew
from edgewise.cli import options as shared
from edgewise.cli.inputs import Inputs, read_study
from edgewise.cli.options import PlottedOutput, Reading, cluster_at, given, names_in, refuse
from edgewise.cli.printing import present
from edgewise.cli.running import read_two_or_more
from edgewise.cli.values import order_of
from edgewise.declaration import Chapter, Declaration, Plots
from edgewise.errors import InputError, described
from edgewise.notes import coded
from edgewise.report.page.content import Listing, Report, Section, Study, choosing
from edgewise.report.page.sentences import ONE_AT_A_TIME, differences, gap
from edgewise.report.page.terms import named_terms, spoken
from edgewise.text import counted, joined

_MOST_DENSITIES = 1000


def compare(
    files: shared.Files,
    /,
    *,
    statistic: shared.Statistics = None,
    over: shared.Over = None,
    effort: str | None = None,
    motifs: bool = False,
    max_nodes: shared.MaxNodes = None,
    groups: str | None = None,
    clusters: shared.Clusters = None,
    pairs: str | None = None,
    covariates: list[str] | None = None,
    slope: Annotated[bool | None, Parameter(negative="--no-slope")] = None,
    densities: str | None = None,
    per_link: bool = False,
    per_node: Annotated[str | None, Parameter(metavar="NAME")] = None,
    nbs: Annotated[float | None, Parameter(metavar="T")] = None,
    metadata: shared.Metadata = None,
    n: int | None = None,
    adjust: shared.Adjust = None,
    alternative: shared.Alternative = None,
    level: shared.Level = 0.95,
    method: shared.Method = None,
    order: shared.IntervalOrder = None,
    rng: shared.Rng = 0,
    max_seconds: shared.MaxSeconds = None,
    scheduler: shared.Scheduler = None,
    by: shared.By = None,
    reading: Reading | None = None,
    output: PlottedOutput | None = None,
) -> int:
    """Do two networks differ, or groups of networks?

    Parameters
    ----------
    effort
        'common' brings the networks to one effort first, 'visits' to equal numbers of single
        visits, and 'observed' takes them as they are. The default is 'common', but groups of count
        tables are taken as observed unless they differ plainly in their visits.
    motifs
        Compare the motif profiles.
    groups
        The column, of the files or of --metadata, that gives each network's group.
    pairs
        The column that says which networks of different groups belong together.
    covariates
        Columns to adjust for, such as sex,age. factor(batch) takes numbers as categories.
    slope
        Test a trend along the numbers in --groups, or take them as labels. By default it is a trend
        if most of the numbers occur once.
    densities
        Compare along these densities: 0.1,0.15,0.2, or first:last:step as in 0.05:0.3:0.05.
    per_link
        Test each link, of networks on the same nodes.
    per_node
        Test this statistic at each node, such as degree, total or betweenness.
    nbs
        Test each link, and the connected sets of links whose t (F for three groups or more) passes
        this: the network-based statistic.
    n
        The number of permutations for --groups (default 9999).
    """
    if motifs:
        refuse("does not apply with --motifs", statistic=statistic, over=over)
    else:
        refuse("applies only with --motifs", max_nodes=max_nodes)
    names = names_in(statistic)
    settings = given(level=level, adjust=adjust, alternative=alternative, rng=rng)
    design: dict[str, Any] = {"clusters": clusters, "pairs": pairs, "n": n, "slope": slope}
    design["covariates"] = names_in(covariates)
    if groups is not None:
        refuse("applies to two networks, not to --groups", method=method, order=order, over=over)
        settings |= given(**design, max_seconds=max_seconds)
        if per_link or per_node is not None or nbs is not None:
            whole = {"statistic": statistic, "motifs": motifs, "densities": densities}
            refuse(
                "does not apply to tests of each link or node",
                **whole,
                adjust=adjust,
                effort=effort,
            )
            if per_node is not None:
                refuse("does not apply with --per-node", per_link=per_link, nbs=nbs)
            inputs = read_study(files, reading, by, metadata)
            with cluster_at(scheduler) as executor:
                settings |= {"threshold": nbs, "statistic": per_node, "executor": executor}
                each = ew.compare_links(inputs.networks, groups, **settings)
            return _present_each(inputs, each, output or PlottedOutput())
        settings |= given(densities=_densities(densities), effort=effort)
        inputs = read_study(files, reading, by, metadata)
        names = _motif_names(inputs.first.kind, max_nodes) if motifs else names
        with cluster_at(scheduler) as executor:
            asked = names or named_terms(inputs.first)
            found: Any = ew.compare_groups(
                inputs.networks, groups, asked, executor=executor, **settings
            )
        rows = [row for x in found for row in _with_means(x)]
        return present(inputs, found, output, rows=rows, preface=found.preface)
    design |= {"slope": slope is not None, "metadata": metadata, "densities": densities}
    design |= {"per_link": per_link, "per_node": per_node, "nbs": nbs}
    refuse("applies only with --groups", **design, scheduler=scheduler)
    if motifs:
        refuse("does not apply with --motifs", method=method, alternative=alternative)
    settings |= given(method=method, max_nodes=max_nodes, order=order_of(order))
    settings |= given(over=over, effort=effort, max_seconds=max_seconds)
    inputs = _read_two(files, reading, by)
    a, b = inputs.networks.values()
    found = ew.compare_motifs(a, b, **settings) if motifs else ew.compare(a, b, names, **settings)
    overall = {"conclusion": found.remarks()[0], "p_value": found.p_value, "drivers": found.drivers}
    return present(inputs, found, output, **overall)


def _densities(text: str | None) -> list[float] | None:
    if text is None:
        return None
    try:
        if ":" not in text:
            return [float(part) for part in text.split(",")]
        first, last, step = map(float, text.split(":"))
        count = int((last - first) / step + 1e-9) + 1
    except (ValueError, ArithmeticError):
        count = 0
    if not 2 <= count <= _MOST_DENSITIES:
        raise InputError(
            "--densities must be a list such as 0.1,0.15,0.2, or first:last:step such as "
            f"0.05:0.3:0.05, of 2 to {_MOST_DENSITIES:,} numbers; got {described(text)}."
        )
    return [round(first + k * step, 12) for k in range(count)]


def _present_each(inputs: Inputs, found: Any, output: PlottedOutput) -> int:
    """A table has the clearest links or nodes; CSV and JSON have all."""
    rows, notes = (found.rows(), found.notes) if output.csv or output.json else found.clearest()
    components = [
        {"size": x.size, "sign": x.sign, "p_value": x.p_value, "nodes": x.nodes}
        for x in found.components
    ]
    facts = {"p_value": found.p_value, "components": components, "preface": found.preface}
    return present(inputs, found, output, rows=rows, notes=notes, **facts)


def _with_means(found: Any) -> list[dict[str, Any]]:
    """Each difference beside the means of its two groups."""
    if found.slope:
        return found.rows()
    groups = zip(found.levels, found.means.tolist(), strict=True)
    means = {f"{a} - {b}": {"first": x, "second": y} for (a, x), (b, y) in combinations(groups, 2)}
    return [x if x.get("density") else x | means.get(x["contrast"], {}) for x in found.rows()]


def _read_two(files: list[str], reading: Reading | None, by: str | None) -> Inputs:
    inputs = read_two_or_more(files, reading, by)
    for name, why in inputs.failures.items():
        raise InputError(f"{name}: {why}")
    if len(inputs.networks) != 2:
        raise InputError(
            f"Got {counted(len(inputs.networks), 'network')}. Give two, or give --groups COLUMN "
            "to compare groups of networks."
        )
    return inputs


def _motif_names(kind: str, max_nodes: int | None) -> list[str]:
    from edgewise.inference.motifs import motifs_up_to

    return [motif.name for motif in motifs_up_to(kind, 4 if max_nodes is None else max_nodes)]


def _plots() -> dict[type, Plots]:
    from edgewise.report.plots import estimates

    return {ew.Comparison: Plots({"forest": estimates.differences}, True)}


def _of_two(section: Section, study: Study, report: Report) -> None:
    (first, a), (second, b) = study.nets.items()
    command = "compare" + f" --effort {report.effort}" * bool(report.effort)
    options = given(effort=report.effort, level=report.level, rng=report.rng)
    analyse = partial(ew.compare, a, b, **options)
    found = report.with_most_of(analyse, study.terms(report), "The comparison of", command)
    section.command = report.command(f"{command} {choosing(found.terms)}")
    common = coded(found.notes, "common_effort")
    efforts = common[0].fields["efforts"] if common else ()
    at = ", at a common effort" * (len(set(efforts)) > 1)

    def told(x: Any) -> str:
        values = x.first.estimate, x.second.estimate
        start = "At a common effort, the" if at else "The"
        return f"{start} {gap(x.term, x, (first, second), values, report)}"

    differences(section, list(found), "two networks", report, told)
    for note in coded(found.notes, "equal_visits") if not (a.n_surveys and b.n_surveys) else ():
        names = joined([spoken(x, report.sides) for x in note.fields["terms"]])
        section.lead(
            f"The comparison of {names} needs dates: the answer changes if the lesser network "
            "lacks single visits, and not whole bursts of them."
        )
    made = [counted(x, common[0].fields["unit"]) for x in efforts]
    if at:
        section.findings.append(
            f"“{first}” has {made[0]} and “{second}” has {made[1]}. Since nearly every statistic "
            "moves with the effort, they are compared at a common effort, by thinning at random; "
            "the values here may differ from those observed."
        )
    elif common:
        section.findings.append(f"Each has {made[0]}, so neither was thinned.")
    elif not all(x.is_binary and not x.n_surveys for x in (a, b)):
        section.lead(
            "The two are compared as observed, so a difference may come from unequal sampling."
        )
    section.show(found, f"“{first}” less “{second}”{at}. {ONE_AT_A_TIME}")
    section.tables.append(Listing(found.rows(), f"“{first}” (first) less “{second}” (second){at}."))
    section.add(found, "overall_test")


_CHAPTER = Chapter("Comparison of the two networks", "compare", _of_two, 30, True, Study.is_pair)
DECLARATION = Declaration({20: compare}, _plots, [_CHAPTER])

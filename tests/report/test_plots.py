import pkgutil
import subprocess
import sys
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import sparse

import edgewise as ew
from edgewise.report.plots import lettering, matrices
from edgewise.report.plots.canvas import Canvas
from edgewise.report.plots.dispatch import drawing_of
from edgewise.results import Result
from tests.report.examples import AWKWARD, awkward_web, graph, results, study, web


def drawn(result, **options):
    """The panels of a plot on a figure of its own."""
    canvas = Canvas(Figure)
    drawing_of(result, **options)(canvas)
    return canvas.made


def visible_texts(figure):
    """Each text that is really drawn, with its box."""
    seen, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            seen[text] = Text.get_window_extent(text, renderer).frozen()

    FigureCanvasAgg(figure)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", record)
        figure.canvas.draw()
    return [(text.get_text(), box.padded(-1)) for text, box in seen.items()]


def faults(panels):
    figure = panels[0].figure
    texts = visible_texts(figure)
    found = [f"{a} hits {b}" for (a, x), (b, y) in combinations(texts, 2) if x.overlaps(y)]
    found += [f"{a} is cut" for a, x in texts if figure.bbox.count_contains(x.corners()) < 4]
    return found + ["an empty panel" for ax in panels if not (ax.has_data() or ax.texts)]


def svg_texts(path):
    return {"".join(x.itertext()) for x in ElementTree.parse(path).iterfind(".//{*}text")}


def test_every_result_type_has_an_example():
    for module in pkgutil.walk_packages(ew.__path__, "edgewise."):
        if module.name.split(".")[1] in ("fit", "inference", "ustats", "models"):
            import_module(module.name)

    def below(kind):
        return {x for child in kind.__subclasses__() for x in {child} | below(child)}

    ours = {kind for kind in below(Result) if kind.__module__.startswith("edgewise.")}
    ours = {kind for kind in ours if kind.__name__ not in ("Band", "Component")}  # parts of others
    shown = [result for result, _ in results().values()]
    assert {kind for kind in ours if not any(isinstance(x, kind) for x in shown)} == set()


def test_every_example_is_drawn_with_clear_labels():
    found = {name: faults(drawn(x, **options)) for name, (x, options) in results().items()}
    assert {name: x for name, x in found.items() if x} == {}


def test_every_example_takes_an_axes_and_leaves_the_settings_alone():
    before = matplotlib.rcParams.copy()
    for result, options in results().values():
        ax, other = Figure(figsize=(12, 6)).subplots(1, 2)
        assert ew.plot(result, ax, **options) is ax
        assert ax.has_data() and not other.has_data()
        assert all(x.get_position().x1 < 0.55 for x in ax.figure.axes if x is not other)
    assert dict.__eq__(matplotlib.rcParams, before)


def test_panels_fit_inside_an_axes_that_is_on_no_grid():
    ax = Figure().add_axes((0.3, 0.1, 0.4, 0.8))
    assert ew.plot(ew.summary(web()), ax) is ax
    assert len(ax.child_axes) == 7


def test_without_an_axes_it_opens_one_pyplot_figure():
    from matplotlib import pyplot

    before = pyplot.get_fignums()
    ax = ew.plot(web())
    with pytest.raises(ew.InputError):
        ew.plot(web(), bins=0)
    assert pyplot.get_fignums() == [*before, ax.figure.number]
    pyplot.close(ax.figure)


@pytest.mark.parametrize("name", ["olesen2002flores", "kato1990"])
def test_real_webs_have_clear_labels(data, name):
    net = ew.read(data / "webs" / f"{name}.csv")
    roles = ew.nodes(ew.Network(net, binary=True))  # with no intervals, which are not drawn
    assert faults(drawn(net)) + faults(drawn(net, style="web")) + faults(drawn(roles)) == []


def test_each_statistic_has_its_own_axis_with_its_own_numbers():
    found = ew.summary(web())
    for ax, one in zip(drawn(found), found, strict=True):
        assert ax.lines[-1].get_xdata().tolist() == [one.estimate]
        assert ax.collections[0].get_segments()[0][:, 0].tolist() == [one.conf_low, one.conf_high]
        assert one.conf_high < ax.get_xlim()[1] < 1.2 * one.conf_high


def test_a_forest_keeps_each_name_with_its_value_when_grouped():
    found = ew.summary(study(4))
    (ax,) = drawn(found, terms="density", groups=["b", "a", "b", "a"])
    names = [x.get_text() for x in ax.get_yticklabels()]
    points = {names[int(y)]: x for line in ax.lines for x, y in line.get_xydata()}
    assert points == {name: found[name]["density"].estimate for name in found.results}


def test_the_turnover_of_many_webs_is_a_matrix_with_their_names():
    found = ew.turnover({"a": web(), "b": web(1), "twin": web()})
    (ax,) = drawn(found)
    names = [x.get_text() for x in ax.get_yticklabels()]
    cells, (a, b, twin) = ax.images[0].get_array(), map(names.index, ("a", "b", "twin"))
    assert cells[a, b] == cells[b, a] == found["a", "b"]["whole"].estimate
    assert cells[a, twin] == 0 and abs(a - twin) == 1 and cells.mask.sum() == 3


def test_the_matrix_is_sorted_with_its_names():
    cells = [[0, 0, 7], [2, 3, 4]]
    (ax,) = drawn(ew.Network(cells, row_names="ab", column_names="xyz"))
    assert ax.images[0].get_array().filled(0).tolist() == [[4, 2, 3], [7, 0, 0]]
    assert [x.get_text() for x in ax.get_yticklabels() + ax.get_xticklabels()] == list("bazxy")


@given(st.integers(1, 30), st.integers(1, 30), st.integers(1, 9))
def test_a_bin_is_the_mean_of_its_cells(m, n, count):
    rng = np.random.default_rng(m * n)
    cells = rng.random((m, n)) < 0.3
    rows, columns = (matrices.bins_of(rng.permutation(k), min(count, k)) for k in (m, n))
    for (g, h), share in np.ndenumerate(matrices.binned(sparse.csr_array(cells), rows, columns)):
        assert share == pytest.approx(cells[rows == g][:, columns == h].mean())


def test_a_large_network_is_never_made_dense():
    ends = np.random.default_rng(0).integers(200_000, size=(2, 50_000))
    net = ew.Network(sparse.coo_array((np.ones(50_000), ends), (200_000,) * 2), "bipartite")
    tracemalloc.start()
    (ax,), _ = drawn(net), drawn(net, style="web")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ax.images[0].get_array().sum() * 1000**2 == pytest.approx(net.n_links)
    assert peak < 2e8


def test_bars_of_a_web_are_as_wide_as_the_totals_and_the_rest_is_pooled():
    (ax,) = drawn(ew.Network([[8, 2], [4, 1], [2, 0], [0, 1]]), style="web", most=3)
    widths = np.array([bar.get_width() for bar in ax.patches[:3]])
    names = [x.get_text() for x in ax.get_xticklabels()]
    shares = dict(zip(names, 18 * widths / widths.sum(), strict=True))
    assert shares == pytest.approx({"0": 10, "1": 5, "2 others": 3})


def test_nodes_take_italics_titles_and_the_colours_of_an_attribute():
    from matplotlib.colors import to_hex

    guilds = {"guild": ["tree", "herb", "tree", None, "bee"]}
    net = ew.Network(
        [[1, 0], [5, 3], [0, 2]], row_names="abc", column_names="xy", attributes=guilds
    )
    options = {"italic": "rows", "colour_by": "guild", "row_title": "$Plants$"}
    (bars,), (cells,) = drawn(net, style="web", **options), drawn(net, **options)
    band = cells.child_axes[0].images[0].get_array()[:, 0]
    for ax, axis, colours in (
        (bars, bars.xaxis, [x.get_facecolor() for x in bars.patches[:3]]),
        (cells, cells.yaxis, band.tolist()),
    ):
        key = ax.get_legend()
        guild = {
            to_hex(x.get_facecolor()): y.get_text()
            for x, y in zip(key.get_patches(), key.texts, strict=True)
        }
        names = axis.get_ticklabels()
        shown = {x.get_text(): guild[to_hex(y)] for x, y in zip(names, colours, strict=True)}
        assert shown == {"a": "tree", "b": "herb", "c": "tree"} and "no value" in guild.values()
        assert {x.get_style() for x in names} == {"italic"} and axis.get_label_text() == "$Plants$"
    assert {x.get_style() for x in cells.get_xticklabels()} == {"normal"}


@pytest.mark.parametrize(
    ("values", "last"), [(range(34), "27 to 33"), (map(hex, range(34)), "25 others")]
)
def test_many_values_share_colours(values, last):
    (ax,) = drawn(web(), colour_by=list(values))
    assert ax.get_legend().texts[-1].get_text() == last


@pytest.mark.parametrize("x", "x蜂")
def test_long_names_that_differ_get_labels_that_differ(x):
    names = [f"{x * 40}{a}{'y' * 40}{b}{'z' * 40}" for a in "ab" for b in "cd"]
    assert len(set(lettering.labels(names))) == 4


def test_no_name_squeezes_a_narrow_figure():
    canvas = Canvas(Figure, most=(4.6, 9.8))
    drawing_of(ew.completeness(web()), names={"rows": "long name " * 6})(canvas)
    assert faults(canvas.made) == [] and canvas.made[0].get_position().width > 0.4


def test_the_degree_plot_shows_the_share_with_at_least_each_degree():
    (ax,) = drawn(ew.fit_tail([0, 1, 1, 2, 5]))
    assert ax.lines[0].get_xydata().tolist() == [[1, 0.8], [2, 0.4], [5, 0.2]]


def test_a_models_band_holds_its_exact_law():
    model = ew.EdgeChain(0.1, 0.1)
    (ax,) = drawn(ew.fit_tail(model.sample(100, rng=0)), model=model)
    law = model.degree_distribution(100)
    band = ax.collections[0].get_paths()[0]
    assert all(band.contains_point((k + 1e-6, law[k:].sum() / law.sum())) for k in range(7, 16))


@pytest.mark.parametrize("style", ["matrix", "web"])
def test_names_appear_as_typed(tmp_path, style):
    ew.save_plot(awkward_web(), tmp_path / "a.svg", style=style)
    assert svg_texts(tmp_path / "a.svg") >= set(awkward_web().node_names)


def test_names_of_networks_groups_and_statistics_appear_as_typed(tmp_path):
    statistic = ew.kernel(lambda y: y[0, 0], shape=(1, 1), name="$\\oops$")
    found = {name: ew.estimate(web(), statistic) for name in AWKWARD}
    ew.save_plot(found, tmp_path / "a.svg", groups=[f"{name}!" for name in AWKWARD])
    assert svg_texts(tmp_path / "a.svg") >= {"$\\oops$", *AWKWARD, *(f"{x}!" for x in AWKWARD)}


def test_control_characters_are_spelled_out(tmp_path):
    ew.save_plot(ew.Network([[1, 2]], row_names=["\x1b[31m\x00\uffff"]), tmp_path / "a.svg")
    assert "\\x1b[31m\\x00\\uffff" in svg_texts(tmp_path / "a.svg")


def test_a_raster_borrows_fonts_and_says_once_what_none_has(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ew.save_plot(ew.Network([[1, 2]], row_names=["の"]), tmp_path / "a.png")
    with pytest.warns(UserWarning, match="Save as .svg") as said:
        ew.save_plot(ew.Network([[1, 2]], row_names=["\U00030000"]), tmp_path / "b.png")
    assert len(said) == 1


@pytest.mark.parametrize(("form", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF"), ("svg", b"<?")])
def test_saved_files_repeat_exactly_even_on_two_threads(tmp_path, form, start):
    before, paths = matplotlib.rcParams.copy(), [tmp_path / f"{k}.{form}" for k in "ab"]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(ew.save_plot, [ew.estimate(web(), "density")] * 2, paths))
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert dict.__eq__(matplotlib.rcParams, before)


def test_saving_needs_no_pyplot(tmp_path):
    code = (
        "import sys, edgewise as ew; ew.save_plot(ew.Network([[1, 2]]), sys.argv[1]);"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.png"], check=True)


def test_a_refusal_leaves_files_as_they_were(tmp_path):
    path = tmp_path / "a.svg"
    path.write_text("mine")
    with pytest.raises(ew.InputError, match="exists"):
        ew.save_plot(web(), path)
    with pytest.raises(ew.InputError, match="bipartite"):
        ew.save_plot(graph(), path, overwrite=True, style="web")
    with pytest.raises(ew.InputError, match="format"):
        ew.save_plot(web(), tmp_path / "a.docx")
    assert [x.read_text() for x in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("network", {"style": "webb"}, "Did you mean 'web'"),
        ("network", {"colour": "red"}, "Unknown option"),
        ("network", {"ax": "left"}, "ax must be"),
        ("network", {"style": "degrees", "model": ew.EdgeChain(0.1, 0.2)}, "kind of model"),
        ("summary", {"terms": ["densty"]}, "Did you mean 'density'"),
        ("across", {"groups": ["a"]}, "1 label for 5 networks"),
        ("tail", {"model": ew.BEDD(1, 1)}, "style='degrees'"),
    ],
)
def test_bad_options_are_refused(name, options, message):
    with pytest.raises(ew.InputError, match=message):
        ew.plot(results()[name][0], **options)


@pytest.mark.parametrize("thing", [None, "web.csv", [], {}, np.ones((2, 3)), {"a": 1}])
def test_other_things_are_refused(thing):
    with pytest.raises(ew.InputError, match="no plot"):
        ew.plot(thing)


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300))
def test_a_written_number_reads_back_to_three_figures(value):
    text = lettering.number(value).replace(",", "").replace("\u2212", "-")
    digits, raised = text.rstrip("⁻⁰¹²³⁴⁵⁶⁷⁸⁹"), str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
    if power := text[len(digits) :].translate(raised):
        digits = digits[:-2].rstrip("\u00d7")
        text = f"{digits + '1' if digits in ('', '-') else digits}e{power}"
    assert float(text) == pytest.approx(value, rel=0.0051, abs=1e-320)


@pytest.mark.parametrize("name", ["summary", "across", "web", "blocks", "groups table"])
def test_labels_stay_on_a_figure_that_has_no_layout(name):
    result, options = results()[name]
    assert faults([ew.plot(result, Figure().add_subplot(), **options)]) == []

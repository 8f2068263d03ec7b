"""The subcommands that make and read trees, and the help."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from sklearn.metrics import adjusted_rand_score

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier import stats as st
from rag_hier.cli._expression import parse_criterion
from rag_hier.cli._parser import PLOTS, make_parser
from rag_hier.io._archive import read_archive, write_archive

SQUARES = np.arange(80).reshape(8, 10).repeat(8, axis=0).repeat(8, axis=1)
COMMANDS = "demo", "segment", "merge", "cut", "train", "score", "plot"


@pytest.fixture
def tree(run):
    rh.io.write_labels("squares.png", SQUARES)
    run("merge squares.png --image image.png -o saved.tree --regions 3")
    return rh.Dendrogram.load("saved.tree")


@pytest.mark.parametrize(
    ("options", "criterion", "fusion"),
    [
        ("--image image.png", cr.Ward("tone"), {}),
        ("--boundary image.png", cr.Boundary("weight"), {}),
        ("--boundary image.png --criterion \"Boundary('saddle')\"", cr.Boundary("saddle"), {}),
        ("--image image.png --min-area 200", cr.Ward("tone"), {"min_area": 200}),
        ("--criterion 'SmallerArea() / Length()'", cr.SmallerArea() / cr.Length(), {}),
    ],
)
def test_merge_gives_the_tree_of_the_library(run, sample, options, criterion, fusion):
    rh.io.write_labels("squares.png", SQUARES)
    run(f"merge squares.png {options} -o out.tree --regions 6 --labels out.npy")
    grey = sample[0]
    stats = {"tone": st.Mean(grey), "weight": st.BoundaryMean(grey), "saddle": st.BoundaryMin(grey)}
    expected = rh.agglomerate(rh.RegionGraph.from_labels(SQUARES, stats=stats), criterion, **fusion)
    np.testing.assert_array_equal(rh.Dendrogram.load("out.tree").scores, expected.scores)
    np.testing.assert_array_equal(np.load("out.npy"), expected.cut(6))


def test_merge_links_regions_across_watershed_lines(run):
    rh.io.write_labels("lined.png", (SQUARES + 1) * (np.indices(SQUARES.shape) % 8 > 0).all(axis=0))
    line = "merge lined.png --image image.png --background 0 -o out.tree --overwrite"
    assert "80 leaves and 80 roots" in run(line)
    assert "80 leaves\n" in run(f"{line} --gap 1")


@pytest.mark.compiled
def test_merge_makes_the_regions_and_statistics_that_are_missing(run, sample):
    texture = "ClassMismatch('classes') | ChiSquare('texture').as_probability(9)"
    texture += " | Orientation('orientation')"
    run(f'merge --image image.png -o a.tree --criterion "{texture}"')
    assert {"classes", "texture", "orientation"} < set(rh.Dendrogram.load("a.tree").graph.stats)
    run("merge --boundary image.png -o b.tree")
    assert rh.Dendrogram.load("b.tree").n_leaves == rh.partition.basins(sample[0]).max()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("truth.png", "nothing to merge by"),
        ("--image image.png --labels x.png", "needs a cut"),
        ("--boundary image.png --criterion \"Ward('tone')\"", "'tone' needs --image"),
        ("--image image.png --criterion \"Ward('hue')\"", "--image gives tone, colours"),
        ("--image image.png --criterion \"Wart('tone')\"", "did you mean Ward?"),
    ],
)
def test_a_bad_merge_gets_one_line(run, options, message):
    assert message in run.refusal(f"merge {options} -o out.tree")


def test_cut_by_count_and_by_level(run, tree):
    run("cut saved.tree -o a.npy --regions 7 --linkage linkage.csv --overlay look.svg")
    run(f"cut saved.tree -o b.npy --level {tree.heights[-7]:.17g}")
    for path in "a.npy", "b.npy":
        np.testing.assert_array_equal(np.load(path), tree.cut(7))
    np.testing.assert_array_equal(np.loadtxt("linkage.csv", delimiter=","), tree.to_linkage())
    assert "between 1 and 80" in run.refusal("cut saved.tree -o c.npy --regions 81")
    assert "not a tree" in run.refusal("cut image.png -o c.npy --regions 2")


@pytest.mark.parametrize("source", [[], {"geotiff": {"x": 1}}, {"n_regions": "3"}])
def test_damaged_notes_on_the_source_are_refused(run, tree, source):
    header, arrays = read_archive("saved.tree", "tree")
    write_archive("saved.tree", "tree", header | {"source": source}, arrays)
    assert "saved.tree is damaged" in run.refusal("cut saved.tree -o a.tif --regions 2")


def test_a_tree_with_no_pixels_can_only_be_drawn(run):
    rh.Dendrogram([3, 3, 4, 4, 4], [1, 2]).save("bare.tree")
    run("plot bare.tree -o bare.pdf")
    for line in "cut bare.tree -o a.tif --regions 2", "score bare.tree truth.png":
        assert "has no pixels" in run.refusal(line)


def test_score_of_labels_and_of_a_tree(run, tree, sample):
    rand = [adjusted_rand_score(sample[1].ravel(), tree.cut(k).ravel()) for k in range(1, 81)]
    scores = json.loads(run("score saved.tree truth.png --json"))
    assert scores["adjusted_rand"] == pytest.approx(max(rand))
    assert scores["n_regions"]["adjusted_rand"] == 1 + np.argmax(rand)
    assert re.search(rf"adjusted_rand +{rand[-1]:.4f}\n", run("score squares.png truth.png"))
    assert json.loads(run("score truth.png truth.png --same-classes --json"))["mean_iou"] == 1
    assert "boundary" not in run("score squares.png truth.png --ignore 1")


@pytest.mark.parametrize("kind", PLOTS)
def test_every_plot_draws(run, tree, kind):
    run(f"plot saved.tree --image image.png --kind {kind} -o figure.png")
    assert np.asarray(PIL.Image.open("figure.png").convert("L")).std() > 10


def test_plot_opens_at_the_cut_that_was_saved(run):
    run("merge --image image.png -o saved.tree --regions 11 --labels labels.png")
    run("plot saved.tree -o page.html")
    assert '"nRegions":11,' in Path("page.html").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.compiled
def test_the_demo_can_be_run_twice(run):
    said = run("demo")
    assert float(re.search(r"([\d.]+)% of its pixels", said)[1]) > 90
    assert run("demo") == said and Path("rag-hier-demo/demo.png").exists()


def test_the_demo_replaces_nobody_elses_files(run):
    assert "truth.png exists" in run.refusal("demo -o .")


@pytest.mark.parametrize("command", ["", *COMMANDS, "manual"])
def test_every_example_parses(run, command):
    manual = Path(__file__).parents[2] / "docs/command.md"
    text = manual.read_text("utf-8") if command == "manual" else run(f"{command} --help")
    examples = re.findall(r"^ *rag-hier (.*)", text.replace("\\\n", ""), re.MULTILINE)
    assert len(examples) >= 2
    for example in examples:
        if "--help" not in example:
            args = make_parser().parse_args(shlex.split(example, comments=True))
            if getattr(args, "criterion", None):
                parse_criterion(args.criterion)

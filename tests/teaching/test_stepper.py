import copy
import math

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from PIL import Image

import rag_hier as rh
from rag_hier import criteria as cr
from rag_hier.teaching import Stepper

TONE, MISMATCH = cr.DistanceOfMeans("tone"), cr.ClassMismatch("classes")
POINTS = cr.PoissonPoints(expected=2)
MEADOW = rh.RegionGraph.from_networkx(rh.data.meadow())


@pytest.fixture(autouse=True)
def _no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_the_seven_regions_of_the_paper():
    stepper = Stepper(rh.data.seven_regions(), MISMATCH)
    assert len(stepper.candidates()) == 21
    first, second, third = (stepper.step() for _ in range(3))
    assert {first.regions, second.regions} == {("A1", "A3"), ("A2", "A4")}
    assert [first.score, third.score] == pytest.approx([0.3, 0.175 * 0.6 + 0.825 * 0.4])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"arity": 3},
        {"arity": "mixed"},
        {"all_pairs_at": 5, "min_area": 4},
        {"n_regions": 3, "neighbors": 2},
        {"arity": 3, "seeds": [1, 0, 2, 0, 3, 4, 0, 0]},
    ],
    ids=str,
)
def test_undo_restores_every_state_and_steps_equal_the_engine(options):
    criterion = MISMATCH | POINTS
    stepper, seen = Stepper(MEADOW, criterion, **options), []
    while not stepper.done:
        seen.append(stepper.candidates())
        assert stepper.step() == seen[-1][0]
    assert (stepper.step(), stepper.candidates()) == (None, [])
    expected = rh.agglomerate(MEADOW, criterion, **options)
    assert stepper.tree.parents.tolist() == expected.parents.tolist()
    for before in reversed(seen):
        assert stepper.undo() == before[0]
        assert stepper.candidates() == before
    assert stepper.run().scores.tolist() == expected.scores.tolist()


def test_a_chosen_merge_is_scored_and_changes_what_follows():
    stepper = Stepper(MEADOW, TONE)
    assert stepper.merge("lawn", "pond").score == pytest.approx(0.68)
    assert stepper.regions["lawn+pond"] == ["lawn", "pond"]
    assert stepper.merge("pond", "marsh").score == pytest.approx((4 * 0.8 + 0.12) / 5 - 0.26)
    assert stepper.merge("lawn+marsh+pond", "lake").regions == ("lake", "lawn+marsh+pond")
    assert "lawn+3 more" in stepper.regions
    assert stepper.run().leaves(10).tolist() == [0, 5, 6, 7]


def test_names_are_labels_and_not_indices():
    tone = {"tone": rh.stats.Mean([[0, 1, 5]])}
    stepper = Stepper(rh.RegionGraph.from_labels([[1, 2, 3]], stats=tone), TONE)
    assert stepper.merge(2, 3).score == 4
    assert stepper.tree.cut(2).tolist() == [[1, 2, 2]]
    with pytest.raises(ValueError, match="no region is called 0; there are 1, '2\\+3'"):
        stepper.merge(0, 1)


def test_numbered_nodes_go_on_with_the_numbers_of_the_tree():
    stepper = Stepper(nx.path_graph(4), cr.SingleLinkage())
    stepper.merge(1, 2)
    assert stepper.merge(4, 3).regions == (3, "1+2")


def test_a_copy_goes_its_own_way():
    stepper = Stepper(MEADOW, TONE + 1)
    stepper.step()
    before = stepper.candidates()
    assert copy.copy(stepper).step() == before[0]
    assert stepper.candidates() == before


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (("lawn", "lake"), "not neighbours"),
        (("lawn", "lawn"), "different regions"),
        (("lawn", "moor"), "no region is called 'moor'"),
        (("lawn", "pasture"), "kept apart"),
        (("lawn", "pond", "marsh"), "arity=3"),
    ],
)
def test_a_merge_against_the_rules_changes_nothing(names, message):
    stepper = Stepper(MEADOW, TONE, cannot_link=[[0, 1]])
    with pytest.raises(ValueError, match=message):
        stepper.merge(*names)
    with pytest.raises(ValueError, match="nothing to undo"):
        stepper.undo()


P, Q = 0.385, -math.expm1(-2 * 4 / 44)  # of marsh and pond, by classes and by points


@pytest.mark.parametrize(
    ("criterion", "share"),
    [
        (MISMATCH | POINTS, math.log(1 - P) / math.log((1 - P) * (1 - Q))),
        ((MISMATCH | POINTS).hazard(), math.log(1 - P) / math.log((1 - P) * (1 - Q))),
        (MISMATCH + POINTS + 1, P / (P + Q + 1)),
        (cr.mixture([MISMATCH, POINTS], [3, 1]), 3 * P / (3 * P + Q)),
        (cr.maximum(MISMATCH, POINTS), 1),
        (cr.minimum(MISMATCH, POINTS), 0),
        (MISMATCH & POINTS, None),
    ],
    ids=str,
)
def test_each_operand_has_its_score_and_its_share(criterion, share):
    merge = Stepper(MEADOW, criterion).merge("marsh", "pond")
    assert merge.operands == pytest.approx({repr(MISMATCH): P, repr(POINTS): Q})
    assert merge.shares.get(repr(MISMATCH)) == pytest.approx(share)


def test_operands_follow_merges_and_renamings():
    stepper = Stepper(MEADOW, (cr.Ward("grey") + cr.AverageLinkage()).using(grey="tone"))
    while merge := stepper.step():
        assert sum(merge.operands.values()) == pytest.approx(merge.score)
        assert sum(merge.shares.values()) == pytest.approx(1)


def test_tables_and_pictures_keep_names_as_text():
    stepper = Stepper(nx.Graph([("<b>", "$\\x$")]), cr.SingleLinkage())
    assert repr(stepper.candidates()[:1]).splitlines() == ["regions    score", "<b>, $\\x$  1"]
    assert "&lt;b&gt;" in stepper.candidates()._repr_html_()
    left, _ = stepper.plot()
    left.figure.canvas.draw()
    assert left.get_title() == "next: <b> and $\\x$, at 1"


def test_the_picture_shows_the_present_regions_and_scores():
    stepper = Stepper(MEADOW, TONE, cannot_link=[[4, 7]])
    stepper.step()
    left, right = stepper.plot(ax=plt.subplots()[1])
    scores = {f"{candidate.score:.3g}" for candidate in stepper.candidates()}
    assert {text.get_text() for text in left.texts} == set(stepper.regions) | scores
    assert right.get_title() == "7 regions"


@pytest.mark.filterwarnings("ignore:Animation was deleted")
def test_a_film_has_a_frame_for_each_state_up_to_a_limit(tmp_path):
    image = np.arange(12.0).reshape(3, 4) ** 2
    graph = rh.RegionGraph.from_labels(image, stats={"tone": rh.stats.Mean(image)})
    stepper = Stepper(graph, TONE)
    assert list(stepper.animate(image).new_frame_seq()) == list(range(12))
    stepper.animate(image, max_frames=3).save(tmp_path / "run.gif", writer="pillow")
    with Image.open(tmp_path / "run.gif") as saved:
        assert saved.n_frames == 3
    assert len(stepper.regions) == 12

"""The explorer, driven in a real browser."""

import json
import os
import shutil

import numpy as np
import pytest

from rag_hier import Dendrogram, RegionGraph, plot

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1200,900"),
]
COLORS_AT = """
const [id, xs, ys, done] = arguments, canvas = document.getElementById(id);
requestAnimationFrame(() => {
  const { width, height } = canvas;
  const bytes = canvas.getContext("2d").getImageData(0, 0, width, height).data;
  const words = new Uint32Array(bytes.buffer);
  const at = (x, y) => words[Math.floor(y * height) * width + Math.floor(x * width)];
  done(JSON.stringify(ys.map((y) => xs.map((x) => at(x, y)))));
});
"""


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


class Page:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def open(self, explorer):
        explorer.save(self.path)
        self.browser.get(self.path.as_uri())

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    @property
    def count(self):
        return int(self["count"].get_property("value"))

    def set(self, name, value):
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.browser.execute_script(script, self[name], value)

    def click(self, name, x, y, shift=False):
        """Click at shares of an element's width and height."""
        from selenium.webdriver import ActionChains, Keys

        size, actions = self[name].size, ActionChains(self.browser, duration=0)
        offset = (x - 0.5) * size["width"], (y - 0.5) * size["height"]
        actions.move_to_element_with_offset(self[name], *offset)
        (actions.key_down(Keys.SHIFT) if shift else actions).click().key_up(Keys.SHIFT).perform()

    def colors(self, name, xs, ys):
        return np.array(
            json.loads(self.browser.execute_async_script(COLORS_AT, name, [*xs], [*ys]))
        )

    def assert_shows(self, tiles):
        """Tiles have the same colour if and only if they have the same label."""
        ys, xs = ((np.arange(n) + 0.5) / n for n in tiles.shape)
        colors = self.colors("regions", xs, ys)
        for axis in (0, 1):
            agree = (np.diff(colors, axis=axis) != 0) == (np.diff(tiles, axis=axis) != 0)
            assert agree.all()

    def statistics(self):
        cells = [cell.text for cell in self["statistics"].find_elements("css selector", "th, td")]
        return dict(zip(cells[::2], cells[1::2], strict=True))


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path / "page.html")
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def test_the_controls_set_the_cut_of_10_000_regions(page, tiles):
    tree, image = tiles((100, 100), side=1)
    page.open(plot.explorer(tree, image))
    assert page["image"].get_property("naturalWidth") == 100
    page.assert_shows(tree.cut(8))
    for position, count in [(0.5, 100), (1, 10_000), (0, 1)]:
        page.set("slider", position)
        assert page.count == count
        page.assert_shows(tree.cut(count))
    page["slider"].send_keys("\ue014" * 2)  # the right arrow
    assert page.count == 3


def test_clicks_select_split_and_merge(page, tiles):
    tree, image = tiles((6, 6))
    page.open(plot.explorer(tree, image, n_regions=3))
    labels, nodes = tree.cut(3), tree.region_nodes(3)
    label = np.bincount(labels.ravel()).argmax()
    y, x = (np.argwhere(labels == label)[0] + 2) / 24
    page.click("regions", x, y)
    shown = page.statistics()
    assert int(shown["area"]) == (labels == label).sum()
    assert float(shown["tone"]) == pytest.approx(image[labels == label].mean(), rel=1e-3)
    assert shown["mean of the image"] == shown["tone"]
    page.click("regions", x, y)
    page.browser.execute_script(
        "arguments[0].dispatchEvent(new Event('pointerleave'))", page["regions"]
    )
    assert page.count == 4
    parts = [*np.delete(nodes, label - 1), *tree.children(nodes[label - 1])]
    page.assert_shows(tree.cut(nodes=parts)[::4, ::4])
    page.click("regions", x, y, shift=True)
    assert (page.count, page.statistics()) == (3, shown)


def test_the_dendrogram_is_linked_to_the_image(page, tiles):
    tree, _ = tiles((6, 6))
    page.open(plot.explorer(tree, n_regions=3))
    inside = tree.cut(3) == tree.cut_nodes(3)[tree.leaf_order[-1]]
    y, x = (np.argwhere(inside)[0] + 2) / 24
    assert page.colors("tree", [0.98], [0.97]) == page.colors("regions", [x], [y])
    page.click("tree", 0.98, 0.5)
    assert int(page.statistics()["area"]) == inside.sum()
    page["merge"].click()
    assert page.count == 2


def test_a_masked_forest_in_a_volume(page):
    labels = np.array([[[1, 2, 0, 3]], [[4, 4, 0, 3]]])
    graph = RegionGraph.from_labels(labels, background=0)
    tree = Dendrogram([4, 4, 2, 4, 4], [np.inf], graph=graph, kind="hazard")
    page.open(plot.explorer(tree, np.where(labels, labels, np.nan)))
    page.assert_shows(labels[1])
    page.set("plane", 0)
    page.assert_shows(labels[0])
    page.set("slider", 0)
    page.click("regions", 0.9, 0.5, shift=True)
    assert page.count == 2 and page.colors("regions", [0.6], [0.5]) == 0


def test_text_stays_text_even_in_a_notebook(page):
    title = "</title></script><script>document.body.remove()</script><b id='x'>\"&amp; $data é"
    explorer = plot.explorer(Dendrogram([0], [], graph=RegionGraph.from_labels([[1]])), title=title)
    page.open(explorer)
    assert page.browser.title == title
    page.open(plot.Explorer(f"<meta charset='utf-8'>{explorer._repr_html_()}"))
    page.browser.switch_to.frame(0)
    assert page.browser.find_element("tag name", "h1").text == title
    assert page.count == 1 and not page.browser.find_elements("id", "x")


def test_the_page_names_no_address_and_holds_only_the_top_of_the_tree(tiles):
    tree, image = tiles((40, 40), side=1)
    small, whole = (plot.explorer(tree, image, max_regions=n).html for n in (10, 10**6))
    assert "://" not in whole and len(small) < len(whole) / 4
    with pytest.raises(ValueError, match="between 1 and 1600"):
        plot.explorer(tree, n_regions=0)

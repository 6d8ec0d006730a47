"""A drawing has the program's boxes and arrows, and users' text stays text in it."""

import sys
from collections import Counter
from xml.etree import ElementTree

import pygraphviz
import pytest

import compute_api as ca
from compute_api import drawing

SVG = "{http://www.w3.org/2000/svg}"


def looping(size=3):
    f = ca.Builder("loop")
    x, w = (f.parameter(name, ca.Shape("float32", (size,))) for name in "xw")
    y = f.while_loop(lambda f, h: f.less(f.reduce_sum(h), 9), lambda f, h: h * w, f.exp(x))
    return f.build(y, x)


def chain(length):
    f = ca.Builder("chain")
    x = f.parameter("x", ca.Shape("float32", ()))
    for _ in range(length):
        x = f.neg(x)
    return f.build(x)


@pytest.mark.parametrize("size", [3, "batch"])
def test_arrows_follow_the_data_into_and_out_of_regions(size, tmp_path):
    looping(size).draw(tmp_path / "graph.dot")
    graph = pygraphviz.AGraph(str(tmp_path / "graph.dot"))

    def title(box):
        return box.attr["label"].split("\\n")[0].split(":")[0]

    arrows = Counter((title(a), title(b)) for a, b in graph.edges())
    expected = "x exp, exp while_loop, w mul, mul while_loop, less while_loop, reduce_sum less"
    assert all(arrows[tuple(pair.split())] == 1 for pair in expected.split(", "))
    assert arrows["while_loop", "output 0"] == arrows["x", "output 1"] == 1
    inside = {frame.graph_attr["label"]: set(map(title, frame)) for frame in graph.subgraphs()}
    assert "mul" in inside["body"] and "w" not in inside["body"]
    assert "less" in inside["condition"]


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<?xml"), ("b.PNG", b"\x89PNG"), ("c.pdf", b"%PDF")]
)
def test_the_suffix_picks_the_format(name, start, tmp_path):
    looping().draw(str(tmp_path / name))
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    "text", ['"];x[label="', "<script>alert(1)</script>", "&amp; &lt;", "a\\", "\\N\\G", "é\n\0"]
)
def test_users_text_stays_text(text):
    f = ca.Builder(text)
    with ca.source_location(text.replace("/", ""), 1):
        program = f.build(f.neg(f.parameter(text, ca.Shape("int8", ()))))
    svg = ElementTree.fromstring(program._repr_mimebundle_()["image/svg+xml"])
    shown = [element.text for element in svg.iter(f"{SVG}text")]
    assert shown[0] == f"{text!r}: int8[]" and len(shown) == 5
    assert not list(svg.iter(f"{SVG}script"))
    tips = [value for x in svg.iter(f"{SVG}a") for key, value in x.items() if "title" in key]
    assert f"%0: int8[] = neg({text!r})" in tips
    assert str(program).count("\n") == 2


def test_a_very_long_name_is_cut_short(tmp_path):
    f = ca.Builder()
    f.build(-f.parameter("\N{GRINNING FACE}<" * 20_000, ca.Shape("float32", ()))).draw(
        tmp_path / "a.svg"
    )
    assert "neg" in (tmp_path / "a.svg").read_text("utf-8")


def test_an_array_from_far_away_is_named_again_beside_its_use():
    f = ca.Builder()
    x = early = f.exp(f.parameter("x", ca.Shape("float32", ())))
    for _ in range(40):
        x = f.neg(x)
    graph = pygraphviz.AGraph(string=drawing.to_dot(f.build(x + early)))
    (add,) = [box for box in graph if box.attr["label"].startswith("add")]
    sources = sorted(box.attr["label"].split("\\n")[0] for box in graph.predecessors(add))
    assert sources == ["%0", "neg"]


def test_what_cannot_be_drawn_says_why(tmp_path):
    with pytest.raises(ca.ArgumentError, match=r"ends in one of \.svg"):
        looping().draw(tmp_path / "graph.jpeg")
    long = chain(drawing.MAX_NODES)
    with pytest.raises(ca.NotSupportedError, match="2,001 nodes"):
        long.draw(tmp_path / "graph.svg")
    assert list(long._repr_mimebundle_()) == ["text/plain"]
    assert not list(tmp_path.iterdir())


def test_without_graphviz_a_notebook_shows_text_and_the_command(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    (text,) = looping()._repr_mimebundle_().values()
    assert "while_loop" in text and "pip install" in text
    with pytest.raises(ImportError, match="pip install"):
        looping().draw(tmp_path / "graph.svg")

import pytest

from benchmarks.results.__main__ import publish
from benchmarks.results.experiment import Experiment
from corpus_tools.errors import InputError


def test_a_finished_step_is_not_repeated(tmp_path):
    assert Experiment(tmp_path, tmp_path / "work").step("one", lambda: {"pk": 0.3}) == {"pk": 0.3}
    assert Experiment(tmp_path, tmp_path / "work").step("one", pytest.fail) == {"pk": 0.3}


def test_only_the_table_between_its_markers_is_replaced(tmp_path):
    page = tmp_path / "results.md"
    layout = "Before\n<!-- table 1 -->\n\n{}\n\n<!-- end of table 1 -->\nAfter"
    page.write_text(layout.format("old"))
    publish(page, 1, r"new \1")
    assert page.read_text() == layout.format(r"new \1")
    with pytest.raises(InputError, match="lacks the markers"):
        publish(page, 2, "")

"""The names that `import yoloprep` offers."""

import inspect
import pydoc
import rlcompleter

import pytest

import yoloprep


def test_the_public_names_are_listed_and_completed():
    assert set(dir(yoloprep)) == set(yoloprep.__all__)
    completer = rlcompleter.Completer({"yoloprep": yoloprep})
    assert completer.complete("yoloprep.aug", 0) == "yoloprep.augment("


@pytest.mark.parametrize("name", sorted(set(yoloprep.__all__) - {"__version__"}))
def test_a_public_name_has_help_and_signatures(name):
    public = getattr(yoloprep, name)
    page = pydoc.render_doc(public, renderer=pydoc.plaintext)
    assert name in page
    members = [public, *(getattr(public, each, None) for each in dir(public) if each[0] != "_")]
    for function in filter(inspect.isfunction, members):
        assert all(parameter in page for parameter in inspect.signature(function).parameters)

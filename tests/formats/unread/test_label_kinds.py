"""Telling kinds of label files apart."""

from yoloprep.formats.unread import label_kinds


def test_a_kind_becomes_readable_through_the_registry_alone(monkeypatch):
    kind = label_kinds.kind_of('[{"result": [{"from_name": "label"}]}]')
    monkeypatch.setattr(label_kinds, "READABLE", ())
    assert "does not read" in kind.refusal
    monkeypatch.setattr(label_kinds, "READABLE", ("labelstudio",))
    assert "convert each format separately" in kind.refusal

"""Telling kinds of label files apart."""

from yoloprep.formats.unread import label_kinds


def test_a_kind_becomes_readable_through_the_registry_alone(monkeypatch):
    kind = label_kinds.kind_of('[{"result": [{"from_name": "label"}]}]')
    monkeypatch.setattr(label_kinds, "READABLE", ())
    assert "does not read" in kind.refusal
    monkeypatch.setattr(label_kinds, "READABLE", ("labelstudio",))
    assert "convert each format separately" in kind.refusal


def test_visdrones_videos_are_told_from_mot():
    assert label_kinds.kind_of("1,0,10,10,20,30,1,4,0,0\n").name == "VisDrone video rows"
    assert label_kinds.kind_of("1,1,10,10,20,30,1,-1,-1,-1\n").format == "mot"

import json

import pytest

from yoloprep.core.errors import BadFileError
from yoloprep.files.json_files import decode_json


@pytest.mark.parametrize("padding", [0, 37, 600_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a": ', "}")])
def test_the_limit_is_900_levels(opening, closing, padding):
    def nested(depth):
        return (" " * padding + opening * depth + "1" + closing * depth).encode()

    assert decode_json(nested(900), object)
    with pytest.raises(BadFileError, match="deeper than 900"):
        decode_json(nested(901), object)


def test_brackets_within_strings_are_no_nesting():
    value = ['\\"[{' * 5000]
    assert decode_json(json.dumps(value).encode(), list) == value

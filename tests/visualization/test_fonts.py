"""Fonts for names in any alphabet."""

from yoloprep.visualization.fonts import font_for


def test_other_alphabets_have_letters_of_their_own():
    shapes = {bytes(font_for(letter, 20).getmask(letter)) for letter in "猫狗ЖЯ\U0010fffd"}
    assert len(shapes) == 5

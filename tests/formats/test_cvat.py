"""Reading CVAT for images."""

import files
from one_image import CAT, converted
from running import run


def test_cvat():
    files.image("in/images/a.jpg")
    files.write(
        "in/annotations.xml",
        """<annotations><meta><task><labels><label><name>dog</name></label>
        <label><name>cat</name></label></labels></task></meta>
        <image id="0" name="a.jpg" width="100" height="80">
          <box label="cat" xtl="10" ytl="20" xbr="40" ybr="60">
            <attribute name="difficult">true</attribute>
          </box>
          <box label="dog" xtl="30" ytl="35" xbr="70" ybr="45" rotation="90"/>
          <mask label="dog" rle="1, 2, 1, 2" left="5" top="7" width="3" height="2"/>
        </image></annotations>""",
    )
    assert converted()[1] == [CAT, ("dog", (45, 20, 55, 60)), ("dog", (6, 7, 8, 9))]
    assert files.class_names("out") == ["dog", "cat"]
    assert CAT not in converted("--difficult drop")[1]


def test_a_rotated_cvat_box_turns_clockwise():
    files.image("in/a.jpg", (100, 100))
    box = '<box label="a" xtl="25" ytl="45" xbr="75" ybr="55" rotation="36.869898"/>'
    files.write("in/a.xml", f'<annotations><image name="a.jpg">{box}</image></annotations>')
    run("convert cvat2yolo in -o out --task obb")
    assert files.rows("out")["train/a"] == [[0, 0.33, 0.31, 0.73, 0.61, 0.67, 0.69, 0.27, 0.39]]


def skeleton_in_a_box(label, edges):
    files.image("in/a.jpg")
    box = '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'.format(label, *edges)
    skeleton = """<skeleton label="fish"><points label="head" points="10,20"/>
        <points label="fin" outside="1" points="99,1"/>
        <points label="tail" occluded="1" points="30,40"/></skeleton>"""
    image = f'<image name="a.jpg">{box}{skeleton}</image>'
    files.write("in/a.xml", f"<annotations>{image}</annotations>")
    return converted("--task pose")[1]


def test_a_skeleton_belongs_to_the_box_that_it_fills():
    assert skeleton_in_a_box("body", (5, 15, 35, 45)) == [("body", (5, 15, 35, 45))]
    assert files.rows("out")["train/a"][0][5:] == [0.1, 0.25, 2, 0, 0, 0, 0.3, 0.5, 1]


def test_a_skeleton_in_a_much_larger_box_is_an_object_of_its_own():
    labels = skeleton_in_a_box("tank", (0, 0, 100, 80))
    assert labels == [("tank", (0, 0, 100, 80)), ("fish", (10, 20, 30, 40))]

"""Reading tables of boxes."""

import files
import pytest
from one_image import BOX, CAT, converted
from running import codes, fails, finding, run

CONVERT = "convert auto2yolo in -o out"
CORNERS = "filename,class,xmin,ymin,xmax,ymax\n"


def table(content):
    files.image("in/a.jpg")
    files.write("in/boxes.csv", content)


@pytest.mark.parametrize(
    "content",
    [
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,100,80,cat,10,20,40,60",
        "Y Max,X Max,Label,Y Min,X Min,Image\n60,40,cat,20,10,a.jpg",
        "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax\na,xclick,cat,1,.1,.4,.25,.75",
        "a.jpg,10,20,40,60,cat",
        "file,class_id,class_name,x0,y0,x1,y1\na.jpg,3,cat,10,20,40,60",
        "file,label,left,top,width,height\na.jpg,cat,10,20,30,40",
        "file,label,image_width,image_height,left,top,width,height\na.jpg,cat,100,80,10,20,30,40",
        "file,label,x_center,y_center,w,h\na.jpg,cat,0.25,0.5,0.3,0.5",
        "\ufeffBoxes, 2024;;\n\nfile;class;xmin;ymin;xmax;ymax\na.jpg;cat;10,0;20,0;40,0;60,0\n;;",
        "sep=;\nfile;class;xmin;ymin;xmax;ymax\na.jpg;cat;10;20;40;60",
        "My boxes\na.jpg\t10,0\t20,0\t40,0\t60,0\tcat",
    ],
)
def test_dialects(content):
    table(content)
    assert converted()[1] == [CAT]


def test_kaggles_source_is_no_class():
    table('image_id,width,height,bbox,source\na,100,80,"[10.0, 20.0, 30.0, 40.0]",usask_1')
    assert converted()[1] == [("object", BOX)]


def test_a_bbox_that_cannot_be_corners_is_a_corner_and_a_size():
    table('file,label,bbox\na.jpg,cat,"[50, 20, 30, 40]"')
    assert converted()[1] == [("cat", (50, 20, 80, 60))]


@pytest.mark.parametrize(
    ("content", "doubt", "option"),
    [
        ("file,label,x,y,width,height\na.jpg,cat,25,40,30,40", "centre", "cx=x,cy=y"),
        ('file,label,bbox\na.jpg,cat,"[10, 20, 40, 60]"', "two corners", "xyxy=bbox"),
        ("file,species,x1,y1,x2,y2\na.jpg,cat,10,20,40,60", "species", "class=species"),
        ("file,label,class,x1,y1,x2,y2\na.jpg,cat,pet,10,20,40,60", "label or", "class=label"),
        ("file,label,x1,y1,x2,y2,angle\na.jpg,cat,10,20,40,60,0", "turned", "image=file"),
        ("foto,art,l,o,r,u\na.jpg,cat,10,20,40,60", "foto, art", "image,class,xmin,ymin,xmax,ymax"),
        ("a.jpg,cat,10,20,30,40", "no heading", "image,class,xmin,ymin,w,h"),
    ],
)
def test_a_doubt_is_named_and_columns_settle_it(content, doubt, option):
    table(content)
    assert doubt in finding(fails(CONVERT), "unclear-columns")["message"]
    assert converted(f"--columns {option}")[1] == [CAT]


@pytest.mark.parametrize(
    "row", ["a.jpg,cat,10,20,40", "a.jpg,cat,,,,", "a.jpg,,1,2,3,4", "a.jpg,cat,10,5,20,40,60"]
)
def test_a_bad_row_is_named_by_its_line(row):
    table(f"{CORNERS}\n{row}")
    assert finding(fails(CONVERT), "bad-row")["line"] == 3


def test_splits_come_from_a_column_and_backgrounds_from_empty_rows():
    for name in ("train/a", "train/b", "train/unlisted", "valid/a"):
        files.image(f"in/{name}.jpg")
    rows = "train,a.jpg,cat,10,20,40,60\ntrain,b.jpg,,,,,\nvalid,a.jpg,dog,10,20,40,60"
    files.write("in/boxes.csv", f"split,{CORNERS}{rows}")
    files.write("in/classes.csv", "cat,1\ndog,0")
    run(CONVERT)
    assert files.labels("out") == {"train/a": [CAT], "train/b": [], "val/a": [("dog", BOX)]}
    assert files.class_names("out") == ["dog", "cat"]


def test_a_table_beside_a_dataset_does_not_take_its_place():
    files.voc("in", {"a.jpg": [CAT]})
    files.write("in/boxes.csv", f"{CORNERS}a.jpg,dog,10,20,40,60")
    result, labels = converted()
    assert (labels, codes(result)) == ([CAT], set())


def test_columns_settle_one_table_among_clear_ones():
    table(CORNERS + "a.jpg,cat,10,20,40,60")
    files.image("in/b.jpg")
    files.write("in/more.csv", 'filename,class,bbox\nb.jpg,cat,"[10,20,40,60]"')
    assert "--columns xyxy=bbox" in finding(fails(CONVERT), "unclear-columns")["message"]
    assert "unclear-columns" in codes(fails(f"{CONVERT} --columns xyxy=mistyped"))
    run(f"{CONVERT} --columns xyxy=bbox")
    assert files.labels("out") == {"train/a": [CAT], "train/b": [CAT]}


@pytest.mark.parametrize(
    ("heading", "box"),
    [
        ("xmin (%),ymin (%),xmax (%),ymax (%)", "10,25,40,75"),
        ("xmin%,ymin%,xmax%,ymax%", "0.1,0.25,0.4,0.75"),
        ("left_pct,top_pct,width_pct,height_pct", "10,25,30,50"),
        ("left [px],top [px],width [px],height [px]", "10,20,30,40"),
        ("cx_norm,cy_norm,w_norm,h_norm", "0.25,0.5,0.3,0.5"),
        ("xmin,ymin,xmax,ymax,xmin_norm,width_px,height_px", "10,20,40,60,0.1,30,40"),
    ],
)
def test_headings_give_the_unit(heading, box):
    table(f"file,class,{heading}\na.jpg,cat,{box}")
    assert converted()[1] == [CAT]


def test_each_table_has_its_own_unit():
    table(CORNERS + "a.jpg,cat,10,20,40,60")
    files.image("in/b.jpg")
    files.write("in/more.csv", "file,class,x1 %,y1 %,x2 %,y2 %\nb.jpg,cat,10,25,40,75")
    run(CONVERT)
    assert files.labels("out") == {"train/a": [CAT], "train/b": [CAT]}


@pytest.mark.parametrize(
    ("heading", "code"),
    [("xmin (%),ymin,xmax,ymax", "unclear-columns"), ("x (mm),y (mm),r,b", "unread-labels")],
)
def test_units_that_give_no_pixels_are_refused(heading, code):
    table(f"file,class,{heading}\na.jpg,cat,10,20,40,60")
    result = fails(f"{CONVERT} --columns image,class,xmin,ymin,xmax,ymax")
    assert "unit" in finding(result, code)["message"]


def test_the_images_of_an_unread_table_are_not_said_to_lack_labels():
    table("file,label,x,y,width,height\na.jpg,cat,25,40,30,40")
    assert codes(fails(CONVERT)) == {"unclear-columns"}

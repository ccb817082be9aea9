"""One small source in each format, for the tests that save or damage files in many ways."""

import json

import files

CAT = ("狗", (10.5, 20, 40, 60))
COCO = files.coco_json({"a.jpg": [{"bbox": [10.5, 20, 29.5, 40]}]}, {1: "狗"})
ROW = "0 0.2525 0.5 0.295 0.5\n"

# The file to vary comes first.
SOURCES = {
    "xml": {"a.xml": files.voc_xml("a.jpg", [CAT])},
    "json": {"a.json": json.dumps(COCO, indent=1, ensure_ascii=False)},
    "label": {"a.txt": ROW, "classes.txt": "狗\n"},
    "yaml": {"data.yaml": "train: .\nnc: 1\nnames:\n  0: 狗\n", "a.txt": ROW},
    "classes": {"classes.txt": "狗\ndog\n", "a.txt": ROW},
    "split": {"ImageSets/Main/train.txt": "a\n", "a.xml": files.voc_xml("a.jpg", [CAT])},
    "list": {"train.txt": "a.jpg\n", "a.txt": ROW, "obj.names": "狗\n"},
    "labelme": {
        "a.json": '{"shapes": [\n{"label": "狗", "shape_type": "rectangle",\n'
        '"points": [[10.5, 20], [40, 60]]}]}\n'
    },
    "cvat": {
        "a.xml": '<annotations>\n<image name="a.jpg" width="100" height="80">\n'
        '<box label="狗" xtl="10.5" ytl="20" xbr="40" ybr="60"/></image></annotations>\n'
    },
    "createml": {
        "a.json": '[{"image": "a.jpg", "annotations": [\n{"label": "狗",\n'
        '"coordinates": {"x": 25.25, "y": 40, "width": 29.5, "height": 40}}]}]\n'
    },
    "cvat-pose": {
        "a.xml": '<annotations>\n<image name="a.jpg" width="100" height="80">\n'
        '<skeleton label="狗"><points label="1" points="10.5,20"/>\n'
        '<points label="2" points="40,60"/></skeleton></image></annotations>\n'
    },
    "csv": {"a.csv": "filename,class,xmin,ymin,xmax,ymax\na.jpg,狗,10.5,20,40,60\n"},
    "via": {
        "a.json": '{"a.jpg1": {"filename": "a.jpg", "regions": [\n{"shape_attributes":\n'
        '{"name": "rect", "x": 10.5, "y": 20, "width": 29.5, "height": 40},\n'
        '"region_attributes": {"kind": "狗"}}]}}\n'
    },
    "labelstudio": {
        "a.json": '[{"data": {"image": "a.jpg"}, "annotations": [{"result": [\n'
        '{"type": "rectanglelabels", "original_width": 100, "original_height": 80, "value":\n'
        '{"x": 10.5, "y": 25, "width": 29.5, "height": 50, "rectanglelabels": ["狗"]}}]}]}]\n'
    },
    "mot": {"gt/gt.txt": "1,1,10.5,20,29.5,40,1,1,1\n", "gt/labels.txt": "狗\n"},
    "hf": {
        "metadata.jsonl": '{"file_name": "a.jpg", "objects":'
        ' {"bbox": [[10.5, 20, 29.5, 40]], "category": ["狗"]}}\n'
    },
    "kitti": {"a.txt": "狗 0 0 0 10.5 20 40 60 1 1 1 0 0 9 0\n"},
    "dota": {"a.txt": "gsd:1\n10.5 20 40 20 40 60 10.5 60 狗 0\n"},
}


def build(kind, save):
    files.image("in/a.jpg")
    for number, (name, text) in enumerate(SOURCES[kind].items()):
        files.write(f"in/{name}", text if number else save(text))

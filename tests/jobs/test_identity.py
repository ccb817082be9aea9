"""--resume names what makes a job another one."""

from running import fails, run


def test_resume_blames_no_input_for_a_changed_option(sample):
    run(f"convert voc2yolo {sample}/voc -o out --split 80/20")
    message = fails(f"convert voc2yolo {sample}/voc -o out --split 80/20 --seed 1 --resume")[
        "error"
    ]
    assert "seed was 0 and is 1." in message

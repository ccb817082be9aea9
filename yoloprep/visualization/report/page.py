"""Assembling the report from its sections."""

from yoloprep.analysis.stats import Stats
from yoloprep.model.dataset import Dataset
from yoloprep.visualization import pages
from yoloprep.visualization.report.charts import make_charts
from yoloprep.visualization.report.findings import finding_groups
from yoloprep.visualization.report.gallery import make_gallery
from yoloprep.visualization.report.new_images import new_images
from yoloprep.visualization.report.walls import make_walls
from yoloprep.workers import Workers

_MAX_CLASSES = 2000


def render_report(
    dataset: Dataset, stats: Stats, sample: Dataset, decoded_count: int, workers: Workers
) -> bytes:
    """Return the page. Its gallery shows `sample`, and `decoded_count` images were checked."""
    gallery = make_gallery(sample, workers)
    return pages.render_template(
        "report.html",
        title=pages.dataset_title(dataset),
        stats=stats,
        max_classes=_MAX_CLASSES,
        charts=make_charts(dataset, stats.training.imgsz),
        walls=make_walls(dataset, workers),
        decoded_count=decoded_count,
        findings=finding_groups(dataset, stats.findings, workers),
        new_images=new_images(dataset, gallery),
        gallery=gallery,
    )

"""One module per label format. `read` gives samples; `encode`, where there is one, writes them."""

WRITTEN_FORMATS = ("jsonl", "icdar", "coco", "labelme", "paddle", "yolo")

"""The protocols' names, and what each benchmark uses. Free of imports, for a fast `--help`."""

PROTOCOL_NAMES = ("iou", "deteval", "deteval-polygon", "icdar2013", "ctw1500", "tiou", "cover")

# Each named set's official protocol, and the shape that its labels have.
BENCHMARKS = {
    "icdar13": ("deteval", "quad"),
    "icdar15": ("iou", "quad"),
    "mlt17": ("iou", "quad"),
    "ctw1500": ("ctw1500", "polygon"),
    "totaltext": ("deteval-polygon", "polygon"),
}

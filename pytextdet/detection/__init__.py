"""From images to boxes. Validation, `eval` and `detect` all go through `Detector`."""

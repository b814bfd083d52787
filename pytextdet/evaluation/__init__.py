"""Scoring detections against labels by the benchmarks' protocols, and reporting the mistakes."""

"""Read, validate and load a sales file. Nothing here imports Airflow."""

from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
CONFIG = PROJECT / "data" / "config.yaml"

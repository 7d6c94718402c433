from dataclasses import replace

import pytest

from sales_pipeline.config import Config


@pytest.fixture(scope="session")
def rules():
    """Make the sample's rules, with some changed."""
    sample = Config(10.0, 100, ["product", "price", "quantity"], "Halal", 2)
    return lambda **changes: replace(sample, **changes)

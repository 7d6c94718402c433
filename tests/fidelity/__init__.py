"""Small DAGs that must end alike on every runner."""

import pytest

pytest.register_assert_rewrite("fidelity.cases")

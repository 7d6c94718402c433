"""`python -m dag_gate` is the `dag-gate` command."""

from dag_gate.cli import main

raise SystemExit(main())

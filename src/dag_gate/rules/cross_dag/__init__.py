"""Rules on how DAGs wait for, trigger and feed each other."""

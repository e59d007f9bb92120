"""The questions that users ask: estimates, comparisons, tests, replication."""

"""Connection plumbing for SQLite and PostgreSQL. The queries are in the package above."""

"""Connection plumbing for SQLite and PostgreSQL. The queries are in the package above.

The rest of the store uses `database.Database`, which hands the work to `sqlite` or `postgresql`.
"""

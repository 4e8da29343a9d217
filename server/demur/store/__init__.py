"""SQLAlchemy tables and queries. The same schema runs on SQLite and PostgreSQL."""

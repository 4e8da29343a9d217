"""The seven laws as plain functions and dataclasses. Nothing here touches a database, file or network."""

"""The seven laws as plain functions and dataclasses. Nothing here touches a database, a file or the network."""

"""`demur demo --web`: an invented morning brief with the widget in it."""

from demur_cli.demo.web.session import run

__all__ = ["run"]

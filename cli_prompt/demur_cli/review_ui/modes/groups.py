"""The page that `g` opens: the groups of reports and the domains, to narrow the list to one."""

from collections.abc import Callable
from functools import partial

from demur_cli.formatting import count
from demur_cli.review_ui.modes.base import Mode
from demur_cli.review_ui.modes.prompts import PickerPrompt
from demur_cli.review_ui.triage import Triage
from demur_cli.terminal.widgets import Picker, PickerOption


class GroupsPrompt(PickerPrompt):
    """Lists each direction with its count, and then the domains that the review has met."""

    fills_screen = True

    def __init__(self, parent: Mode, triage: Triage) -> None:
        self._options: list[PickerOption] = []
        self._actions: list[Callable[[], None]] = []
        query = triage.query
        if triage.is_narrowed:
            self._add(0, "everything", "back to the first list", triage.widen)
        for number, group in enumerate(triage.groups, start=1):
            remark = count(group["count"], "item")
            if group["deferred"]:
                remark += ", deferred"
            direction = group["direction"]
            self._add(number, direction, remark, partial(triage.narrow, direction, query.domain))
        for domain in parent.session.domains:
            self._add(None, domain, "a domain", partial(triage.narrow, query.direction, domain))
        picker = Picker(self._options, "press a digit, or type to search")
        super().__init__(parent, "Narrow the list to a group of reports, or a domain", picker, self._choose)

    def _add(self, number: int | None, label: str, remark: str, action: Callable[[], None]) -> None:
        self._options.append(PickerOption(number, str(len(self._actions)), label, remark))
        self._actions.append(action)

    def _choose(self, index: str) -> Mode:
        self._actions[int(index)]()
        return self.parent

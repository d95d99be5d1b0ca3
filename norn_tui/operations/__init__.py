"""Everything that Norn can do, as plain functions that take a `Session`.

A module loads when it is first used, because imports are most of a short command's time.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from norn_tui.operations import access as access
    from norn_tui.operations import backups as backups
    from norn_tui.operations import briefing as briefing
    from norn_tui.operations import browse as browse
    from norn_tui.operations import chats as chats
    from norn_tui.operations import code_browsing as code_browsing
    from norn_tui.operations import connect as connect
    from norn_tui.operations import doctor as doctor
    from norn_tui.operations import edit as edit
    from norn_tui.operations import encrypt as encrypt
    from norn_tui.operations import engine as engine
    from norn_tui.operations import export as export
    from norn_tui.operations import handoffs as handoffs
    from norn_tui.operations import happenings as happenings
    from norn_tui.operations import history as history
    from norn_tui.operations import importing as importing
    from norn_tui.operations import lookup as lookup
    from norn_tui.operations import projects as projects
    from norn_tui.operations import purge as purge
    from norn_tui.operations import reading as reading
    from norn_tui.operations import recall as recall
    from norn_tui.operations import related as related
    from norn_tui.operations import remember as remember
    from norn_tui.operations import reminders as reminders
    from norn_tui.operations import restore as restore
    from norn_tui.operations import review as review
    from norn_tui.operations import seed as seed
    from norn_tui.operations import setup as setup
    from norn_tui.operations import stats as stats
    from norn_tui.operations import status as status
    from norn_tui.operations import symbols as symbols
    from norn_tui.operations import tidy as tidy
    from norn_tui.operations import undo as undo
else:

    def __getattr__(name):
        try:
            return import_module(f"{__name__}.{name}")
        except ModuleNotFoundError as error:
            if error.name == f"{__name__}.{name}":
                raise AttributeError(name) from None
            raise

"""The forms in which a secret is written down.

Each has a module with a `find` function, listed in `_FORMS`:

    vendors     tokens that show by their shape who issued them: add a vendor there
    keys        private keys
    web         URLs and authorization headers
    commands    options that mean a password to one program: add a program there
    settings    a name and its value, in any syntax
    layouts     files and tables where the position says what a value is
    logins      a user and a password that nothing calls a password
    sentences   plain English

They share `names` (does this name announce a secret?) and `shapes` (does this value look like one?).
`harmless` has the last word: it lets placeholders, samples and public values pass.
"""

from collections.abc import Iterator

from norn_tui.screening.secrets import commands, keys, layouts, logins, sentences, settings, vendors, web
from norn_tui.screening.secrets.harmless import is_harmless
from norn_tui.screening.secrets.shapes import Span

# Where two forms find the same secret, the earlier one names its kind.
_FORMS = (keys, vendors, web, settings, commands, layouts, logins, sentences)


def find(text: str) -> Iterator[Span]:
    """Yield the secrets that any form finds. They may overlap."""
    for form in _FORMS:
        for kind, start, end in form.find(text):
            if not is_harmless(text, start, end):
                yield kind, start, end

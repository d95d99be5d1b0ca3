"""How many notes with a secret get saved, and how many harmless look-alikes get refused.

    python -m benchmarks.secret_screening [--seed N]

The notes are model-written and model-labelled, without sight of the patterns; the screen was then tuned on
all but those marked as held-out. The data file holds templates such as `{hex:32}` or `{password}`,
filled here from a seeded generator, so that no forge's secret scanner trips on the repository.
Other braces are part of the note.
"""

import argparse
import base64
import json
import os
import random
import re
import string
import uuid
from collections import Counter

from benchmarks.common import git, norn, read, throwaway_home
from norn_tui import Norn, NornError

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "base32": string.ascii_uppercase + "234567",
    "base64": ALNUM + "+/",
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "letters": string.ascii_letters,
    "lower": string.ascii_lowercase + string.digits,
    "symbols": string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)",
    "upper": string.ascii_uppercase + string.digits,
    "urlsafe": ALNUM + "-_",
    "x": "x",
}
WORDS = ["amber", "badger", "cactus", "falcon", "glacier", "harbor", "lantern", "maple", "otter", "winter"]


def password(rng, symbols):
    """As a person picks one, or as a generator does, with or without symbols."""
    first, second = rng.sample(WORDS, 2)
    return rng.choice(
        [
            f"{first.title()}{rng.randint(2015, 2026)}{rng.choice(symbols)}",
            f"{first.title()}{rng.choice(symbols)}{second.title()}{rng.randint(10, 99)}",
            f"{first}{second}{rng.randint(1, 999)}",
            "".join(rng.choices(ALNUM, k=rng.randint(12, 24))),
            "".join(rng.choices(ALNUM + symbols * 2, k=rng.randint(12, 24))),
        ]
    )


def jwt(rng):
    claims = {"iss": "supabase", "role": "service_role", "exp": rng.randint(1_900_000_000, 2_100_000_000)}
    parts = [json.dumps(each, separators=(",", ":")).encode() for each in ({"alg": "HS256"}, claims)]
    return ".".join(
        base64.urlsafe_b64encode(each).decode().rstrip("=") for each in [*parts, rng.randbytes(32)]
    )


MAKERS = {
    "basic": lambda rng: base64.b64encode(f"deploy:{password(rng, '!#')}".encode()).decode(),
    "dashes": lambda _: "-----",
    "empty": lambda _: "",
    "jwt": jwt,
    "password": lambda rng: password(rng, "!#$%&*@"),
    "phrase": lambda rng: "-".join(rng.sample(WORDS, 4)),
    "urlpassword": lambda rng: password(rng, "!_-"),
    "uuid": lambda rng: str(uuid.UUID(bytes=rng.randbytes(16), version=4)),
}


def fill(template, rng):
    def value(match):
        name, size = match.groups()
        if size is None:
            return MAKERS[name](rng)
        if name == "bytes64":
            return base64.b64encode(rng.randbytes(int(size))).decode()
        return "".join(rng.choices(ALPHABETS[name], k=int(size)))

    return re.sub(r"(?<!\$)\{(\w+)(?::(\d+))?\}", value, template)


def refuses(memory, text):
    try:
        memory.remember(text)
    except NornError as error:
        if "secret" not in str(error).lower():
            raise
        return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    rng = random.Random(parser.parse_args().seed)
    notes = [note | {"text": fill(note["text"], rng)} for note in read("secret-notes.jsonl")]
    with throwaway_home() as home:
        os.environ["NORN_ENGINE"] = "off"
        folder = home / "project"
        folder.mkdir()
        git(folder, "init", "-q", "-b", "main")
        norn(folder, "init")
        memory = Norn(folder)
        wrong = [note for note in notes if refuses(memory, note["text"]) != (note["label"] == "secret")]

    for note in wrong:
        if "set" not in note:  # Whoever reads a held-out miss can no longer measure with it.
            print(f"{'Missed' if note['label'] == 'secret' else 'Refused'}: {note['text']!r}")
    totals, failures = (
        Counter((each.get("set", "tuning"), each["label"]) for each in x) for x in (notes, wrong)
    )
    for (name, label), total in totals.items():
        title = "secrets missed" if label == "secret" else "harmless notes refused"
        print(f"{name}: {title}: {failures[name, label]} of {total}")


if __name__ == "__main__":
    main()

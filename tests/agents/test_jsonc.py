"""Edits of random JSON with comments change one member, and lose no comment outside it."""

import json
import random
import re

import pytest

from norn_tui.core.clients import jsonc

SCALARS = [1, None, True, "a // b", '/* " */', ",]", "é\\"]


def random_value(chance, depth):
    if depth == 0 or chance.random() < 0.3:
        return chance.choice(SCALARS)
    items = [random_value(chance, depth - 1) for _ in range(chance.randrange(4))]
    return items if chance.random() < 0.5 else {f"k{index}": item for index, item in enumerate(items)}


def typed(chance, value):
    def gap():
        note = f"note{chance.randrange(10**9)}"
        return chance.choice(["", "", " ", "\n  ", f' // {note} ",}}\n', f"/* {note},\n] */"])

    if not isinstance(value, dict | list):
        return json.dumps(value)
    is_list = isinstance(value, list)
    pairs = [("", item) for item in value] if is_list else [(f'"{k}": ', item) for k, item in value.items()]
    body = ",".join(gap() + key + typed(chance, item) + gap() for key, item in pairs)
    return "{["[is_list] + body + chance.choice(["", ","] if value else [""]) + gap() + "}]"[is_list]


def notes(text):
    return re.findall(r"note\d+", text)


@pytest.mark.parametrize("seed", range(4))
def test_random_edits(seed):
    chance = random.Random(seed)
    for _ in range(300):
        container = data = {"k0": random_value(chance, 3), "k1": random_value(chance, 2)}
        text, keys = typed(chance, data), []
        assert jsonc.load(text) == data
        while True:
            members = dict(enumerate(container)) if isinstance(container, list) else dict(container)
            inner = [key for key, item in members.items() if isinstance(item, dict | list)]
            if not inner or chance.random() < 0.3:
                break
            keys.append(chance.choice(inner))
            container = container[keys[-1]]

        new = len(container) if isinstance(container, list) else "new"
        longer = jsonc.put(text, [*keys, new], {"a": [1]})
        assert jsonc.load(shorter := jsonc.remove(longer, [*keys, new])) == data
        assert notes(longer) == notes(shorter) == notes(text)
        container.append({"a": [1]}) if isinstance(container, list) else container.update(new={"a": [1]})
        assert jsonc.load(longer) == data

        for key in [key for key, item in members.items() if key not in inner][:1]:
            del container[key]
            assert jsonc.load(shorter := jsonc.remove(longer, [*keys, key])) == data
            assert notes(shorter) == notes(text)

"""reStructuredText and AsciiDoc as Markdown: as much of them as ADRs use. Every line keeps its number."""

import re

_UNDERLINE = re.compile(r"""([=\-~^"'`#*+.:_])\1{2,}""")
_DIRECTIVE = re.compile(r"(\s*)\.\. +([\w:-]+):: *(.*)")
_CODE_DIRECTIVES = ("code", "code-block", "sourcecode")
_LAYOUT_DIRECTIVES = ("contents", "toctree", "include", "image", "figure", "raw", "meta", "index", "sectnum")
_DELIMITER = re.compile(r"-{4,}|\.{4,}|/{4,}|\|={3,}|```.*")
_ANCHORED_HEADING = re.compile(r"^\[[\[#]([\w-]+)\]\]?\n={1,6} +(.{1,200})$", re.MULTILINE)
_REFERENCE = re.compile(r"<<([\w-]+)(?:, ?([^<>]{1,200}))?>>")


def from_restructured_text(text: str) -> str:
    lines = [line.rstrip() for line in text.expandtabs().split("\n")]
    styles: list[tuple[str, bool]] = []  # A heading's level is the order in which its style first came.
    at = 0
    while at < len(lines):
        line, below = lines[at], lines[at + 1] if at + 1 < len(lines) else ""
        if line.strip() and not _UNDERLINE.fullmatch(line) and _UNDERLINE.fullmatch(below):
            is_overlined = at > 0 and lines[at - 1] == below
            if (style := (below[0], is_overlined)) not in styles:
                styles.append(style)
            lines[at : at + 2] = f"{'#' * min(styles.index(style) + 1, 6)} {line.strip()}", ""
            if is_overlined:
                lines[at - 1] = ""
        elif line.lstrip().startswith(".. ") or line.strip() == "..":
            at = _convert_directive(lines, at) - 1
        elif not _UNDERLINE.fullmatch(line):
            lines[at] = _rst_line(line)
        at += 1
    return "\n".join("" if _UNDERLINE.fullmatch(line) and line != "```" else line for line in lines)


def from_asciidoc(text: str) -> str:
    attributes: dict[str, str] = {}
    headings = dict(_ANCHORED_HEADING.findall(text))
    converted, delimiter, in_header = [], "", False
    for line in (line.rstrip() for line in text.split("\n")):
        if delimiter:
            closes = line == delimiter
            converted.append("" if delimiter.startswith("/") else "```" if closes else line)
            delimiter = "" if closes else delimiter
        elif _DELIMITER.fullmatch(line):
            delimiter = "```" if line.startswith("`") else line
            converted.append("" if line.startswith("/") else "```")
        elif attribute := re.fullmatch(r":([\w-]+): *(.*)", line):
            name, value = attribute.groups()
            attributes[name] = value
            is_shown = name.lower() in ("status", "date") and f"{{{name}}}" not in text
            converted.append(f"{name.capitalize()}: {value}" if is_shown else "")
        else:
            filled = re.sub(r"\{([\w-]+)\}", lambda name: attributes.get(name[1], name[0]), line)
            is_byline = in_header and re.match(r"v\d|.*<\S+@", line)
            converted.append("" if is_byline else _asciidoc_line(_with_headings_named(filled, headings)))
            in_header = line.startswith("= ") or (in_header and bool(line))
    return "\n".join(converted)


def _convert_directive(lines: list[str], start: int) -> int:
    """Convert the directive, comment or link target at `start`. Return the line to go on from."""
    indent, end = _indent(lines[start]), start + 1
    while end < len(lines) and (not lines[end] or _indent(lines[end]) > indent):
        end += 1
    found, margin = _DIRECTIVE.fullmatch(lines[start]), " " * indent
    if re.match(r"\s*\.\. \[", lines[start]):  # A footnote.
        lines[start] = lines[start].replace(".. ", "", 1)
        return end
    if not found or found[2] in _LAYOUT_DIRECTIVES:
        lines[start:end] = [""] * (end - start)
        return end
    if found[2] in _CODE_DIRECTIVES:
        last = max(at for at in range(start, end) if lines[at])
        if last + 1 == len(lines):
            lines.append("")
        if lines[last + 1]:  # No line is free for a closing fence, so the indentation must do.
            lines[start] = ""
            return end
        lines[start], lines[last + 1] = f"{margin}```{found[3]}", f"{margin}```"
        return last + 2
    lines[start] = _rst_line(f"{margin}{found[2].capitalize()}: {found[3]}".rstrip())
    lines[start + 1 : end] = [line and margin + line.lstrip() for line in lines[start + 1 : end]]
    return start + 1


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _rst_line(line: str) -> str:
    line = re.sub(r"^(\s*)#\. ", r"\g<1>1. ", line)
    line = re.sub(r"^:([\w ]+): ", r"\1: ", line)
    line = re.sub(r"`([^`<]{1,200}?) *<([^`>]{1,500})>`__?", r"[\1](\2)", line)
    line = re.sub(r"(?<!`)`([^`]{1,200})`__?(?!\w)", r"\1", line)
    line = re.sub(r":[\w:]{1,30}:(?=`)", "", line).replace("``", "`")
    return line.removesuffix(":") if line.endswith("::") else line


def _asciidoc_line(line: str) -> str:
    if re.fullmatch(
        r"//.*|\[.*\]|={4,}|\*{4,}|_{4,}|--|\+|'{3,}|<{3,}|(?:include|image|toc|ifn?def|endif)::.*", line
    ):
        return ""
    if heading := re.match(r"(={1,6}) +(?=\S)", line):
        line = f"{'#' * len(heading[1])} {line[heading.end() :]}"
    elif item := re.match(r"(\*{1,5}|\.{1,5}) +(?=\S)", line):
        marker = "*" if item[1].startswith("*") else "1."
        line = f"{'   ' * (len(item[1]) - 1)}{marker} {line[item.end() :]}"
    elif re.match(r"\.\w", line):  # The title of the block below.
        line = f"{line.removeprefix('.').removesuffix(':')}:"
    return re.sub(r"\b(?:xref:|link:|(?=https?://))([^\s\[]{1,500})\[([^\]]{0,200})\]", _as_link, line)


def _with_headings_named(line: str, headings: dict[str, str]) -> str:
    """Replace each reference such as `<<option2>>` by its heading, which stays behind in another memory."""

    def name(found: re.Match[str]) -> str:
        heading, label = headings.get(found[1], found[0]), found[2] or ""
        return heading if heading.startswith(label) else label

    return _REFERENCE.sub(name, line)


def _as_link(found: re.Match[str]) -> str:
    return f"[{found[2]}]({found[1]})" if found[2] else found[1]

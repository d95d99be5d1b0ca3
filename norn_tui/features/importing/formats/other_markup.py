"""reStructuredText and AsciiDoc as Markdown: as much of them as ADRs use. Every line keeps its number."""

import re

_UNDERLINE = re.compile(r"""([=\-~^"'`#*+.:_])\1{2,}""")
_DIRECTIVE = re.compile(r"(\s*)\.\. +([\w:-]+):: *(.*)")
_CODE_DIRECTIVES = ("code", "code-block", "sourcecode")
_LAYOUT_DIRECTIVES = ("contents", "toctree", "include", "image", "figure", "raw", "meta", "index", "sectnum")
_DELIMITER = re.compile(r"-{4,}|\.{4,}|/{4,}|\|={3,}|```.*")
_ANCHORED_HEADING = re.compile(r"^\[[\[#]([\w-]+)\]\]?\n={1,6} +(.{1,200})$", re.MULTILINE)
_LINK = re.compile(r"\b(?:xref:|link:|(?=https?://))([^\s\[]{1,500})\[([^\]]{0,200})\]")
_LAYOUT = re.compile(r"//.*|\[.*\]|[=*_]{4,}|--|\+|'{3,}|<{3,}|(?:include|image|toc|ifn?def|endif)::.*")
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

    def heading_of(reference: re.Match[str]) -> str:
        """Spell out a reference such as `<<option2>>`, whose heading stays behind in another memory."""
        heading, label = headings.get(reference[1], reference[0]), reference[2] or ""
        return heading if heading.startswith(label) else label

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
            converted.append("" if is_byline else _asciidoc_line(_REFERENCE.sub(heading_of, filled)))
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
    if _LAYOUT.fullmatch(line):
        return ""
    if heading := re.match(r"(={1,6}) +(?=\S)", line):
        line = f"{'#' * len(heading[1])} {line[heading.end() :]}"
    elif item := re.match(r"(\*{1,5}|\.{1,5}) +(?=\S)", line):
        marker = "*" if item[1].startswith("*") else "1."
        line = f"{'   ' * (len(item[1]) - 1)}{marker} {line[item.end() :]}"
    elif re.match(r"\.\w", line):  # The title of the block below.
        line = f"{line.removeprefix('.').removesuffix(':')}:"
    return _LINK.sub(lambda link: f"[{link[2]}]({link[1]})" if link[2] else link[1], line)

"""Write docs/reference.md from the docstrings. A public name with none is an error."""

import dataclasses
import inspect
import re
from functools import cached_property
from pathlib import Path

import edgewise as ew

PAGE = Path(__file__).with_name("reference.md")
RETURNED = (ew.Result, ew.Statistic, ew.Networks, ew.Plan)
INTERNAL = {"from_parts", "parts", "grid", "rows", "remarks", "with_interval", "value", "bounds"}
INTERNAL |= {"gradient", "weights", "weight_range"}


def signature(name, thing):
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return name
    given = inspect.signature(thing).parameters.values()
    bare = [x.replace(annotation=x.empty) for x in given if x.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def documented(name, thing):
    text = inspect.getdoc(thing)
    if not text:
        raise ValueError(f"{name} has no docstring.")
    return text.replace("``", "`")


def markdown(docstring):
    """A numpy-style docstring, with its lists as bullets and its examples as code."""
    opening, *sections = re.split(r"^(\w+)\n-{3,}\n", docstring, flags=re.M)
    blocks = [opening]
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        if heading != "Examples":
            entry = re.compile(r"^(\S.*)\n((?: {4}.*\n?)+)", flags=re.M)
            body = entry.sub(lambda x: f"- `{x[1]}`: {' '.join(x[2].split())}\n", body)
        blocks.append(body if heading in ("Parameters", "Examples") else f"{heading}:\n\n{body}")
    text = "\n\n".join(block.strip() for block in blocks)
    return re.sub(r"^>>> .*(\n.+)*", lambda x: f"```pycon\n{x[0]}\n```", text, flags=re.M)


def is_returned(thing):
    return inspect.isclass(thing) and issubclass(thing, RETURNED)


def parents(owner):
    """Its bases that have sections of their own."""
    return [x for x in owner.__mro__[1:] if x.__name__ in ew.__all__]


def members(owner):
    """Its methods and properties, less those listed under a base."""
    elsewhere = {
        name for x in [Exception, dict, str, *parents(owner)] for name in dir(x)
    } | INTERNAL
    for name, member in inspect.getmembers(owner):
        hidden = name.startswith("_") or name in elsewhere
        if isinstance(member, cached_property):
            member = property(member.func)
        if not hidden and (inspect.isroutine(member) or isinstance(member, property)):
            summary = documented(f"{owner.__name__}.{name}", member).split("\n\n")[0]
            yield f"- `.{signature(name, member)}`: {' '.join(summary.split())}"


def link(name):
    """A link to its section. A class such as Nodes would share an anchor with its function."""
    return f"[{name}](#{heading(name).lower().replace(' ', '-')})"


def heading(name):
    return f"{name} object" if is_returned(getattr(ew, name)) else name


def section(name):
    thing = getattr(ew, name)
    yield f"### {heading(name)}"
    if not is_returned(thing):
        yield f"`{signature('ew.' + name, thing)}`"
    yield markdown(documented(name, thing))
    if inspect.isfunction(thing):
        returned = re.findall(r"\w+", str(thing.__annotations__.get("return")))
        if known := [link(x) for x in dict.fromkeys(returned) if x in ew.__all__]:
            yield f"See {', '.join(known)}."
        return
    if is_returned(thing) and parents(thing):
        yield f"It has all that {link(parents(thing)[0].__name__)} has."
    if is_returned(thing) and dataclasses.is_dataclass(thing):
        names = [x.name for x in dataclasses.fields(thing) if not x.name.startswith("_")]
        yield f"Fields: {', '.join(f'`{x}`' for x in names)}."
    if listed := list(members(thing)):
        yield from ["Methods and properties:", "\n".join(listed)]


def page():
    parts = {"Functions": [], "Networks, models and errors": [], "What the functions return": []}
    functions, classes, results = parts.values()
    for name in ew.__all__:
        thing = getattr(ew, name)
        kind = results if is_returned(thing) else classes if inspect.isclass(thing) else functions
        kind.append(name)
    blocks = ["# Reference", "Built from the docstrings by `make docs`."]
    blocks += [f"**{title}:** {' · '.join(map(link, names))}" for title, names in parts.items()]
    for title, names in parts.items():
        blocks += [f"## {title}", *(block for name in names for block in section(name))]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

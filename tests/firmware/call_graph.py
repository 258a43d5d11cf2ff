"""The most stack that an export's functions use, from the call graph that GCC writes."""

import re
from collections import defaultdict

from quadc.firmware import building

# What routines of newlib and libgcc push, with all that they call, by their disassembly.
OUTSIDE = {"sqrt": 72, "mem(cpy|set)": 12, "__aeabi_u?ldivmod": 48, "__aeabi_[df]2u?lz": 52}
OUTSIDE[r"__aeabi_(d(r?sub|add|mul|div|cmp..|2f|2u?iz)|(f|u?i|u?l)2[df])"] = 20
# What each function may call through a pointer.
POINTED_TO = {"take_step": ("exported_dynamics", "any_dynamics"), "advance_state": ("take_step",)}


def stated_in(header):
    """The table in a header's first comment."""
    rows = re.findall(r"^ \*   (quadc_\w+) +(\d+)$", header, re.MULTILINE)
    return {name: int(size) for name, size in rows}


def _tail_calls(assembly):
    """Pairs of functions where the first only ever jumps to the second, having left its frame."""
    pairs = set()
    for name, body in re.findall(r"\.type\t(\S+), %function(.*?)\.size\t", assembly, re.DOTALL):
        jumped, called = (set(re.findall(rf"\t{how}\t(\S+)", body)) for how in ("b", r"bl\w*"))
        pairs |= {(name, callee) for callee in jumped - called}
    return pairs


def measured(folder, files, target):
    """By function, for the headers among `files`. Every path counts, whether or not it can run."""
    headers = [name for name in files if name.endswith(".h")]
    names = [name for header in headers for name in stated_in(files[header])]
    uses = "".join(f'#include "{header}"\n' for header in headers)  # for the inline functions
    uses += f"void *const used[] = {{{', '.join(names)}}};\n"
    (folder / "uses.c").write_text(uses)

    frames, calls, jumps = {}, defaultdict(set), set()
    for source in ["uses.c", *(name for name in files if name.endswith((".c", ".cpp")))]:
        built = (folder / source).with_suffix(".s")
        flags = (*target.cpu_flags, *building.LIBRARY_FLAGS, "-fcallgraph-info=su", "-S")
        flags += ("-std=c++17", "-fno-exceptions", "-w") * source.endswith(".cpp")
        building.tool("gcc", *flags, folder / source, "-o", built)
        graph = built.with_suffix(".ci").read_text().replace(f"{folder}/", "")
        assert "dynamic" not in re.findall(r"bytes \((\w+)\)", graph)
        frames |= dict(re.findall(r'title: "([^"]+)" label: "[^"]*\\n(\d+) bytes', graph))
        for caller, callee in re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', graph):
            calls[caller].add(callee)
        jumps |= _tail_calls(built.read_text())

    def own_name(title):
        return title.split(":")[-1].split(".")[0]

    def depth(title):
        if title not in frames:
            sizes = [size for names, size in OUTSIDE.items() if re.fullmatch(names, title)]
            assert sizes, f"what does {title} push?"
            return sizes[0]
        callees = calls[title] - {"__indirect_call"}
        if callees != calls[title]:
            callees |= {each for each in frames if own_name(each) in POINTED_TO[own_name(title)]}
        frame, name = int(frames[title]), title.split(":")[-1]
        deeper = (depth(to) + frame * ((name, to.split(":")[-1]) not in jumps) for to in callees)
        return max([frame, *deeper])

    return {name: depth(name if name in frames else f"uses.c:{name}") for name in names}

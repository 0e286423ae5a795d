"""An agent that works as a model does: it finds a line of the page, and acts on that line's ref."""

import re
import time

MARKS = re.compile(r" \[(ref=\w+|cursor=pointer)\]")


def refs_in(text, pattern):
    """The ref of each line that matches. Loose text has none, and its parent's is taken."""
    refs_by_depth, found = {}, []
    for line in text.splitlines():
        depth = len(line) - len(line.lstrip())
        refs_by_depth = {above: ref for above, ref in refs_by_depth.items() if above < depth}
        if ref := re.search(r"[\[ ]ref=(\w+)\]", line):
            refs_by_depth[depth] = ref[1]
        has_ref = ref or (refs_by_depth and re.match(" *(- )?text:", line))
        if has_ref and re.match(r" *(- |[a-z]+( |: ))", line) and re.search(pattern, MARKS.sub("", line)):
            found.append(refs_by_depth[max(refs_by_depth)])
    return list(dict.fromkeys(found))


class Steps:
    def __init__(self, call):
        """`call` runs a tool, and returns the text that a model would get."""
        self.call = call
        self.stale_reads = []  # what each read lacked, although the action before it should have put it there

    def find(self, pattern):
        deadline = time.monotonic() + 15
        if not (refs := refs_in(self.call("find", regex=pattern), pattern)):
            self.stale_reads.append(pattern)
        while not refs:
            assert time.monotonic() < deadline, f"{pattern} never showed in {self.call('snapshot')}"
            refs = refs_in(self.call("find", regex=pattern), pattern)
        return refs[0]

    def click(self, pattern):
        return self.call("click", target=self.find(pattern))

    def type(self, pattern, text, **args):
        return self.call("type", target=self.find(pattern), text=text, **args)

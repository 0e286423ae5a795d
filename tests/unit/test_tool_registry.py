from handover.host.tools.runner import IMPLEMENTATIONS
from handover.protocol.tools import TOOLS


def test_every_tool_that_is_defined_has_its_code_on_the_host():
    assert IMPLEMENTATIONS.keys() == TOOLS.keys()

"""The device that a page believes it is on: its language, place and screen, what it may use, and its passkeys."""

from handover.host.page.emulation import Emulation
from handover.host.page.probe import Probe
from handover.host.page.prompts.passkeys import Passkeys, refuse_passkeys
from handover.host.page.prompts.permissions import Permissions
from handover.host.page.prompts.prompts import Prompts
from handover.host.page.tabs import Tabs
from handover.protocol.options import Options


class Device:
    def __init__(self, tabs: Tabs, probe: Probe, prompts: Prompts, options: Options, *, own_user_agent: bool) -> None:
        self.options = options
        self.passkeys = Passkeys(tabs, probe)
        self.permissions = Permissions(tabs, probe, prompts)
        self.emulation = Emulation(tabs)
        self._tabs, self._own_user_agent = tabs, own_user_agent

    async def use(self, options: Options) -> None:
        """Apply the options that do not need the browser to be started with them."""
        self.options = options
        await self.emulation.use(options, own_user_agent=self._own_user_agent)
        await self.permissions.grant_everywhere(options.permissions)

    def set_again(self) -> None:
        """A CDP client can undo the permissions and the refusal of passkeys, even just by disconnecting."""
        self.permissions.apply()
        for tab in self._tabs:
            refuse_passkeys(tab)

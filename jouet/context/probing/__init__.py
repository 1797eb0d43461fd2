"""The size of a server's tool definitions, where transcripts don't hold them.

Only `probe` starts a server, and only a command calls it, after a yes.
"""

from jouet.context.probing.servers import Server, configured
from jouet.context.probing.sizes import Probed, folder, known, probe

__all__ = ["Probed", "Server", "configured", "folder", "known", "probe"]

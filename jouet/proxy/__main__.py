"""Run the proxy on the socket whose number is the argument. `jouet.setup.proxy` starts this."""

import asyncio
import os
import socket
import sys

from jouet.base.caller import Caller
from jouet.proxy.server import serve

os.chdir("/")
asyncio.run(serve(Caller.this_process().serve(), socket.socket(fileno=int(sys.argv[1]))))

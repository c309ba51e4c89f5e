"""Exports through the review server, as its page asks for them."""

import atexit
import subprocess

from review import Client
from suite.measure import CASTLIST


class Page:
    def __init__(self, project: str) -> None:
        command = [CASTLIST, "review", "--project", project, "--no-open"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        # Only a child that is waited for counts towards the peak memory.
        atexit.register(server.wait)
        atexit.register(server.terminate)
        assert server.stdout
        self.client = Client(server.stdout.readline().strip())
        self.lead = self.client.ask("", "state")["people"][0]["id"]
        self.defaults = self.client.ask("", "formats")

    def export(self, form: str) -> None:
        order = {"format": form, "gap": self.defaults["gap"], "shortest": self.defaults["shortest"]}
        job = self.client.ask("", "export", order | {"person": self.lead if form == "cut" else None})
        while "file" not in (reply := self.client.ask("", f"export/{job}", {})):
            pass
        self.client.connection.request("GET", f"{self.client.address.path}download/{reply['file']}/file")
        response = self.client.connection.getresponse()
        assert response.status == 200
        while response.read(1 << 20):
            pass

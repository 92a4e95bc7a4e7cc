"""Just enough of an editor to type into `acclint server`."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]


def span(line: int, column: int, end_line: int) -> Json:
    return {"start": {"line": line, "character": column}, "end": {"line": end_line, "character": column}}


class Editor:
    def __init__(self, acclint: str) -> None:
        self.server = subprocess.Popen([acclint, "server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.opened: set[Path] = set()
        # Numbers both the requests and the versions of the text.
        self.count = 0

    def __enter__(self) -> Self:
        self.request("initialize", {"capabilities": {}})
        self.send("initialized", {})
        return self

    def __exit__(self, *_: object) -> None:
        self.server.kill()
        self.server.wait()

    def send(self, method: str, parameters: Json, **more: int) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.server.stdin.flush()

    def wait_for(self, is_wanted: Callable[[Json], bool]) -> None:
        assert self.server.stdout
        while True:
            length = int(self.server.stdout.readline().split(b":")[1])
            self.server.stdout.readline()
            if is_wanted(json.loads(self.server.stdout.read(length))):
                return

    def request(self, method: str, parameters: Json) -> None:
        self.count += 1
        self.send(method, parameters, id=self.count)
        self.wait_for(lambda message: message.get("id") == self.count)

    def open(self, path: Path) -> None:
        if path not in self.opened:
            self.opened.add(path)
            text = path.read_bytes().decode(errors="replace")
            document = {"uri": path.as_uri(), "languageId": "fortran", "version": 0, "text": text}
            self.send("textDocument/didOpen", {"textDocument": document})

    def change(self, path: Path, place: Json, text: str) -> None:
        """Returns when the diagnostics of the new text have come."""
        self.count += 1
        document = {"uri": path.as_uri(), "version": self.count}
        self.send(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [{"range": place, "text": text}]}
        )
        self.wait_for(lambda message: message.get("params", {}).get("version") == self.count)

    def type(self, path: Path, line: int, column: int, key: str) -> None:
        self.change(path, span(line, column, line), key)

    def delete_line(self, path: Path, line: int) -> None:
        self.change(path, span(line, 0, line + 1), "")

    def wait_for_all(self, path: Path) -> None:
        """The server answers a request for fixes only when it has all the findings."""
        asked = {"textDocument": {"uri": path.as_uri()}, "range": span(0, 0, 0), "context": {"diagnostics": []}}
        self.request("textDocument/codeAction", asked)

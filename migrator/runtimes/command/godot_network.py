"""Subclasses of Godot's network classes that ask before they connect, for where the kernel does not watch."""

from pathlib import Path

HOST_AND_PORT = '"{}", host, port'
TCP, UDP = HOST_AND_PORT.format("tcp"), HOST_AND_PORT.format("udp")
REQUEST = "url, headers=PoolStringArray(), validate=true, method=0, data="
METHODS = {
    "HTTPClient": {"connect_to_host": ("host, port=-1, ssl=false, verify=true", "allows_host(host, port, ssl)")},
    "HTTPRequest": {
        "request": (REQUEST + '""', "allows_url(url)"),
        "request_raw": (REQUEST + "PoolByteArray()", "allows_url(url)"),
    },
    "NetworkedMultiplayerENet": {"create_client": ("host, port, down=0, up=0, own_port=0", f"allows({UDP})")},
    "PacketPeerUDP": dict.fromkeys(("connect_to_host", "set_dest_address"), ("host, port", f"allows({UDP})")),
    "StreamPeerTCP": {"connect_to_host": ("host, port", f"allows({TCP})")},
    "WebSocketClient": {
        "connect_to_url": (
            "url, protocols=PoolStringArray(), multiplayer_api=false, headers=PoolStringArray()",
            "allows_url(url)",
        )
    },
}
"""For each class and method, its parameters and the question for `network.gd`."""


def write_subclasses(folder: Path) -> None:
    for name, methods in METHODS.items():
        lines = [f"extends {name}"]
        for method, (parameters, question) in methods.items():
            arguments = ", ".join(parameter.partition("=")[0] for parameter in parameters.split(", "))
            lines += [
                f"func {method}({parameters}):",
                f'\treturn .{method}({arguments}) if preload("network.gd").{question} else ERR_CANT_CONNECT',
            ]
        (folder / f"{name}.gd").write_text("\n".join(lines) + "\n", encoding="ascii")
